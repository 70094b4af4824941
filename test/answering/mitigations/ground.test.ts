import { expect, test } from "vitest";
import { linesIn, numbersIn, z } from "../../../src/index.js";
import { graded } from "../../helpers/agents.js";
import { oneStep, saying } from "../../helpers/one-step.js";

const chainOn = (text, total) =>
  oneStep(
    {
      schema: z.object({ shop: z.string(), note: z.string(), items: z.array(z.object({ total: z.number() })) }),
      expect: () => ({ shop: "Inn", note: "", items: [{ total }] }),
      candidates: (document) => ({ shop: linesIn(document), total: numbersIn(document) }),
    },
    { cases: [{ text, truth: null }] },
  );

test("holds each key that has candidates to them, at any depth, and leaves the others free", async () => {
  const model = saying({});
  await graded(model, { chain: chainOn(" Inn\n\n2 at 31.55", 31.55), mitigation: "ground" });
  const { shop, note, items } = model.requests[0].format.properties;
  expect([shop.enum, note.enum, items.items.properties.total.enum]).toEqual([
    ["Inn", "2 at 31.55"],
    undefined,
    [2, 31.55],
  ]);
});

test.each([
  [31.55, 0],
  [63.1, 1],
])("counts the documents whose right value, here %d, is not among the candidates", async (total, count) => {
  const { step } = await graded(saying({}), { chain: chainOn("Inn\n2 at 31.55", total), mitigation: "ground" });
  expect(step("only").beyondCandidates).toBe(count);
});

test.each([
  ["€1.234,50", [1234.5]],
  ["1,234", [1.234, 1234]],
  ["a refund of -$5.00", [5, -5]],
  ["(12.50)", [12.5, -12.5]],
  ["2026-03-02", [2026, 3, 2]],
])("the numbers in %s are %j", (text, numbers) => {
  expect(numbersIn(text)).toEqual(numbers);
});
