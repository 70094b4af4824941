import { z } from "zod";
import type { Setup } from "../../answer/setup/setup.js";
import { copyOf } from "../../base/copy.js";
import type { Eventual } from "../../base/eventual.js";
import { asJson } from "../../base/json.js";
import { present } from "../../base/lists.js";
import { checkStepName } from "../../step/check-definition.js";
import { comparisonOf } from "../../step/comparison.js";
import { formOf } from "../../step/form.js";
import { isPlain, jsonSchemaOf, shapeOf } from "../../step/json-schema.js";
import { consult } from "../../step/labels/label.js";
import { readsAs } from "../../step/right-answer.js";
import type { Step } from "../../step/step.js";
import { type TimeLimit, withTimeLimit } from "../../step/time-limit.js";
import { ownCode, ownEventualCode } from "../../step/user-code.js";
import { type AgentCall, OTHER } from "./call-task.js";
import type { Agent, AgentStepDefinition } from "./define-agent.js";

/** An agent's step: the part that the answerer may see, and apart from it the way to the truth. */
export interface CallStep {
  visible: Step;
  schema?: z.ZodType;
  matches(call: AgentCall): boolean;
  expect?(call: AgentCall, truth: unknown): Eventual<unknown>;
}

/** The definition's steps, then those that the set-up knows by a pattern, and last the one for every other call. */
export function callStepsOf({ definition }: Agent, setup: Setup, timeLimit: TimeLimit): CallStep[] {
  const known = Object.entries(setup.steps ?? {}).flatMap(([name, { when }]) => (when ? name : []));
  const unlabelled = Object.fromEntries([...known, OTHER].map((name) => [name, { match: () => true }]));
  for (const name of known) checkStepName(name);
  const names = new Set([...Object.keys(definition.steps ?? {}), ...Object.keys(unlabelled)]);
  const all = { ...unlabelled, ...definition.steps };
  return [...names].map((name) => buildCallStep(name, present(all[name], "step"), timeLimit));
}

function buildCallStep(name: string, step: AgentStepDefinition<unknown>, timeLimit: TimeLimit): CallStep {
  const { match, schema, expect } = step;
  const where = (part: string): string => `${part}() of step ${name}`;
  const read = schema ?? z.unknown();
  const jsonSchema = jsonSchemaOf(read);
  const comparison = comparisonOf(where("compare"), step.compare, formOf(jsonSchema, jsonSchemaOf(read, "output")));
  const expected = expect && withTimeLimit(where("expect"), ownEventualCode(where("expect"), expect), timeLimit);
  return {
    schema,
    matches: (call) =>
      typeof match === "function" ? Boolean(ownCode(where("match"), match)(copyOf(call))) : holds(call, match),
    expect: expected && ((call, truth) => consult(truth, (labels) => expected(copyOf(call), labels))),
    visible: {
      name,
      jsonSchema,
      instructions: "",
      tools: [],
      input: () => undefined,
      data: () => "",
      isFreeText: schema === undefined,
      hasToolsPerRequest: true,
      shape: isPlain(jsonSchema) ? shapeOf(jsonSchema).replace(/"?<|>"?/g, "") : shapeOf(jsonSchema),
      parse: ownCode(where("schema.parse"), (value) => read.safeParse(value)),
      write: (answer) => (readsAs(read, asJson(answer), answer) ? asJson(answer) : undefined),
      ...comparison,
      compare: withTimeLimit(where("compare"), comparison.compare, timeLimit),
    },
  };
}

export const spaced = (text: string): string => text.replace(/\s+/g, " ").trim();

/** Ignores white space, so that text which is copied from a report matches however the prompt is wrapped or indented. */
function holds({ messages }: AgentCall, match: string | RegExp): boolean {
  return messages.some(({ content }) =>
    typeof match === "string" ? spaced(content).includes(spaced(match)) : content.search(match) >= 0,
  );
}
