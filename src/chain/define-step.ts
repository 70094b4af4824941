import type { z } from "zod";
import { SetupError } from "../base/errors.js";
import { pathText } from "../base/json.js";
import { listed } from "../base/words.js";
import type { AgentStep, Answers, Problem } from "./agent-step.js";
import { ChainError, ownCode } from "./chain-error.js";
import { type CompareRules, compareValues } from "./compare.js";
import { type Difference, inFull } from "./difference.js";
import { jsonSchemaOf, shapeOf } from "./json-schema.js";
import { type CallOf, type ResultOf, type Tool, toolEnvelope } from "./tool.js";

type AnswerOf<Schema extends z.ZodType, Tools extends readonly Tool[]> = Tools extends readonly []
  ? z.output<Schema>
  : { tool_calls: CallOf<Tools[number]>[] };

/** What later steps find under a step's name. */
export type OutputOf<Schema extends z.ZodType, Tools extends readonly Tool[]> = Tools extends readonly []
  ? z.output<Schema>
  : { tool_calls: ResultOf<Tools[number]>[] };

export interface StepDefinition<
  Name extends string,
  Earlier,
  Truth,
  Input,
  Schema extends z.ZodType,
  Tools extends readonly Tool[],
> {
  name: Name;
  /** All that the agent may know at this step. `answers` holds its own earlier answers, wrong ones too. */
  input: (document: string, answers: Earlier) => Input;
  /** The fixed part of the prompt. chaingrade adds the answer's shape. */
  instructions: string;
  /** This document's part of the prompt. By default the input itself: text as it is, anything else as JSON. */
  data?: (input: Input) => string;
  /** The answer's schema, a JSON object. A tool step has `tools` in its place. */
  schema?: Schema;
  /** Replaces the shape that the prompt derives from the schema. Use placeholders, never values. */
  shape?: string;
  /** Makes this a tool step. These are the only tools that it may call. */
  tools?: Tools;
  /** The right answer, where it follows from the input. Give this or `expect`. */
  compute?: (input: Input) => NoInfer<AnswerOf<Schema, Tools>>;
  /** The right answer, where it takes reading or judgement. Give this or `compute`. */
  expect?: (input: Input, truth: Truth) => NoInfer<AnswerOf<Schema, Tools>>;
  /** Names what makes an answer unusable, such as an unknown id: a format error, or at a tool step a tool error. */
  validate?: (answer: AnswerOf<Schema, Tools>, input: Input) => string | Problem | undefined;
  /** Names a broken invariant. Runs only under the `guard` mitigation. */
  guard?: (answer: AnswerOf<Schema, Tools>, input: Input) => string | undefined;
  /** Rules for the default comparison, or a function, which gets what `compute` or `expect` returned. */
  compare?: CompareRules | ((given: AnswerOf<Schema, Tools>, expected: AnswerOf<Schema, Tools>) => Difference[]);
  /** Lets `fuse` join this step to the one before: the data for both, without that step's answer. */
  fuse?: (document: string, answers: Earlier) => string;
}

/** Gives a step its types where it stands apart from a chain. Inside `.step()` it is not needed. */
export function defineStep<
  const Name extends string,
  Input,
  Earlier = unknown,
  Truth = unknown,
  Schema extends z.ZodType = typeof toolEnvelope,
  const Tools extends readonly Tool[] = [],
>(
  step: StepDefinition<Name, Earlier, Truth, Input, Schema, Tools>,
): StepDefinition<Name, Earlier, Truth, Input, Schema, Tools> {
  return step;
}

/** A step's conditional truth. */
export interface Expected {
  /** The answer as a perfect agent gives it. */
  answer: unknown;
  /** What to compare against. It may hold hints for the step's own comparison, which no agent sees. */
  reference: unknown;
}

/** A step as the harness holds it: the agent's part, and apart from it the way to the truth. */
export interface Step {
  readonly agent: AgentStep;
  expect(input: unknown, truth: unknown): Expected;
}

/** A definition without its types. They were checked where it was written. */
export type LooseStep = StepDefinition<string, Answers, unknown, unknown, z.ZodType, readonly []>;

export function buildStep(step: LooseStep): Step {
  checkDefinition(step);
  const { name, compute, validate, guard, fuse, compare = {} } = step;
  const own = <Args extends unknown[], Result>(part: string, code: (...args: Args) => Result) =>
    ownCode(`${part}() of step ${name}`, code);
  const data = step.data && own("data", step.data);
  const schema = step.schema ?? toolEnvelope;
  const jsonSchema = jsonSchemaOf(schema);
  if (jsonSchema.type !== undefined && jsonSchema.type !== "object") {
    throw new SetupError(
      `Step ${name} must answer with a JSON object. Wrap its schema, as in z.object({ answer: … }).`,
    );
  }
  const parse = own("schema.parse", (value: unknown) => schema.safeParse(value));
  const source = compute ? "compute" : "expect";
  const rightAnswer = own(source, (input: unknown, truth: unknown) =>
    compute ? compute(input) : step.expect?.(input, truth),
  );
  const onSchema = (value: unknown): unknown => {
    const { success, data: answer, error } = parse(value);
    if (success) return answer;
    const faults = error.issues.map((issue) => `${pathText(issue.path) || "the answer"}: ${issue.message}`);
    throw new ChainError(`${source}() of step ${name} returned what the step's schema refuses (${faults.join("; ")}).`);
  };

  const agent: AgentStep = {
    name,
    instructions: step.instructions,
    shape: step.shape ?? shapeOf(jsonSchema),
    jsonSchema,
    tools: step.tools ?? [],
    input: own("input", step.input),
    data: own("data", (input: unknown) => asText(data ? data(input) : input)),
    parse,
    compare: own("compare", (given: unknown, expected: unknown) =>
      (typeof compare === "function" ? compare(given, expected) : compareValues(given, expected, compare)).map(inFull),
    ),
    ...(compute && { compute: (input: unknown) => onSchema(rightAnswer(input, undefined)) }),
    ...(validate && {
      validate: (answer: unknown, input: unknown) => asProblem(own("validate", validate)(answer, input)),
    }),
    ...(guard && { guard: own("guard", guard) }),
    ...(fuse && { fuse: own("fuse", fuse) }),
  };
  return {
    agent,
    expect(input, truth) {
      const returned = rightAnswer(input, truth);
      const answer = onSchema(returned);
      return { answer, reference: typeof compare === "function" ? returned : answer };
    },
  };
}

function asText(data: unknown): string {
  if (data === undefined) throw new Error("there is nothing to show the model: input() or data() returned undefined");
  return typeof data === "string" ? data : JSON.stringify(data);
}

function asProblem(found: string | Problem | undefined): Problem | undefined {
  if (!found) return undefined;
  return typeof found === "string" ? { reason: "invalid", message: found } : found;
}

const STEP_KEYS = "name input instructions data schema shape tools compute expect validate guard compare fuse";
const RULE_KEYS = "ordered exactText money ignore";
const TOOL_KEYS = "name description parameters run sensitive trap";

/** A chain is loaded without a type check, and a misspelt key would silently change what is measured. */
export function refuseUnknownKeys(what: string, definition: object, keys: string): void {
  const known = keys.split(" ");
  const unknown = Object.keys(definition).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new SetupError(`${what} has an unknown key "${unknown}". The keys are ${listed(known)}.`);
  }
}

function checkDefinition(step: LooseStep): void {
  const { name, schema, tools = [] } = step;
  // Names are used in flags, such as `--mitigation vote:a+b`, and as keys of `answers`.
  if (typeof name !== "string" || !/^[A-Za-z][\w-]*$/.test(name) || name in Object.prototype) {
    throw new SetupError(`"${name}" cannot name a step. Start with a letter, then use letters, digits, _ and -.`);
  }
  const needs = (met: boolean, what: string): void => {
    if (!met) throw new SetupError(`Step ${name} needs ${what}.`);
  };
  refuseUnknownKeys(`Step ${name}`, step, STEP_KEYS);
  if (typeof step.compare === "object") refuseUnknownKeys(`The compare of step ${name}`, step.compare, RULE_KEYS);
  for (const tool of tools as readonly Tool[]) refuseUnknownKeys(`Tool ${tool.name}`, tool, TOOL_KEYS);
  needs(typeof step.input === "function", "input(document, answers), which picks what the agent may know");
  needs(typeof step.instructions === "string", "instructions, as fixed text");
  needs(!step.compute !== !step.expect, "exactly one of compute(input) and expect(input, truth)");
  needs(!schema !== (tools.length === 0), "exactly one of schema and tools");
  needs(!schema || "_zod" in schema, 'a zod 4 schema: import { z } from "chaingrade"');
}
