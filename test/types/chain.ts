// Compiled against the built package by own-chain.test.ts. An expected error that does not occur fails it.
import { defineAgent, defineChain, defineTool, z } from "chaingrade";
import type { Step } from "../../src/step/step.js";

const chain = defineChain({ name: "typed", generate: ({ id }) => ({ text: "", truth: { secret: id } }) });
const common = { instructions: "", schema: z.object({ n: z.number() }), compute: () => ({ n: 1 }) };
const first = chain.step({
  name: "first",
  instructions: "",
  schema: z.object({ n: z.number() }),
  input: (text) => text,
  expect: (_, truth) => ({ n: truth.secret }),
});
const lookUp = defineTool({
  name: "look_up",
  description: "",
  parameters: z.object({ key: z.string() }),
  run: async ({ key }) => ({ size: key.length }),
});

first
  .step({
    name: "tools",
    instructions: "",
    tools: [lookUp],
    input: (_, { first }) => first.n.toFixed(),
    compute: (key) => ({ tool_calls: [{ name: lookUp.name, arguments: { key } }] }),
  })
  .step({ ...common, name: "last", input: (_, { tools }) => tools.tool_calls[0]?.result.size.toFixed() });

// @ts-expect-error a document is only its text
chain.step({ ...common, name: "a", input: (document) => document.truth });
// @ts-expect-error input is not given the truth
chain.step({ ...common, name: "a", input: (_document: string, _answers: object, truth: object) => truth });
// @ts-expect-error nor is the prompt
chain.step({ ...common, name: "a", input: () => 1, data: (_input: number, truth: object) => String(truth) });
// @ts-expect-error a later step's answer is not there yet
first.step({ ...common, name: "a", input: (_, answers) => answers.later });
// @ts-expect-error the answer has no such field
first.step({ ...common, name: "a", input: (_, answers) => answers.first.m });
// @ts-expect-error the right answer must fit the schema
first.step({ ...common, name: "a", input: () => 1, compute: () => ({ n: "1" }) });
// @ts-expect-error the agent's side of a step has no way to the truth
export type Leak = Step["expect"];

// An async input is awaited, and a step may have no label.
defineChain<{ n: number }>({ name: "rows", expect: ({ n }) => ({ n }) })
  .step({
    name: "a",
    instructions: "",
    schema: common.schema,
    input: async (text) => [text],
    data: (found) => found.join(),
  })
  .step({ name: "b", instructions: "", schema: common.schema, input: (_, { a }) => a.n, expect: async (n) => ({ n }) });

defineAgent<{ intent: string }>({
  name: "typed",
  run: (text, { baseURL, signal }) => fetch(baseURL, { body: text, signal }),
  // @ts-expect-error the truth has no such label
  expect: (truth) => truth.refund,
  steps: { a: { match: ({ last }) => last.includes("a"), expect: (_call, { intent }) => intent } },
});
// @ts-expect-error run is not given the truth
defineAgent({ name: "typed", run: (_text, { truth }) => truth, expect: () => 1 });
