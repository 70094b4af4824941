// One file holds the answers of one set-up. This is how a resume tells whether its set-up is that one.

import type { ReadyStage } from "../../answer/requests.js";
import { briefsHash, examplesKept, isByCode, optionsOf } from "../../answer/stage.js";
import { asJson, fingerprint, sameJson } from "../../base/json.js";
import type { Step } from "../../step/step.js";
import { ChainError } from "../../step/user-code.js";
import type { AnswerLine } from "./answers-file.js";

export interface SetupHashes {
  /** Of all that decides an answer: the set-up, the seed, the chain's code and the models' weights. */
  current: string;
  /** What a line of format 2 holds for the same set-up. It knew nothing of code or weights. */
  format2: string;
}

/** `code` stands for the chain's source, version and parameters. */
export function setupHashes(stages: readonly ReadyStage[], seed: number, code: string): SetupHashes {
  const settings = stages.map((stage) => {
    const { kinds, choice, teaching, worker, verifier } = stage;
    const examples = examplesKept(stage).map(({ data, answer }) => [data, answer]);
    const uses = [worker, verifier].map(({ connection, sampling }) => [connection.name, sampling]);
    return isByCode(stage)
      ? "code"
      : [kinds.map(({ name }) => name), choice.attempts, optionsOf(stage), examples, teaching.lessons, uses];
  });
  const format2 = fingerprint([briefsHash(stages), settings, seed], 12);
  const weights = stages.flatMap(({ worker, verifier }) =>
    [worker, verifier].map(({ connection: { info } }) => info.digest ?? info.traits),
  );
  const schemas = stages.map(({ brief }) => brief.schema);
  return { format2, current: fingerprint([format2, code, weights, schemas], 12) };
}

/**
 * The first step done by code that would now give this line's document another answer. No hash of source can see a rate
 * that the code reads from a file or the environment, but code costs nothing to run again. No model or tool is called.
 */
export async function changedCodeStep(
  stages: readonly ReadyStage[],
  text: string,
  { steps: recorded }: AnswerLine,
): Promise<string | undefined> {
  const answers: Record<string, unknown> = {};
  for (const stage of stages.slice(0, stages.findLastIndex(isByCode) + 1)) {
    for (const step of stage.steps) {
      const then = recorded[step.name];
      if (then === undefined) return undefined;
      if (isByCode(stage) && step.tools.length === 0) {
        answers[step.name] = await computeAgain(step, text, answers);
        if (!sameJson(asJson(answers[step.name]), then)) return step.name;
      } else if (step.tools.length > 0) {
        answers[step.name] = then;
      } else {
        // Where a schema transforms its reply, the recorded JSON cannot be turned back into what later steps were given.
        const { success, data } = step.parse(then);
        if (!success || !sameJson(data, then)) return undefined;
        answers[step.name] = data;
      }
    }
  }
  return undefined;
}

async function computeAgain(step: Step, text: string, answers: Record<string, unknown>): Promise<unknown> {
  try {
    return step.compute?.(await step.input(text, answers));
  } catch (error) {
    if (error instanceof ChainError) return undefined;
    throw error;
  }
}
