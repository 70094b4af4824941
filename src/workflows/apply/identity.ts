// One file holds the answers of one set-up. This is how a resume tells whether its set-up is that one.

import { examplesKept, isByCode, optionsOf } from "../../answer/stage.js";
import { fingerprint } from "../../base/json.js";
import type { Program } from "../../run/program.js";

export interface SetupHashes {
  /** Of all that decides an answer: the set-up, the seed, the program's code and the models' weights. */
  current: string;
  /** What a line of format 2 holds for the same set-up. It knew nothing of code or weights. */
  format2: string;
}

/** `code` stands for the program's source, version and parameters. */
export function setupHashes({ stages, promptsHash }: Program, seed: number, code: string): SetupHashes {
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
  return { format2, current: fingerprint([format2, code, weights, schemas], 12) };
}
