import { defineChain, run, z } from "../../src/index.js";
import { InfraError } from "../../src/models/model.js";

export const echoChain = defineChain({
  name: "echo",
  generate: ({ id, random }) => ({ text: String(id), truth: { id, salt: random.int(0, 1e9) } }),
}).step({
  name: "echo",
  input: (document) => document,
  instructions: "Say the number.",
  schema: z.object({ id: z.number() }),
  compute: (document) => ({ id: Number(document) }),
});

/** A run whose results are given, a letter for each document: p passes, f fails, u is lost. A list has one string an epoch. */
export function runOf(results, options = {}) {
  const epochs = [results].flat();
  const chat = async ({ tag }) => {
    const letter = epochs[tag.epoch - 1][tag.document - 1];
    if (letter === "u") throw new InfraError("injected", "lost", false);
    return { text: JSON.stringify({ id: letter === "p" ? tag.document : 0 }), seconds: options.seconds ?? 1 };
  };
  const { seconds: _ofEachCall, ...rest } = options;
  return run({
    chain: echoChain,
    model: { name: "given", chat },
    docs: epochs[0].length,
    epochs: epochs.length,
    ...rest,
  });
}

export const p = (n) => "p".repeat(n);
export const f = (n) => "f".repeat(n);
export const u = (n) => "u".repeat(n);
