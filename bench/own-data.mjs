// What grows with a user's own data: the pool of `near`, and the documents of `apply`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { choiceOdds } from "../dist/answer/pool/choice-odds.js";
import { nearIndex } from "../dist/answer/pool/near-index.js";
import { oneTo } from "../dist/base/lists.js";
import { randomFor } from "../dist/base/random.js";
import { fakeServer } from "./fake-server.mjs";
import { quantile } from "./instant-tools.mjs";
import { PRINT_PEAK, peakMegabytes, scratch, THIS_BUILD, timeNode } from "./timing.mjs";

/** Texts of 120 words, out of 20,000 of which a few are very common, as in real text. */
function texts(count, use) {
  const random = randomFor(use);
  const word = () => `w${Math.floor(20_000 ** random.next()).toString(36)}`;
  return oneTo(count).map(() => oneTo(120).map(word).join(" "));
}

export function near() {
  return [1000, 10_000].map((rows) => {
    const [pool, choices] = [texts(rows, "pool"), oneTo(100)];
    const labelled = pool.map((text, at) => ({ text, choice: choices[at % choices.length] }));
    const learning = performance.now();
    const [find, oddsOf] = [nearIndex(pool), choiceOdds(labelled, choices)];
    const learnt = ((performance.now() - learning) / 1000).toFixed(1);
    const times = texts(1000, "asked").map((text) => {
      const started = performance.now();
      find(text, 32);
      oddsOf(text);
      return performance.now() - started;
    });
    const [median, slow] = [0.5, 0.99].map((share) => quantile(times, share).toFixed(2));
    return `${rows} rows: median ${median} ms, 99th percentile ${slow} ms (target: under 5 ms), after ${learnt} s of learning`;
  });
}

export async function apply() {
  const { host, close } = await fakeServer(() => '{"topic":"a"}');
  const lines = ["(target: time and memory linear)"];
  for (const count of [1000, 10_000]) {
    const folder = scratch();
    const save = (name, rows) => writeFileSync(join(folder, name), rows.map((row) => JSON.stringify(row)).join("\n"));
    save(
      "pool.jsonl",
      texts(1000, "pool").map((data) => ({ data, answer: { topic: "a" } })),
    );
    save(
      "new.jsonl",
      texts(count, "asked").map((text) => ({ text })),
    );
    const fields = { topic: { type: "choice", values: ["a", "b"] } };
    save("setup.json", [
      { model: "fake", mitigation: "near", pool: "pool.jsonl", context: 4096, "max-tokens": 50, fields },
    ]);
    const flags = [
      "--setup",
      "setup.json",
      "--documents",
      "new.jsonl",
      "--out",
      "answers.xlsx",
      "--host",
      host,
      "--json",
    ];
    const { seconds, stdout, stderr } = await timeNode(
      ["--import", PRINT_PEAK, THIS_BUILD.main, "apply", ...flags],
      folder,
    );
    if (JSON.parse(stdout).documents.answered !== count) throw new Error("The run did not do the work");
    lines.push(`${count} documents take ${seconds.toFixed(1)} s, ${peakMegabytes(stderr)} MB`);
  }
  close();
  return lines;
}
