// One file holds the answers of one set-up. This is how a resume tells whether its set-up is that one.

import { examplesKept, isByCode, optionsOf } from "../../answer/stage.js";
import { fingerprint } from "../../base/json.js";
import type { Program } from "../../run/program.js";

export interface SetupHashes {
  /** A hash of everything that decides an answer: the set-up, the seed, the program's code and the models' weights. */
  current: string;
  /** The hash that a line of format 2 has for the same set-up. It covers neither code nor weights. */
  format2: string;
}

/** A hash of all that a bound on the error rests on: the prompts, the examples, the pool and the weights. */
export const boundHash = (program: Program): string => `h${setupHashes({ ...program, setup: {} }, 0, "").current}`;

export function setupHashes({ stages, promptsHash, setup }: Program, seed: number, sourceHash: string): SetupHashes {
  const settings = stages.map((stage) => {
    const { kinds, choice, teaching, worker, verifier } = stage;
    const examples = examplesKept(stage).map(({ data, answer }) => [data, answer]);
    const uses = [worker, verifier].map(({ connection, sampling }) => [connection.name, sampling]);
    return isByCode(stage)
      ? "code"
      : [kinds.map(({ name }) => name), choice.attempts, optionsOf(stage), examples, teaching.lessons, uses];
  });
  const format2 = fingerprint([promptsHash, settings, seed], 12);
  const weights = stages.flatMap(({ worker, verifier }) =>
    [worker, verifier].map(({ connection: { info } }) => info.digest ?? info.traits),
  );
  const schemas = stages.map(({ brief, pinned }) => [brief.schema, pinned]);
  const taught = stages.map(({ choice: { pool, when, instructions }, teaching }) => [
    pool,
    when,
    instructions,
    teaching.examples.map(({ turns }) => turns ?? []),
  ]);
  return { format2, current: fingerprint([format2, sourceHash, weights, schemas, taught, setup.review], 12) };
}
