import { expect, test } from "vitest";
import { gateOf } from "../../src/analysis/compare/gate.js";
import { loadRun } from "../../src/analysis/trials/run-log.js";
import { traceOf } from "../../src/analysis/trials/trace.js";
import { oneTo } from "../../src/base/lists.js";
import { compare, mock, z } from "../../src/index.js";
import { graded } from "../helpers/agents.js";
import { project } from "../helpers/cli.js";
import { counter, notesChain } from "../helpers/notes-chain.js";

const chain = notesChain({ generate: undefined, truthFile: z.object({ n: z.number() }).transform(({ n }) => n) });
const gate = (a, b) => gateOf(loadRun(a.out), loadRun(b.out), { margin: 0.1, strict: false });
const idsOf = ({ log }) => log.results.map(({ id }) => id);

/** Runs rows with these counts, on a model that miscounts the `wrong` ones. */
function runOn(counts, { wrong = [], header = "id", ...options } = {}) {
  const documents = project().write(
    "d.csv",
    [`${header},text,n`, ...counts.map((n) => `T${n},${n} boxes,${n}`)].join("\n"),
  );
  const model = counter("m", ({ tag }, { n }) => (tag.step === "count" && wrong.includes(n) ? { n: 0 } : undefined));
  return graded(model, { chain, documents, docs: undefined, ...options });
}

test.each(["id", "note"])(
  "adding and reordering rows breaks neither compare nor gate, where the first column is %s",
  async (header) => {
    const [baseline, candidate] = [
      await runOn([1, 2, 3, 4], { wrong: [2], header }),
      await runOn([9, 4, 3, 2, 1], { wrong: [4, 9], header }),
    ];
    expect(compare(baseline.log, candidate.log).pairs[0]).toMatchObject({
      ...{ documents: 4, unshared: 1, unpaired: null, disputed: null, otherTexts: 0 },
      flipped: [
        { id: header === "id" ? "T2" : "2", change: "better" },
        { id: header === "id" ? "T4" : "4", change: "worse" },
      ],
    });
    expect(gate(baseline, candidate)).toMatchObject({ documents: 4, wins: 1, losses: 1 });
  },
);

test("a gate refuses a candidate that has swapped much of the baseline for other rows", async () => {
  const [baseline, candidate] = [await runOn([1, 2, 3]), await runOn([1, 8, 9])];
  expect(() => gate(baseline, candidate)).toThrow("lacks 2 of the baseline's 3 documents");
});

test("rows with other ids are other documents", async () => {
  expect(compare((await runOn([1, 2])).log, (await runOn([3, 4])).log).pairs[0].unpaired).toBe(
    "they have no document in common",
  );
});

test("a sample follows from the seed and the ids, and a larger one goes on with its log", async () => {
  const small = await runOn(oneTo(30), { sample: 5, weights: "v1" });
  expect(idsOf(await runOn(oneTo(30).reverse(), { sample: 5 }))).toEqual(idsOf(small));
  expect(idsOf(await runOn(oneTo(30), { sample: 5, seed: 1 }))).not.toEqual(idsOf(small));
  const larger = await runOn(oneTo(30), { sample: 9, weights: "v1", out: small.out });
  expect(idsOf(larger).slice(0, 5)).toEqual(idsOf(small));
  expect(larger.summary.cost.calls).toBe(18);
  expect(larger.records[0].format).toBe(3);
  expect((await runOn(oneTo(30), { sample: 2, weights: "v1", out: small.out })).summary.endToEnd.total).toBe(9);
});

test("--only takes ids, and each document keeps its number and its seeds", async () => {
  const [whole, some] = [await runOn([5, 6, 7]), await runOn([5, 6, 7], { only: ["T7"] })];
  const seeds = ({ records }) =>
    records.filter(({ type, document }) => type === "call" && document === 3).map(({ seed }) => seed);
  expect(idsOf(some)).toEqual(["T7"]);
  expect(seeds(some)).toEqual(seeds(whole));
  expect(traceOf(some.out, "T7", 1).document.id).toBe(3);
  expect(traceOf(some.out, 3, 1).document.name).toBe("T7");
  expect((await graded(mock(), { docs: undefined, only: ["12"] })).log.results).toMatchObject([{ document: 12 }]);
});

test("--only takes a log's failures, whose rate is marked and never gated", async () => {
  const before = await runOn([1, 2, 3, 4], { wrong: [2, 4] });
  const again = await runOn([4, 3, 2, 1], { only: [before.out] });
  expect(idsOf(again)).toEqual(["T4", "T2"]);
  expect(again.summary.run.chosen).toBe("failures");
  expect(compare(before.log, again.log).pairs[0]).toMatchObject({ documents: 2, wins: 2 });
  expect(() => gate(before, again)).toThrow(/only the failures of an earlier run/);
});

test.each([
  [{ only: ["T9"] }, /no document "T9". The ids here are like "T1"/],
  [{ sample: 3 }, /only 2 documents/],
  [{ sample: 1, docs: 1 }, /Give one of them/],
])("%j is refused", async (options, message) => {
  await expect(runOn([1, 2], options)).rejects.toThrow(message);
});
