import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { oneTo } from "../../../src/base/lists.js";
import { randomFor } from "../../../src/base/random.js";
import { apply, compare, defineChain, optimize, readLog, run, summarize, z } from "../../../src/index.js";
import { project, recordsOf } from "../../helpers/cli.js";
import { clerk, orders } from "../../helpers/orders.js";
import { notQuick } from "../../helpers/quick.js";

/** Each order has its price in one place, so `locate` would mend every fault that these tests plant there. */
const search = (models, { without = [], ...options } = {}) =>
  optimize({
    chain: orders(),
    models,
    tune: 6,
    docs: 8,
    baselineDocs: 4,
    out: project().path("mix.yaml"),
    without: ["locate", ...without],
    ...options,
  });
const mitigationsOf = ({ steps }) => steps.map(({ mitigation }) => mitigation);
const logsBeside = (setup, name) =>
  readdirSync(dirname(setup))
    .filter((file) => file.endsWith(`.${name}.jsonl`))
    .map((file) => join(dirname(setup), file));
const textsIn = (log) => recordsOf(log).flatMap(({ type, text }) => (type === "document" ? text : []));

/** It needs candidates at the first step, pieces at the second, and a calculator at the third. */
const weak = ({ tag: { step }, messages: [{ content }], format }) =>
  step === "price" ? !format?.properties.price.enum : !/Sort the thing\.|calculator/.test(content);

test("solves a chain that needs another mitigation at each step, and hands over a set-up that apply runs", async () => {
  notQuick();
  const found = await search([clerk(weak)], { tune: 24, docs: undefined, baselineDocs: undefined });
  const { confirmed, baseline } = found;
  expect(mitigationsOf(found)).toEqual(["ground,repair", "constrain,split,repair", "constrain,calculate,repair"]);
  expect(confirmed.endToEnd.passed).toBe(72);
  expect(confirmed.endToEnd.total).toBe(72);
  expect(found.reached).toBe(true);
  expect(baseline.endToEnd.passed).toBe(0);
  expect(baseline.endToEnd.total).toBe(16);
  expect(found.search.calls).toBeLessThan(250);

  const text = "At 2.5 each: drill, bread, glue.";
  expect(await apply({ chain: orders(), model: clerk(weak), setup: found.setup, text })).toMatchObject({
    answer: { due: 7.5 },
    warnings: [],
  });
});

test("gives a step only repair where that is enough, and does not call the target reached on too few documents", async () => {
  const found = await search([clerk()]);
  expect(mitigationsOf(found)).toEqual(["repair", "repair", "repair"]);
  expect(found.search.calls).toBe(18);
  expect(found.confirmed.endToEnd.passed).toBe(8);
  expect(found.reached).toBe(false);
});

test("takes a dearer model, or other instructions, only at the step that needs it", async () => {
  const small = clerk(
    ({ tag, messages }) => tag.step === "sort" || messages[0].content.includes("Copy the price"),
    "s",
  );
  const found = await search([small, clerk(() => false, "l")], { instructions: ["price=Find the price."] });
  expect(found.steps.map(({ model }) => model)).toEqual(["s", "l", "s"]);
  expect(found.confirmed.endToEnd.passed).toBe(8);
});

test.each([
  [false, "repair"],
  [true, "example,repair"],
])(
  "with countSlips %s, a harmless slip leaves the first step to %s, and never outweighs a loss",
  async (countSlips, winner) => {
    const cases = oneTo(30).map((n) => ({ text: `${n}`, truth: n }));
    const chain = defineChain({ name: "slips", cases })
      .step({
        ...{ name: "read", input: (text) => text, instructions: "Copy it." },
        ...{ schema: z.object({ n: z.number(), note: z.string() }), expect: (_text, n) => ({ n, note: "ok" }) },
      })
      .step({
        ...{ name: "keep", input: (_text, { read }) => read.n, instructions: "Copy it." },
        ...{ schema: z.object({ n: z.number() }), compute: (n) => ({ n }) },
      });
    // Bare, it always slips. Constrained, it never does, but loses a document. With examples it slips once.
    async function chat({ messages, format }) {
      const n = Number(messages.at(-1).content);
      first ??= n;
      const isTidy = format || (messages.length > 2 && n !== first);
      return { text: JSON.stringify({ n: format && n === first ? -1 : n, note: isTidy ? "ok" : "hm" }) };
    }
    let first: number;
    const found = await search([{ name: "slips", chat }], { chain, countSlips, without: ["retry", "vote", "verify"] });
    expect(mitigationsOf(found)).toEqual([winner, "code"]);
  },
);

test("leaves out what --without names", async () => {
  const model = clerk(weak);
  const found = await search([model], { without: ["ground"], tune: 2 });
  expect(model.requests.filter(({ format }) => format?.properties.price?.enum)).toEqual([]);
  expect(found.confirmed.steps.map(({ blamed }) => blamed)).toEqual([8, 0, 0]);
});

test("runs the rest of a chain to judge a step that has no label", async () => {
  const cases = oneTo(16).map((n) => ({ text: `${n}`, truth: n }));
  const step = { instructions: "Copy it.", schema: z.object({ n: z.number() }) };
  const chain = defineChain({ name: "relay", cases, expect: (n) => ({ n }) })
    .step({ ...step, name: "first", input: (text) => text })
    .step({ ...step, name: "second", input: (_text, { first }) => `${first.n}` });
  async function chat({ tag, messages, format }) {
    const isRight = tag.step === "second" || format;
    return { text: JSON.stringify({ n: isRight ? Number(messages.at(-1).content) : -1 }) };
  }
  const found = await search([{ name: "relay", chat }], { chain });
  expect(mitigationsOf(found)).toEqual(["constrain,repair", "repair"]);
  expect(found.confirmed.endToEnd.rate).toBe(1);
});

test("does not confirm pure noise as a gain", async () => {
  notQuick();
  const verdicts = [];
  for (const seed of oneTo(12)) {
    const noisy = clerk(
      (request) => request.tag.step === "price" && randomFor(seed, JSON.stringify(request)).next() < 0.4,
    );
    // These would see that a price is wrong and ask again, which is a true gain.
    const without = ["vote", "verify", "copy", "ground"];
    const { setup, reached } = await search([noisy], {
      seed,
      without,
      tune: 5,
      docs: 20,
      baselineDocs: 20,
      target: 0.6,
    });
    const [baseline, confirmed] = await Promise.all(
      ["baseline", "confirmed"].map((name) => readLog(logsBeside(setup, name)[0])),
    );
    verdicts.push(reached || compare(baseline, confirmed).pairs[0].verdict === "better");
  }
  // Each of the two claims may be false one time in forty.
  expect(verdicts.filter(Boolean).length).toBeLessThanOrEqual(1);
});

describe("no document that taught or tuned a set-up is graded under it", () => {
  const needsExamples = ({ tag, messages }) => tag.step === "price" && messages.length === 2;
  const cases = oneTo(30).map((n) => ({
    text: `At ${n % 24}.5 each: apple, drill.`,
    truth: { price: (n % 24) + 0.5 },
  }));
  const listed = orders({ generate: undefined, cases });
  const without = ["repair", "near"];

  test.each([
    ["generated", orders()],
    ["listed, with repeats", listed],
  ])("%s", async (_name, chain) => {
    const model = clerk(needsExamples);
    const { setup, search: cost, steps } = await search([model], { chain, without });
    const seen = JSON.stringify(model.requests.slice(0, cost.calls));
    const graded = textsIn(logsBeside(setup, "confirmed")[0]);
    expect(steps[0].mitigation).toBe("example");
    expect(new Set(graded).size).toBe(8);
    expect(graded.filter((text) => seen.includes(text))).toEqual([]);
  });

  test("nor in a later run", async () => {
    const model = clerk(needsExamples);
    const { setup, search: cost } = await search([model], { chain: listed, without });
    const seen = JSON.stringify(model.requests.slice(0, cost.calls));
    const out = project().path("later.jsonl");
    expect(summarize(await run({ chain: listed, model, setup, out })).endToEnd.total).toBeGreaterThan(8);
    expect(textsIn(out).filter((text) => seen.includes(text))).toEqual([]);
  });

  test("and a second search of a list confirms on rows that the first never used, until none is left", async () => {
    const again = { chain: listed, out: project().path("mix.yaml"), weights: "v1" };
    await search([clerk(needsExamples)], again);
    await search([clerk()], again);
    const graded = logsBeside(again.out, "confirmed").flatMap(textsIn);
    expect(graded).toHaveLength(14);
    expect(new Set(graded).size).toBe(14);
    expect((await search([clerk()], again)).confirmed.endToEnd.total).toBe(6);
    await expect(search([clerk(weak)], again)).rejects.toThrow(/none is fresh/);

    const unasked = clerk();
    await expect(search([unasked], { ...again, countSlips: true })).rejects.toThrow(/none is fresh/);
    expect(unasked.requests).toEqual([]);
  });
});

test("a search that is cut short resumes without repeating a call", async () => {
  const whole = clerk(weak);
  const expected = await search([whole]);

  const [out, stop] = [project().path("mix.yaml"), new AbortController()];
  const cut = clerk((request) => {
    if (cut.requests.length === 20) stop.abort();
    return weak(request);
  });
  await expect(search([cut], { out, signal: stop.signal })).rejects.toThrow(/did not finish/);
  const rest = clerk(weak);
  const found = await search([rest], { out });
  expect(found.steps).toEqual(expected.steps);
  expect(found.search).toEqual(expected.search);
  // The call that was under way may or may not have been kept.
  expect([whole.requests.slice(20), whole.requests.slice(21)]).toContainEqual(rest.requests);
});

test("the search uses its concurrency, and picks the same mix", async () => {
  const model = clerk(weak);
  let [open, most] = [0, 0];
  const out = project().path("mix.yaml");
  const chat = async (request) => {
    if (logsBeside(out, "confirmed").length === 0) most = Math.max(most, open + 1);
    open++;
    await new Promise(setImmediate);
    open--;
    return model.chat(request);
  };
  const together = await search([{ ...model, chat }], { concurrency: 4, out });
  expect(most).toBe(4);
  expect(together.steps).toEqual((await search([clerk(weak)])).steps);
});
