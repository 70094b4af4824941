// A request is its own schema: its tools and its format say, with no label, which replies are errors.

import { LRUCache } from "lru-cache";
import { z } from "zod";
import { isRecord, nestsDeeperThan, tryParseJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { oncePer } from "../../base/once-per.js";
import { clip, listed } from "../../base/words.js";
import type { NativeCall, Prompt, ToolSpec } from "../../models/model.js";
import type { JsonSchema } from "../../step/json-schema.js";
import { jsonSchemaOf } from "../../step/json-schema.js";
import type { Problem } from "../../step/step.js";
import { describeIssues } from "./describe-issues.js";
import { findAnswer, TOO_DEEP } from "./find-answer.js";
import type { VisibleError } from "./reading.js";
import { formatError, toolError } from "./reading.js";
import { writtenCalls } from "./written-calls.js";

const checkers = new LRUCache<string, z.ZodType>({ max: 256 });

/** A schema that cannot be understood takes every value, so that no reply is blamed for it. */
function checkerOf(schema: object): z.ZodType {
  const json = JSON.stringify(schema);
  let checker = checkers.get(json);
  if (checker) return checker;
  // In JSON Schema a `format` only describes, and programs take more spellings of a date or an address than zod does.
  const withoutFormats = JSON.parse(json, (key, value) =>
    key === "format" && typeof value === "string" ? undefined : value,
  );
  const defaultTarget = "definitions" in schema ? "draft-7" : "draft-2020-12";
  try {
    checker = z.fromJSONSchema(withoutFormats, { defaultTarget, registry: z.registry() });
  } catch {
    checker = z.unknown();
  }
  checkers.set(json, checker);
  return checker;
}

const inlined = oncePer((checker: z.ZodType) => jsonSchemaOf(checker));

/** A program's schema with its definitions written out in place, as a prompt or a grammar needs it. */
export function inlinedSchema(schema: object): JsonSchema {
  return inlined(checkerOf(schema));
}

/** What a JSON Schema finds wrong with a value. */
export function problemUnder(schema: object, value: unknown): Problem | undefined {
  const { error } = checkerOf(schema).safeParse(value);
  return error && describeIssues(error.issues, value);
}

/** The tools that the reply may call. */
export function allowedTools({ tools = [], toolChoice }: Prompt): ToolSpec[] {
  if (toolChoice === "none") return [];
  return typeof toolChoice === "object" ? tools.filter(({ name }) => name === toolChoice.name) : tools;
}

export const mustCall = ({ toolChoice }: Prompt): boolean => toolChoice !== undefined && toolChoice !== "none";

/** The one tool that the reply has to call, if there is no other choice. */
export function forcedTool(prompt: Prompt): ToolSpec | undefined {
  const [only, other] = mustCall(prompt) ? allowedTools(prompt) : [];
  return other ? undefined : only;
}

const offered = (prompt: Prompt): string =>
  listed(
    allowedTools(prompt).map(({ name }) => name),
    "or",
  );

function errorInCall({ name, arguments: given = {} }: NativeCall, prompt: Prompt): VisibleError | undefined {
  const tool = allowedTools(prompt).find((one) => one.name === name);
  if (!tool) {
    const advice = offered(prompt) ? `Call only ${offered(prompt)}.` : "Answer without a tool.";
    return prompt.tools?.some((one) => one.name === name)
      ? toolError("wrong_tool", `${name} may not be called now. ${advice}`)
      : toolError("unknown_tool", `There is no tool ${JSON.stringify(clip(name, 80))}. ${advice}`);
  }
  const message = isRecord(given) ? problemUnder(tool.parameters, given)?.message : "They must be one JSON object.";
  return message === undefined ? undefined : toolError("bad_arguments", `Bad arguments for ${name}. ${message}`);
}

export function errorInCalls(calls: readonly NativeCall[], prompt: Prompt): VisibleError | undefined {
  return calls.map((call) => errorInCall(call, prompt)).find(Boolean);
}

/** The error of a reply that calls no tool, where it has to or means to. */
export function missingCall(text: string, prompt: Prompt): VisibleError | undefined {
  if (writtenCalls(text, prompt))
    return toolError(
      "written_call",
      "The call stands in the reply's text, where it is not run. Make it as a tool call.",
    );
  return mustCall(prompt) ? toolError("no_call", `No tool was called. Call ${offered(prompt)}.`) : undefined;
}

/** The program will parse the whole text, so even a code fence around the right JSON is an error. */
export function errorInFormat(text: string, { format }: Prompt): VisibleError | undefined {
  if (!format) return undefined;
  const value = tryParseJson(text);
  if (nestsDeeperThan(value, LIMITS.replyNesting)) return formatError(TOO_DEEP);
  if (value !== undefined) {
    const problem = format === "json" ? undefined : problemUnder(format, value);
    return problem && formatError(problem);
  }
  const { problem } = findAnswer(text, (found) => z.unknown().safeParse(found));
  return formatError(
    problem ?? { reason: "wrapped_json", message: "The reply must be the JSON alone, with nothing around it." },
  );
}
