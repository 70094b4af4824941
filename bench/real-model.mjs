import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Ollama } from "ollama";
import { ollama, run } from "../dist/index.js";
import { callsIn, perfectCalls, scratch, THIS_BUILD, timeNode } from "./timing.mjs";

const MODEL = "smollm2:360m";
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** Counts a perfect agent's prompt tokens, and times how much faster the server reads them in waves, with its prompt cache. */
export async function prompts(_builds, host) {
  const docs = 8;
  const inWaves = await perfectCalls(docs);
  const client = new Ollama({ host });
  const read = async (calls) => {
    const replies = [];
    for (const { messages } of calls) {
      replies.push(await client.chat({ model: MODEL, messages, options: { num_predict: 1, num_ctx: 2048 } }));
    }
    return {
      tokens: sum(replies.map((r) => r.prompt_eval_count)),
      seconds: sum(replies.map((r) => r.prompt_eval_duration)) / 1e9,
    };
  };
  const byDocument = await read(inWaves.toSorted((a, b) => a.document - b.document));
  const waves = await read(inWaves);
  return [
    `${Math.round(waves.tokens / docs)} prompt tokens a document (target: 1400 or less)`,
    `reading them takes ${waves.seconds.toFixed(1)} s in a wave of ${docs}, and ${byDocument.seconds.toFixed(1)} s document by document`,
  ];
}

export async function real(_builds, host) {
  const docs = 4;
  const folder = scratch();
  const started = performance.now();
  for (const [index, setUp] of [{}, { mitigation: "retry" }, { mitigation: "verify" }, { hard: true }].entries()) {
    // Extending a log by one document at a time leaves no wave, and the library has no cache unless it is given one.
    for (let done = 1; done <= docs; done++) {
      await run({ model: ollama({ model: MODEL, host }), ...setUp, docs: done, out: join(folder, `${index}.jsonl`) });
    }
  }
  const oneByOne = (performance.now() - started) / 1000;
  const study = await timeNode(
    [THIS_BUILD.main, "study", "--models", MODEL, "--host", host, "--docs", String(docs)],
    folder,
  );

  const callsOf = (dir) =>
    readdirSync(dir)
      .filter((name) => name.endsWith(".jsonl"))
      .flatMap((name) => callsIn(join(dir, name)));
  const paid = callsOf(join(folder, "runs")).filter(({ reply }) => !reply.reused);
  return [
    `the four experiments on ${docs} documents take ${Math.round(study.seconds)} s (${paid.length} calls made),`,
    `and one by one ${Math.round(oneByOne)} s (${callsOf(folder).length} calls): ${(study.seconds / oneByOne).toFixed(2)} times (target: 0.5 or less)`,
  ];
}
