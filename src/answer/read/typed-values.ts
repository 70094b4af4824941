import { exactJson, parseExactly } from "../../base/exact-json.js";
import { isPlainRecord, isRecord } from "../../base/json.js";
import { argumentsObject, callFromJson } from "../../models/messages.js";
import type { NativeCall, ToolSpec } from "../../models/model.js";
import type { JsonSchema } from "../../step/json-schema.js";
import { subSchema, typesOf } from "../../step/json-schema.js";
import { inlinedSchema, problemUnder } from "./request-check.js";

// Some templates write every value as text, and some models put a number in quotes. The tool's schema says what is meant.

/** The value in the types that its schema asks for, wherever that changes nothing but its spelling. */
function typedBy(schema: JsonSchema, value: unknown): unknown {
  const types = typesOf(schema);
  const takes = (type: string): boolean => types.includes(type) || types.includes(undefined);
  if (typeof value === "string" && !takes("string")) {
    const meant = parseExactly(value.trim().replace(/^(True|False)$/, (word) => word.toLowerCase()));
    return meant === undefined || typeof meant === "string" ? value : typedBy(schema, meant);
  }
  // 1.10 has lost its last digit by now, so only a whole number can become text.
  if (Number.isSafeInteger(value) && takes("string") && !takes("number") && !takes("integer")) return String(value);
  const choice = (type: string): JsonSchema => [schema, ...(schema.anyOf ?? [])].find((one) => one.type === type) ?? {};
  if (Array.isArray(value)) return value.map((entry) => typedBy(subSchema(choice("array").items), entry));
  if (!isPlainRecord(value)) return value;
  const { properties = {} } = choice("object");
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => [key, typedBy(subSchema(properties[key]), part)]),
  );
}

export function withTypedValues(call: NativeCall, tools: readonly ToolSpec[]): NativeCall {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool || !isRecord(call.arguments) || !problemUnder(tool.parameters, call.arguments)) return call;
  return callFromJson(call.name, exactJson(typedBy(inlinedSchema(tool.parameters), argumentsObject(call))), call.id);
}
