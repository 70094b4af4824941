import { expect, test } from "vitest";
import { compare, mock, run } from "../../src/index.js";
import { graded } from "../helpers/agents.js";
import { project } from "../helpers/cli.js";
import { textOf } from "../helpers/mitigations.js";
import { counter, notesChain } from "../helpers/notes-chain.js";

const chain = notesChain();
const TWO = `
model: small
temperature: 0.5
steps:
  double: { model: large, temperature: 0, think: true, mitigation: "constrain,verify", instructions: "Twice n." }
`;
const two = (options = {}) => {
  const [small, large] = [counter("small", undefined, "s1"), counter("large", undefined, "l1")];
  const setup = project().write("setup.yaml", options.text ?? TWO);
  const { text: _, ...rest } = options;
  return { small, large, done: graded(undefined, { chain, setup, models: [small, large], ...rest }) };
};
const seen = ({ requests }) =>
  requests.map(({ tag, sampling, format }) => [tag.step, tag.role, sampling.temperature, sampling.think, !!format]);

test("each step has its own model, mitigations, sampling, thinking and instructions", async () => {
  const { small, large, done } = two();
  const { summary } = await done;
  expect(seen(small)).toEqual([["count", "worker", 0.5, false, false]]);
  expect(seen(large)).toEqual([
    ["double", "worker", 0, true, true],
    ["double", "verifier", 0, true, true],
  ]);
  expect(large.requests.map((request) => /Twice n\.|Double n\./.exec(textOf(request))[0])).toEqual([
    "Twice n.",
    "Twice n.",
  ]);
  expect(summary.endToEnd.passed).toBe(1);
  expect(summary.steps.map(({ model }) => model)).toEqual(["small", "large"]);
});

test("a set-up that flags could say is an ordinary run", async () => {
  const byFlags = await graded(counter(), { chain, mitigation: "retry:double", temperature: 0.5 });
  const setup = { temperature: 0.5, steps: { double: { mitigation: "retry" } } };
  const bySetup = await graded(counter(), { chain, setup });
  expect(bySetup.records[0]).toMatchObject({ identity: byFlags.records[0].identity });
  expect(bySetup.records[0].identity.steps).toBeUndefined();
});

test("its log resumes without a call, refuses another set-up, and pairs with an ordinary run", async () => {
  const { out, log } = await two({ docs: 3 }).done;
  const again = two({ docs: 4, out });
  await again.done;
  expect(again.small.requests.map(({ tag }) => tag.document)).toEqual([4]);
  await expect(two({ out, text: TWO.replace("Twice", "Two times") }).done).rejects.toThrow(/double/);
  const plain = await graded(counter(), { chain, docs: 3 });
  expect(compare(plain.log, log).runs).toHaveLength(2);
});

test("a change at one step leaves the cached calls of the others", async () => {
  const cache = project().dir;
  const callsUnder = async (double) => {
    const model = counter("m", undefined, "d1");
    await run({ chain, model, cache, docs: 2, setup: { steps: { double } } });
    return [...new Set(model.requests.map(({ tag }) => tag.step))];
  };
  expect(await callsUnder({})).toEqual(["count", "double"]);
  expect(await callsUnder({ think: true, mitigation: "example", instructions: "Double n. ".repeat(2000) })).toEqual([
    "double",
  ]);
});

test("a step's own mitigation replaces that at the top", async () => {
  const setup = { mitigation: "retry,constrain", steps: { double: { mitigation: "none" } } };
  expect((await graded(counter(), { chain, setup })).summary.run.mitigation).toBe("constrain:count,retry:count");
});

test.each([
  ["temperature: 0.5", { temperature: 0.7 }, /`temperature: 0.7` contradicts .*setup.yaml/],
  ["mitigation: retry", { mitigation: "verify" }, /`mitigation: "verify"` contradicts/],
  ["steps: { triple: { mitigation: retry } }", {}, /no step "triple". The steps are count and double/],
  ["steps: { count: { mitigation: pray } }", {}, /step count: "pray" is not a mitigation/],
  ["steps: { count: { mitigation: guard } }", {}, /guard cannot apply to count/],
  ['steps: { count: { mitigation: "retry:double" } }', {}, /names no step/],
  ["steps: { count: { mitigation: vote, temperature: 0 } }", {}, /step count: At temperature 0/],
  ["steps: { count: { temperature: 9 } }", {}, /step count.*from 0 to 2/],
  ["steps: { count: { votes: 5 } }", {}, /count: votes would have no effect.* vote\./],
  ["steps: { count: { attempts: 3 } }", {}, /count: attempts would have no effect.* retry, guard or verify/],
  ["steps: { count: { verifier-model: large } }", {}, /count: verifier-model would have no effect.* verify/],
  ["steps: { count: { example: { data: a, answer: '{}' } } }", {}, /count: example would have no effect/],
  ["steps: { count: retry }", {}, /step count must have keys/],
  ["steps: [count]", {}, /each step's name with its keys/],
  ["host: http://box", {}, /"host" is not a key/],
  ["seed: 7", {}, /"seed" is not a key/],
  ["format: 2", {}, /format/],
  ["model: [", {}, /setup.yaml/],
])("refuses the set-up %j with %j", async (text, flags, message) => {
  const setup = project().write("setup.yaml", text);
  await expect(run({ chain, model: mock(), setup, ...flags })).rejects.toThrow(message);
});

test("a flag that says what the set-up says, in other words, is no contradiction", async () => {
  const setup = project().write("setup.yaml", "mitigation: [retry, constrain]");
  const { summary } = await graded(counter(), { chain, setup, mitigation: "constrain, retry" });
  expect(summary.run.mitigation).toBe("constrain,retry");
});

test.each([
  [{ mitigation: "code", instructions: "Add." }, {}, "instructions"],
  [{ model: "large" }, { mitigation: "code" }, "model"],
  [{ mitigation: "code,vote" }, {}, "vote"],
])("refuses %j with %j at a step that code does", async (keys, flags, key) => {
  const done = run({ model: mock(), docs: 1, setup: { steps: { sum_categories: keys } }, ...flags });
  await expect(done).rejects.toThrow(`sum_categories: ${key} would have no effect, because code does this step`);
});

test("a key at the top is for the steps that can use it", async () => {
  const setup = { mitigation: "code,vote", votes: 5, instructions: "Read." };
  expect((await graded(mock(), { setup })).step("sum_categories").byCode).toBe(true);
});
