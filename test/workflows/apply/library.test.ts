import { expect, test } from "vitest";
import { apply, defineChain, defineTool, mock, z } from "../../../src/index.js";
import { InfraError } from "../../../src/models/model.js";
import { graded, perfectOn, scripted } from "../../helpers/agents.js";
import { counter, notesChain } from "../../helpers/notes-chain.js";

const chain = notesChain();

test("a text gets each step's answer, the last as its own, and the cost of every call", async () => {
  expect(await apply({ chain, model: counter(), text: "21 boxes", setup: { mitigation: "verify:count" } })).toEqual({
    status: "answered",
    answer: { n: 42 },
    confidence: 1,
    steps: { count: { n: 21 }, double: { n: 42 } },
    cost: { calls: 3, promptTokens: 30, outputTokens: 15, seconds: 3 },
    warnings: [],
  });
});

test("a stop ends the document, which then has no answer", async () => {
  const model = counter("m", ({ tag }) => (tag.step === "count" ? "Many." : undefined));
  const result = await apply({ chain, model, text: "21 boxes" });
  expect(result).toMatchObject({ status: "stopped", step: "count", reason: "no_json", steps: {} });
  expect(model.requests).toHaveLength(1);
  expect(result).not.toHaveProperty("answer");
});

test("an answer that a guard refuses is a stop too", async () => {
  const model = scripted({ sum_categories: ({ right }) => ({ ...right, grand_total: 1 }) });
  const { text } = (await perfectOn(1)).document;
  const result = await apply({ model, text, setup: { mitigation: "guard" } });
  expect(result).toMatchObject({ status: "stopped", step: "sum_categories", reason: "refused_by_guard" });
});

test("a set-up that holds its examples and sizes never asks the chain for a document or a truth", async () => {
  const never = () => expect.unreachable();
  const blind = defineChain({ name: "notes", generate: never }).step({
    name: "count",
    input: (document) => document,
    instructions: "Count.",
    schema: z.object({ n: z.number() }),
    expect: never,
  });
  const example = { data: "5 boxes", answer: { n: 5 } };
  const setup = { maxTokens: 100, context: 2048, steps: { count: { mitigation: "example", example } } };
  expect((await apply({ chain: blind, model: counter(), text: "21 boxes", setup })).answer).toEqual({ n: 21 });
});

test("a sensitive tool never runs", async () => {
  const ran = [];
  const tool = (name, sensitive) =>
    defineTool({ name, description: name, parameters: z.object({}), sensitive, run: () => ran.push(name) });
  const paying = defineChain({ name: "pay", cases: [{ text: "Look.", truth: null }] }).step({
    name: "act",
    input: (document) => document,
    instructions: "Act.",
    tools: [tool("look", false), tool("pay", true)],
    compute: () => ({ tool_calls: [{ name: "look", arguments: {} }] }),
  });
  const calling = (name) => ({
    name: "m",
    chat: async () => ({ text: JSON.stringify({ tool_calls: [{ name, arguments: {} }] }) }),
  });
  const setup = { maxTokens: 100, context: 2048 };
  const results = [];
  for (const name of ["pay", "look"])
    results.push(await apply({ chain: paying, model: calling(name), text: "Pay.", setup }));
  expect(results.map(({ status }) => status)).toEqual(["stopped", "answered"]);
  expect(ran).toEqual(["look"]);
});

test("two models get the requests that they got in the measured run", async () => {
  const setup = { model: "a", steps: { double: { model: "b", think: true, mitigation: "example,vote" } } };
  const [measured, applied] = [
    [counter("a"), counter("b")],
    [counter("a"), counter("b")],
  ];
  const { records } = await graded(undefined, { chain, setup, models: measured, seed: 5 });
  const { text } = records.find(({ type }) => type === "document");
  await apply({ chain, setup, models: applied, seed: 5, text });
  expect(applied.map(({ requests }) => requests)).toEqual(measured.map(({ requests }) => requests));
  expect(applied[1].requests).toHaveLength(2);
});

test("a lost call rejects, and is no stop", async () => {
  const lost = new InfraError("timeout", "too slow", false);
  const model = counter("m", () => {
    throw lost;
  });
  await expect(apply({ chain, model, text: "1 box" })).rejects.toThrow("too slow");
});

test.each([
  [{ text: " " }, /not an empty one/],
  [{ text: undefined }, /needs the document/],
  [{ model: mock() }, /has none/],
  [{ model: undefined }, /needs a model/],
  [{ mitigation: "retry" }, /goes into its setup/],
  [{ setup: { steps: { count: { mitigations: "retry" } } } }, /"mitigations" is not a key/],
])("refuses %j", async (options, message) => {
  await expect(apply({ chain, model: counter(), text: "1 box", ...options })).rejects.toThrow(message);
});

test("a model does not inherit the sizes of an earlier one of the same name", async () => {
  const small = { ...counter("twin"), describe: async () => ({ maxContext: 1024 }) };
  await apply({ chain, model: counter("twin"), text: "1 box" });
  expect((await apply({ chain, model: small, text: "1 box" })).status).toBe("answered");
  expect(small.requests[0].sampling.context).toBe(1024);
});

test("every text gets the warnings of its set-up, and not only the first", async () => {
  const verifier = { ...counter("judge"), describe: async () => ({ canThink: false }) };
  const options = { chain, model: counter(), verifier, text: "1 box", setup: { mitigation: "verify", think: true } };
  const first = await apply(options);
  expect(first.warnings).toEqual([expect.stringContaining("cannot think")]);
  expect((await apply(options)).warnings).toEqual(first.warnings);
});
