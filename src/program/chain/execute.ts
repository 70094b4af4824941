// The one place where a chain is taken through its steps. It never sees a truth.

import { type Answered, type Ask, lastAttempt } from "../../answer/answerer.js";
import { partOf } from "../../answer/mitigations/fuse.js";
import type { ReadyStage } from "../../answer/stage.js";
import type { EarlierAnswers, Problem, Step } from "../../step/step.js";
import { withAnswer } from "../../step/step.js";
import { outputOf } from "./tools.js";

export interface StepDone {
  stage: ReadyStage;
  index: number;
  step: Step;
  earlier: EarlierAnswers;
  input: unknown;
  answered: Answered;
  /** Why the document would stop here under `apply`, if it would. */
  stop?: Problem;
  /** What the chain goes on with: the kept answer, or after a stop the stand-in. */
  answer: unknown;
  /** That answer as later steps see it, with the results of its tools. */
  output: unknown;
}

/** How a caller follows a chain's steps, and steers them in a measured run. */
export interface StepHooks {
  /** What the tools of a step returned when it was done before, so that they need not run again. It may throw Unfinished. */
  toolResults?(index: number): readonly unknown[] | undefined;
  /** The answer to go on with after a stop. Without this, a stop ends the document. */
  standIn?(index: number, earlier: EarlierAnswers, input: unknown): Promise<unknown>;
  onStep(done: StepDone): void | Promise<void>;
}

/** `given` holds the answers of the steps before `stages`, for a search that starts in the middle of a chain. */
export async function execute(
  stages: readonly ReadyStage[],
  text: string,
  ask: Ask,
  hooks: StepHooks,
  given: EarlierAnswers = {},
): Promise<void> {
  const chain = stages.flatMap(({ steps }) => steps);
  let earlier = given;
  for (const stage of stages) {
    const firstInput = await stage.steps[0].input(text, earlier);
    const answered = await ask(stage, stage.taskFor(text, earlier, firstInput));
    for (const [offset, step] of stage.steps.entries()) {
      const index = stage.index + offset;
      const knownResults = hooks.toolResults?.(index);
      const input = offset === 0 ? firstInput : await step.input(text, earlier);
      const { answer: kept, stop } = keptAnswer(answered, stage, step);
      const ends = stop && !hooks.standIn;
      const answer = stop ? await hooks.standIn?.(index, earlier, input) : kept;
      const output = ends ? undefined : await outputOf(step, answer, chain, knownResults);
      await hooks.onStep({ stage, index, step, earlier, input, answered, stop, answer, output });
      if (ends) return;
      earlier = withAnswer(earlier, step, output);
    }
  }
}

/** The answer that a step kept, and why it is stopped: by an error that code can see, a guard or a verifier. */
function keptAnswer(answered: Answered, { steps }: ReadyStage, step: Step): { answer: unknown; stop?: Problem } {
  if (answered.by === "code") return answered;
  const { sample, objection, refusal } = lastAttempt(answered);
  const { answer, fault } = steps.length > 1 ? partOf(sample, step, step === steps[0]) : sample;
  if (fault || objection === undefined) return { answer, stop: fault };
  return {
    answer,
    stop: { reason: refusal === undefined ? "rejected_by_verifier" : "refused_by_guard", message: objection },
  };
}
