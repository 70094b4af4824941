import { setImmediate as later } from "node:timers/promises";
import { expect, test } from "vitest";
import { documentSettings } from "../../../src/documents/settings.js";
import { apply, defineChain, mock, z } from "../../../src/index.js";
import { checkChain, graded } from "../../helpers/agents.js";
import { oneStep, saying } from "../../helpers/one-step.js";

const schema = z.object({ n: z.number() });
const differences = (given, expected) =>
  given.n === expected.n ? [] : [{ field: "n", given: given.n, expected: expected.n }];

const chainWith = (wait) =>
  defineChain({
    name: "n",
    generate: ({ id }) => ({ text: `${id} boxes`, truth: id }),
    expect: (n) => wait({ n: 2 * n }),
  })
    .step({
      name: "count",
      input: (text) => wait(text),
      instructions: "Count.",
      schema,
      expect: (_text, n) => wait({ n }),
      compare: (...pair) => wait(differences(...pair)),
    })
    .step({
      name: "double",
      input: (_text, { count }) => wait(count),
      instructions: "Double.",
      schema,
      expect: ({ n }) => wait({ n: 2 * n }),
    });

test("a chain whose input, expect and compare are async is graded as its synchronous twin is", async () => {
  const options = { docs: 12, mitigation: "example,vote,verify" };
  const model = mock({ inject: ["count=wrong_value@0.6", "double=format_error@0.6"], recall: 0.5 });
  const [now, waited] = [
    await graded(model, { ...options, chain: chainWith((value) => value) }),
    await graded(model, { ...options, chain: chainWith(later) }),
  ];
  expect(now.summary.endToEnd.passed).toBeLessThan(12);
  expect(waited.summary).toEqual(now.summary);
  expect((await checkChain(chainWith(later), documentSettings.parse({}))).passed).toBe(true);
  expect(await apply({ chain: chainWith(later), model: saying({ n: 2 }), text: "1 box" })).toMatchObject({
    answer: { n: 2 },
  });
});

test("a judge is asked once about an answer, and its logged verdict stands on a resume", async () => {
  const asked = [];
  const judged = (verdict) =>
    oneStep({ schema, expect: () => ({ n: 1 }), compare: async ({ n }) => (n === 1 || !asked.push(n) ? [] : verdict) });
  const { out, summary } = await graded(saying({ n: 2 }), { chain: judged([]), weights: "v1" });
  expect(summary.endToEnd.passed).toBe(1);
  expect(asked).toEqual([2]);
  expect((await graded(saying({ n: 2 }), { chain: judged([{ field: "n" }]), weights: "v1", out })).summary).toEqual(
    summary,
  );
});

test.each(["input", "expect", "compare"])("a rejection in %s is the chain's fault", async (part) => {
  const chain = oneStep({ schema, expect: () => ({ n: 1 }), [part]: () => Promise.reject(new Error("index is down")) });
  await expect(graded(saying({ n: 1 }), { chain })).rejects.toThrow(`${part}() of step only threw "index is down"`);
});
