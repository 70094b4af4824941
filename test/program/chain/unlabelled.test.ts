import { expect, test } from "vitest";
import { documentSettings } from "../../../src/documents/settings.js";
import { compare, defineChain, mock, z } from "../../../src/index.js";
import { checkChain, graded } from "../../helpers/agents.js";
import { counter } from "../../helpers/notes-chain.js";

const schema = z.object({ n: z.number() });
const cases = [3, 4].map((n) => ({ text: `${n} boxes`, truth: n }));
const LABELS = { count: { expect: (_text, n) => ({ n }) }, double: { compute: ({ n }) => ({ n: 2 * n }) } };
const FROM_TRUTH = { expect: (_input, n) => ({ n: 2 * n }) };

const chainWith = ({ count, double }, definition = {}) =>
  defineChain({ name: "notes", cases, expect: (n) => ({ n: 2 * n }), ...definition })
    .step({ name: "count", input: (text) => text, instructions: "Count.", schema, ...count })
    .step({ name: "double", input: (_text, answers) => answers.count, instructions: "Double.", schema, ...double });
const failingAt = (step, said = { n: 1 }) => counter("m", ({ tag }) => (tag.step === step ? said : undefined));
const check = (chain) => checkChain(chain, documentSettings.parse({}));

test.each(
  [
    [{}, "count", "unlabelled"],
    [{}, "double", "unlabelled"],
    [{ double: LABELS.double }, "count", "unlabelled"],
    [{ double: LABELS.double }, "double", "double"],
    [{ count: LABELS.count }, "count", "unlabelled"],
    [{ double: FROM_TRUTH }, "count", "unlabelled"],
    [LABELS, "count", "count"],
  ].map(([labels, wrong, blamed]) => ({ labels, named: Object.keys(labels), wrong, blamed })),
)("with labels at $named, a wrong $wrong is blamed on $blamed", async ({ labels, wrong, blamed }) => {
  const { log, summary } = await graded(failingAt(wrong), { chain: chainWith(labels) });
  expect(log.results).toMatchObject([{ result: "silent", blamed }]);
  expect(summary.blame.unlabelled).toBe(Number(blamed === "unlabelled"));
});

test("an unlabelled step has no rate, and its run resumes and compares", async () => {
  const chain = chainWith({ double: LABELS.double });
  const first = await graded(counter(), { chain });
  const { summary, log, records } = await graded(counter(), { chain, out: first.out, docs: 2 });
  expect(summary.steps).toMatchObject([
    { rate: null, unlabelled: 2, success: 0 },
    { rate: 1, unlabelled: 0 },
  ]);
  expect(summary.endToEnd.passed).toBe(2);
  expect(summary.stepsRight.total).toBe(2);
  expect(summary.compounding).toBe(null);
  expect(records[0].format).toBe(3);
  expect(log.results[0].outcomes).toEqual({ double: "success" });
  expect(compare(log, log).pairs[0].steps.map(({ name }) => name)).toEqual(["double"]);
});

test("nothing stands in after a stop, so the later steps are skipped", async () => {
  const [model, chain] = [failingAt("count", "Three."), chainWith({ double: LABELS.double })];
  const { out } = await graded(model, { chain, weights: "v1" });
  const { summary, log } = await graded(model, { chain, weights: "v1", out });
  expect(model.requests).toHaveLength(1);
  expect(log.results[0].result).toBe("visible");
  expect(log.results[0].blamed).toBe("count");
  expect(summary.steps).toMatchObject([
    { format_error: 1, rate: null },
    { skipped: 1, rate: null },
  ]);
});

test("check fails where a perfect agent's answer is not the chain's own, and a run then blames no step", async () => {
  const chain = chainWith(LABELS, { expect: (n) => ({ n: 3 * n }) });
  expect((await check(chain)).checks[2].faults).toEqual([expect.stringContaining("n is 6, not 9")]);
  expect((await check(chainWith(LABELS))).passed).toBe(true);
  const { log, summary } = await graded(counter(), { chain });
  expect(log.results[0].blamed).toBe("unlabelled");
  expect(summary.warnings).toEqual([expect.stringContaining("differs from the chain's expect()")]);
});

test.each([
  ["takes its answer from the truth", { count: LABELS.count, double: FROM_TRUTH }],
  ["does so after an unlabelled step", { double: FROM_TRUTH }],
  [
    "hands on a field from the truth",
    {
      count: LABELS.count,
      double: { schema: schema.extend({ seen: z.boolean() }), expect: (input, n) => ({ n, seen: input.n > 0 }) },
    },
  ],
])("check and the report warn of a step that %s", async (_what, labels) => {
  const warning = expect.stringMatching(/^double is charged for earlier steps' mistakes/);
  expect((await check(chainWith(labels))).checks[0].warnings).toEqual([warning]);
  expect((await graded(counter(), { chain: chainWith(labels) })).summary.warnings).toContainEqual(warning);
});

test.each([
  [{ expect: undefined }, {}, /give defineChain its own expect/],
  [{ expect: () => ({ total: 1 }) }, {}, /"total", which is no key of the answer of its last step/],
  [{ cases: undefined }, {}, /needs labelled documents. Add `documents`/],
  [{}, { model: mock() }, /count has none/],
  [{}, { mitigation: "example" }, /example needs a right answer to count/],
])("%j %j is refused", async (definition, { model = counter(), ...options }, message) => {
  await expect(graded(model, { chain: chainWith({}, definition), ...options })).rejects.toThrow(message);
});
