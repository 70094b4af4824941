// The one place where a chain is run on a text. It has no truth: a measured run drives it and grades what it reports,
// and `apply` drives it and writes that down.
import { type Answered, answerTask } from "../../answer/answer-task.js";
import type { Call } from "../../answer/mitigation.js";
import { partOf } from "../../answer/mitigations/fuse.js";
import type { ReadyStage } from "../../answer/requests.js";
import { present } from "../../base/lists.js";
import type { MeasuredReply } from "../../models/model.js";
import type { Calling, Job } from "../../run/schedule.js";
import type { EarlierAnswers, Problem, Step } from "../../step/step.js";
import { outputOf } from "./tools.js";

export interface StepDone {
  stage: ReadyStage;
  index: number;
  step: Step;
  /** What the steps before it left. */
  earlier: EarlierAnswers;
  input: unknown;
  answered: Answered;
  /** Why production ends here, if it does. */
  stop?: Problem;
  /** What the chain goes on with: the kept answer, or after a stop the stand-in. */
  answer: unknown;
  /** That answer as later steps see it, with the results of its tools. */
  output: unknown;
}

export interface Driver {
  /** A call's reply. Undefined ends the document for now. */
  reply(stage: ReadyStage, call: Call, earlier: EarlierAnswers, input: unknown): Calling<MeasuredReply | undefined>;
  /** What the tools of a step returned when it was done before, so that they need not run again. */
  toolResults?(index: number): readonly unknown[] | undefined;
  /** Ends the document for now, before this step's tools are run. */
  endsBefore?(index: number): boolean;
  /** The answer to go on with after a stop. Without this, a stop ends the document. */
  standIn?(index: number, earlier: EarlierAnswers, input: unknown): Promise<unknown>;
  onStep(done: StepDone): void | Promise<void>;
}

/** `earlier` is for a search, which starts in the middle of a chain. */
export async function* execute(
  stages: readonly ReadyStage[],
  text: string,
  driver: Driver,
  earlier: EarlierAnswers = {},
): Job {
  const chain = stages.flatMap(({ steps }) => steps);
  let answers = earlier;
  for (const stage of stages) {
    const input = await stage.steps[0].input(text, answers);
    const dialogue = answerTask(stage.taskFor(text, answers, input), stage.mitigations, stage.choice.attempts);
    let turn = dialogue.next();
    while (!turn.done) {
      const reply = yield* driver.reply(stage, turn.value, answers, input);
      if (!reply) return;
      turn = dialogue.next(reply);
    }

    for (const [offset, step] of stage.steps.entries()) {
      const index = stage.index + offset;
      if (driver.endsBefore?.(index)) return;
      const own = offset === 0 ? input : await step.input(text, answers);
      const { answer: kept, stop } = endingOf(turn.value, stage, step);
      const ends = stop && !driver.standIn;
      const answer = stop ? await driver.standIn?.(index, answers, own) : kept;
      const output = ends ? undefined : await outputOf(step, answer, chain, driver.toolResults?.(index));
      await driver.onStep({
        stage,
        index,
        step,
        earlier: answers,
        answered: turn.value,
        input: own,
        stop,
        answer,
        output,
      });
      if (ends) return;
      answers = { ...answers, [step.name]: output };
    }
  }
}

/** The answer that a step kept, and why it is stopped: by an error that code can see, a guard or a verifier. */
function endingOf(answered: Answered, { steps }: ReadyStage, step: Step): { answer: unknown; stop?: Problem } {
  if (answered.by === "code") return answered;
  const { sample, objection, refusal } = present(answered.attempts.at(-1), "attempt");
  const { answer, fault } = steps.length > 1 ? partOf(sample, step, step === steps[0]) : sample;
  if (fault || objection === undefined) return { answer, stop: fault };
  return {
    answer,
    stop: { reason: refusal === undefined ? "rejected_by_verifier" : "refused_by_guard", message: objection },
  };
}
