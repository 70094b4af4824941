import { join } from "node:path";
import { comparePairs } from "../../src/analysis/compare/comparison.js";
import { summarize } from "../../src/analysis/summary/summary.js";
import { loadRun } from "../../src/analysis/trials/run-log.js";
import { defineChain, run, z } from "../../src/index.js";
import { counter } from "./notes-chain.js";

const schema = z.object({ n: z.number() });
const double = ({ n }) => ({ n: n * 2 });
const chain = defineChain({
  name: "notes",
  generate: ({ random }) => {
    const n = random.int(1, 9999);
    return { text: `${n} boxes`, truth: n };
  },
})
  .step({ name: "count", input: (text) => text, instructions: "Count.", schema, expect: (_text, n) => ({ n }) })
  .step({ name: "double", input: (_text, { count }) => count, instructions: "Double n.", schema, compute: double });

/** An option in a race, which loses the documents at `lost` among the first `tried`. */
function entrant(keys, { tried, lost = [], seconds = 1 }) {
  const endings = Array.from({ length: tried }, (_, at) => [at, lost.includes(at) ? "wrong" : "kept"]);
  return {
    keys,
    tried,
    losses: lost.length,
    endings: new Map(endings),
    calls: tried,
    tokens: 100 * tried,
    seconds: seconds * tried,
  };
}

/**
 * What optimize's report is made from. Code does the second step of the confirmation, whose model is wrong on the
 * documents in `wrong`. The bare chain runs on 4 documents, and is wrong at both steps of the first.
 */
export async function optimizeFacts(folder, { docs = 8, wrong = [], target = 0.95 } = {}) {
  const runOf = async (name, isWrong, options) => {
    const model = counter("counter:3b", ({ tag }) => (isWrong(tag.document) ? { n: -1 } : undefined), "sha256:c0ffee");
    const path = join(folder, `${name}.jsonl`);
    await run({ chain, model, out: path, ...options });
    return { path, log: loadRun(path) };
  };
  const runs = {
    confirmed: await runOf("confirmed", (document) => wrong.includes(document), { docs, mitigation: "code" }),
    baseline: await runOf("baseline", (document) => document === 1, { docs: 4 }),
  };
  const atCount = [
    entrant({ mitigation: "none" }, { tried: 2, lost: [0, 1] }),
    entrant({ mitigation: "example,constrain", examples: 3 }, { tried: 24, lost: [1], seconds: 4 }),
    entrant({ mitigation: "split,example,constrain", examples: 8 }, { tried: 1, lost: [0], seconds: 2 }),
    entrant({ mitigation: "retry" }, { tried: 0 }),
  ];
  const byCode = entrant({ mitigation: "code" }, { tried: 24, seconds: 0 });
  const [confirmed, baseline] = [summarize(runs.confirmed.log), summarize(runs.baseline.log)];
  return {
    result: { search: { calls: 27, seconds: 100 }, confirmed, baseline, reached: confirmed.endToEnd.atLeast >= target },
    races: [
      { name: "count", documents: 24, entrants: atCount, winner: atCount[1] },
      { name: "double", documents: 24, entrants: [byCode], winner: byCode },
    ],
    runs,
    pair: comparePairs([[runs.baseline.log, runs.confirmed.log]])[0],
    target,
    countSlips: false,
    warnings: [],
    applyCommand: "chaingrade apply",
  };
}
