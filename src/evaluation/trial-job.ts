import { trialKey } from "../analysis/run-log.js";
import { type Answered, answerTask } from "../answering/answer-task.js";
import { asJson, sameJson } from "../base/json.js";
import type { Answers } from "../chain/agent-step.js";
import { onDocument } from "../chain/chain-error.js";
import type { Job } from "../execution/schedule.js";
import type { Stage } from "../execution/stage.js";
import { gradeStep } from "../grading/grade-step.js";
import { isVisible } from "../grading/outcome.js";
import type { StepRecord } from "../log/records.js";
import { contextCheck } from "./context-check.js";
import type { Journal } from "./journal.js";
import { restoreSteps } from "./logged-steps.js";
import { answerKeyFor } from "./mock-run.js";
import type { Plan } from "./plan.js";

/** Takes one epoch of one document through the chain, from wherever the log left it. Here agent and truth meet. */
export async function* trialJob(
  plan: Plan,
  journal: Journal,
  document: number,
  epoch: number,
  onStep: (step: string) => void,
): Job {
  const key = trialKey(document, epoch);
  try {
    const perfect = await journal.admit(document);
    const checkContext = contextCheck(perfect);
    const records = journal.log.unfinished.get(key);
    const logged = [...(records?.steps ?? [])];
    const restored = records ? restoreSteps(records, plan.stages, perfect).outputs : [];
    let answers: Answers = {};
    let outlook: StepRecord["outlook"] = [];

    async function* converse(stage: Stage): Job<Answered | undefined> {
      const earlier = answers;
      const dialogue = answerTask(
        stage.taskFor(perfect.document.text, earlier),
        stage.mitigations,
        plan.settings.attempts,
      );
      for (let turn = dialogue.next(); ; ) {
        if (turn.done) return turn.value;
        const call = turn.value;
        const { role, n, prompt, subject } = call;
        plan.mock?.answerKeys.set(key, () => ({ ...answerKeyFor(perfect, stage, stage.index, earlier), subject }));
        const sampling = role === "verifier" ? plan.verifierSampling : plan.sampling;
        const reply = yield* journal.call({
          sampling,
          connection: (role === "verifier" && plan.verifier) || plan.worker,
          tag: { document, epoch, step: stage.steps[0].name, role, n },
          prompt,
          rank: [stage.index, call.attempt, Number(role === "verifier"), document, epoch],
          vet: (fresh) => checkContext(stage, call, fresh, sampling.context),
        });
        if (!reply) return undefined;
        turn = dialogue.next(reply);
      }
    }

    async function record(answered: Answered, stage: Stage, index: number): Promise<unknown> {
      const { turn, attempts, stopped, answer } = gradeStep(answered, stage, index, answers, perfect);
      const output = await perfect.outputOf(turn.step, answer);
      // The conditional truth leaves the outlook as it was. The last answer is always held to the absolute truth itself.
      const last = attempts.at(-1);
      const isTruth = stopped || (last?.outcome === "success" && sameJson(last.answer, turn.expected.answer));
      if (index === plan.steps.length - 1 || !isTruth) {
        outlook = await perfect.outlook(index, answers, answer);
      }
      const ungraded = last && !isVisible(last.outcome) ? plan.steps[index]?.ungraded(turn.expected) : undefined;
      journal.write({
        type: "step",
        document,
        epoch,
        step: turn.step.name,
        by: answered.by,
        fusedInto: index === stage.index ? undefined : stage.steps[0].name,
        attempts,
        stopped,
        expected: asJson(turn.expected.answer),
        ungraded: ungraded?.length ? ungraded : undefined,
        output: stopped || output !== answer ? asJson(output) : undefined,
        outlook,
      });
      onStep(turn.step.name);
      return output;
    }

    for (const stage of plan.stages) {
      const isLogged = stage.index + stage.steps.length <= logged.length;
      const answered = isLogged ? undefined : yield* converse(stage);
      if (!isLogged && !answered) return;
      for (const [offset, step] of stage.steps.entries()) {
        const done = logged[stage.index + offset];
        if (done) {
          answers = { ...answers, [step.name]: restored[stage.index + offset] };
          outlook = done.outlook;
        } else if (answered) {
          answers = { ...answers, [step.name]: await record(answered, stage, stage.index + offset) };
        }
      }
    }
  } catch (error) {
    throw onDocument(document, error);
  } finally {
    plan.mock?.answerKeys.delete(key);
  }
}
