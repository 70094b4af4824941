import type { AgentStep, Answers } from "../chain/agent-step.js";
import { type JsonSchema, jsonSchemaOf, objectOf, placedAt, shapeOf } from "../chain/json-schema.js";
import type { Tool } from "../chain/tool.js";
import type { MeasuredReply, ToolSpec } from "../models/model.js";
import type { Lease } from "./permission-gate.js";
import { type Reading, readReply, withStrayTries } from "./reading.js";

export type ToolsMode = "text" | "native";

/** The part of a prompt that is the same for every document. */
export interface Brief {
  /** What to do, without how to reply. A verifier is shown this too. */
  duty: string;
  /** The answer's shape. Absent where the answer is a native call. */
  shape?: string;
  schema: JsonSchema;
  tools?: ToolSpec[];
}

/** What one call is asked to do: a step, or two fused ones, on one document. */
export interface Task {
  steps: readonly [AgentStep, ...AgentStep[]];
  brief: Brief;
  document: string;
  /** The first step's input. */
  input: unknown;
  data: string;
  read(reply: MeasuredReply): Reading;
}

/** Makes the task of a step, or of two fused ones, for any document. */
export interface TaskMaker extends Pick<Task, "steps" | "brief"> {
  taskFor(document: string, answers: Answers): Task;
}

export function leaseOf(step: AgentStep, chain: readonly AgentStep[]): Lease {
  return { step: step.name, tools: step.tools, known: chain.flatMap(({ tools }) => tools) };
}

export function singleStep(step: AgentStep, chain: readonly AgentStep[], mode: ToolsMode): TaskMaker {
  const brief = briefOf(step, mode);
  const lease = leaseOf(step, chain);
  return {
    steps: [step],
    brief,
    taskFor(document, answers) {
      const input = step.input(document, answers);
      const read = (reply: MeasuredReply): Reading =>
        withStrayTries(readReply(reply, step, input, lease, brief.tools !== undefined), reply, lease);
      return { steps: [step], brief, document, input, data: step.data(input), read };
    },
  };
}

export function briefOf(step: AgentStep, mode: ToolsMode): Brief {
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

function specOf({ name, description, parameters }: Tool): ToolSpec & { parameters: JsonSchema } {
  return { name, description, parameters: jsonSchemaOf(parameters) };
}
