import type { AgentOptions, Listener, MeasuredReply, OriginalRequest, Prompt, ToolSpec } from "../models/model.js";
import { type JsonSchema, jsonSchemaOf, objectOf, placedAt, shapeOf } from "../step/json-schema.js";
import type { EarlierAnswers, Step } from "../step/step.js";
import type { Tool } from "../step/tool.js";
import type { Lease } from "./permission-gate.js";
import type { Brief, Draft } from "./prompt.js";
import { type Reading, readReply, withStrayForbiddenCalls } from "./read/reading.js";

export type ToolsMode = "text" | "native";

/** What a program asks the answerer for: the answer to a step, or to two fused ones, on one document. */
export interface Task {
  steps: readonly [Step, ...Step[]];
  brief: Brief;
  document: string;
  earlier: EarlierAnswers;
  /** The first step's input. */
  input: unknown;
  data: string;
  /** Present where the program wrote the request itself. Otherwise the brief and the data make the prompt. */
  own?: OwnRequest;
  /** `prepare` turns the reply's JSON into what the step's schema takes, where a mitigation has asked for another form. */
  read(reply: MeasuredReply, prepare?: (value: unknown) => unknown): Reading;
  /** The inverse of `prepare`: it turns a step's answer into the form that this task asks the model for. */
  inForm?(written: unknown): unknown;
  /** A sampler's change to the prompt, such as further turns. */
  adjust?(draft: Draft): Draft;
  /** Under `split`: which piece of which task this is. */
  piece?: { index: number; of: Task };
}

/** A request as a program wrote it. */
export interface OwnRequest {
  /** Identifies it among the requests for one document. */
  key: string;
  prompt: Prompt;
  /** What its prompt asks for. If a mitigation gives the task another brief, the model is told the difference. */
  brief: Brief;
  model: string | undefined;
  options: AgentOptions;
  seed: number | undefined;
  original?: OriginalRequest;
  /** Takes the reply piece by piece, where nothing has to check it first. */
  listener?: Listener;
}

/** Makes the task of a step, or of two fused ones, for any document. */
export interface TaskMaker extends Pick<Task, "steps" | "brief"> {
  /** `input` is what the first step's own `input()` made of the document and the answers. */
  taskFor(document: string, answers: EarlierAnswers, input: unknown): Task;
}

export function leaseOf(step: Step, chain: readonly Step[]): Lease {
  return { step: step.name, tools: step.tools, known: chain.flatMap(({ tools }) => tools) };
}

export function singleStep(step: Step, chain: readonly Step[], mode: ToolsMode): TaskMaker {
  const brief = briefOf(step, mode);
  const lease = leaseOf(step, chain);
  return {
    steps: [step],
    brief,
    taskFor(document, earlier, input) {
      const read: Task["read"] = (reply, prepare) => {
        const reader = prepare ? { ...step, parse: (value: unknown) => step.parse(prepare(value)) } : step;
        return withStrayForbiddenCalls(readReply(reply, reader, input, lease, brief.tools !== undefined), reply, lease);
      };
      return { steps: [step], brief, document, earlier, input, data: step.data(input), read };
    },
  };
}

export function briefOf(step: Step, mode: ToolsMode): Brief {
  if (step.tools.length === 0) return { duty: step.instructions, shape: step.shape, schema: step.jsonSchema };
  const tools = step.tools.map(specOf);
  const calls = tools.map(
    ({ name, parameters }): JsonSchema => objectOf({ name: { const: name }, arguments: parameters }),
  );
  const [only] = calls.length === 1 ? calls : [];
  const call = only ?? { anyOf: calls.map((branch, index) => placedAt(`/anyOf/${index}`, branch)) };
  const schema = objectOf({ tool_calls: { type: "array", items: placedAt("/items", call) } });
  if (mode === "native") return { duty: step.instructions, schema, tools };
  // With one tool its call is spelled out. With more, spelling out any of them would favour it.
  const list = tools.map(
    ({ name, description, parameters }) => `Tool ${name}${only ? "" : ` ${shapeOf(parameters)}`}: ${description}`,
  );
  return {
    duty: [...list, step.instructions].join("\n"),
    shape: `{"tool_calls":[${only ? shapeOf(only) : '{"name":"<tool>","arguments":<its arguments>}'}]}`,
    schema,
  };
}

export function specOf({ name, description, parameters }: Tool): ToolSpec & { parameters: JsonSchema } {
  return { name, description, parameters: jsonSchemaOf(parameters) };
}
