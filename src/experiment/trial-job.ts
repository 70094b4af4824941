import { type Answered, answerTask } from "../agent/answer-task.js";
import { trialKey } from "../analysis/run-log.js";
import { asJson, sameJson } from "../base/json.js";
import type { Answers } from "../chain/agent-step.js";
import { onDocument } from "../chain/chain-error.js";
import { isVisible } from "../grading/outcome.js";
import type { StepRecord } from "../log/records.js";
import { contextCheck } from "./context-check.js";
import { gradeStep } from "./grade-step.js";
import type { Journal } from "./journal.js";
import { restoreSteps } from "./logged-steps.js";
import { cribFor } from "./mock-setup.js";
import type { Plan } from "./plan.js";
import type { Job } from "./schedule.js";
import type { Unit } from "./unit.js";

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
    const restored = records ? restoreSteps(records, plan.units, perfect).outputs : [];
    let answers: Answers = {};
    let outlook: StepRecord["outlook"] = [];

    async function* converse(unit: Unit): Job<Answered | undefined> {
      const earlier = answers;
      const dialogue = answerTask(
        unit.taskFor(perfect.document.text, earlier),
        unit.mitigations,
        plan.settings.attempts,
      );
      for (let turn = dialogue.next(); ; ) {
        if (turn.done) return turn.value;
        const call = turn.value;
        const { role, n, prompt, subject } = call;
        plan.mock?.cribs.set(key, () => ({ ...cribFor(perfect, unit, unit.index, earlier), subject }));
        const sampling = role === "verifier" ? plan.verifierSampling : plan.sampling;
        const reply = yield* journal.call({
          sampling,
          connection: (role === "verifier" && plan.verifier) || plan.worker,
          tag: { document, epoch, step: unit.steps[0].name, role, n },
          prompt,
          rank: [unit.index, call.attempt, Number(role === "verifier"), document, epoch],
          vet: (fresh) => checkContext(unit, call, fresh, sampling.context),
        });
        if (!reply) return undefined;
        turn = dialogue.next(reply);
      }
    }

    async function record(answered: Answered, unit: Unit, index: number): Promise<unknown> {
      const { turn, attempts, stopped, answer } = gradeStep(answered, unit, index, answers, perfect);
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
        fusedInto: index === unit.index ? undefined : unit.steps[0].name,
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

    for (const unit of plan.units) {
      const isLogged = unit.index + unit.steps.length <= logged.length;
      const answered = isLogged ? undefined : yield* converse(unit);
      if (!isLogged && !answered) return;
      for (const [offset, step] of unit.steps.entries()) {
        const done = logged[unit.index + offset];
        if (done) {
          answers = { ...answers, [step.name]: restored[unit.index + offset] };
          outlook = done.outlook;
        } else if (answered) {
          answers = { ...answers, [step.name]: await record(answered, unit, unit.index + offset) };
        }
      }
    }
  } catch (error) {
    throw onDocument(document, error);
  } finally {
    plan.mock?.cribs.delete(key);
  }
}
