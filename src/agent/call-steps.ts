import { z } from "zod";
import { copyOf } from "../base/copy.js";
import type { Eventual } from "../base/eventual.js";
import { asJson } from "../base/json.js";
import type { AgentStep } from "../chain/agent-step.js";
import { ownCode, ownEventualCode } from "../chain/chain-error.js";
import { comparisonOf } from "../chain/comparison.js";
import { formOf } from "../chain/form.js";
import { jsonSchemaOf, shapeOf } from "../chain/json-schema.js";
import { consult } from "../chain/labels/label.js";
import { type Patience, withPatience } from "../chain/patience.js";
import { readsAs } from "../chain/right-answer.js";
import { isPlain } from "../endpoint/call-task.js";
import type { Prompt } from "../models/model.js";
import { type Agent, type AgentCall, type AgentStepDefinition, OTHER } from "./define-agent.js";

/** A step of an agent as the harness holds it: what answering may know, and apart from it the way to the truth. */
export interface CallStep {
  agent: AgentStep;
  schema?: z.ZodType;
  matches(call: AgentCall): boolean;
  expect?(call: AgentCall, truth: unknown): Eventual<unknown>;
}

/** The declared steps, and last the one that takes every other call. */
export function callStepsOf({ definition }: Agent, patience: Patience): CallStep[] {
  const all = { ...definition.steps, [OTHER]: { match: () => true } };
  return Object.entries(all).map(([name, step]) => buildCallStep(name, step, patience));
}

function buildCallStep(name: string, step: AgentStepDefinition<unknown>, patience: Patience): CallStep {
  const { match, schema, expect } = step;
  const where = (part: string): string => `${part}() of step ${name}`;
  const read = schema ?? z.unknown();
  const jsonSchema = jsonSchemaOf(read);
  const comparison = comparisonOf(where("compare"), step.compare, formOf(jsonSchema, jsonSchemaOf(read, "output")));
  const expected = expect && withPatience(where("expect"), ownEventualCode(where("expect"), expect), patience);
  return {
    schema,
    matches: (call) =>
      typeof match === "function" ? Boolean(ownCode(where("match"), match)(copyOf(call))) : holds(call, match),
    expect: expected && ((call, truth) => consult(truth, (labels) => expected(copyOf(call), labels))),
    agent: {
      ...{ name, jsonSchema, instructions: "", tools: [], input: () => undefined, data: () => "" },
      ofAgent: { hasSchema: schema !== undefined },
      shape: isPlain(jsonSchema) ? shapeOf(jsonSchema).replace(/"?<|>"?/g, "") : shapeOf(jsonSchema),
      parse: ownCode(where("schema.parse"), (value) => read.safeParse(value)),
      write: (answer) => (readsAs(read, asJson(answer), answer) ? asJson(answer) : undefined),
      ...comparison,
      compare: withPatience(where("compare"), comparison.compare, patience),
    },
  };
}

export const spaced = (text: string): string => text.replace(/\s+/g, " ").trim();

/** A report gives an opening with plain spaces, so text matches however the prompt is wrapped or indented. */
function holds({ messages }: AgentCall, match: string | RegExp): boolean {
  return messages.some(({ content }) =>
    typeof match === "string" ? spaced(content).includes(spaced(match)) : content.search(match) >= 0,
  );
}

export function agentCallOf({ messages, tools = [] }: Prompt): AgentCall {
  return {
    messages: messages.map((message) => (message.resultOf ? { ...message, role: "tool" } : message)),
    tools,
    last: messages.at(-1)?.content ?? "",
  };
}
