import { isRecord, valueAt } from "../../base/json.js";
import { allows, type JsonSchema, subSchema } from "../../step/json-schema.js";
import { withRoomForGrammar } from "./grammar-room.js";

/** A grammar repeats a rule as often as a length bound says, and a very long grammar crashes Ollama's runner. */
const LONGEST_BOUND = 1000;
/** A wider range comes from a type such as int32. It rules out no real answer, and would take a kilobyte of grammar. */
const WIDEST_RANGE = 99_999;

/** Ollama reads an empty schema as "an object", so "any value" has to be spelled out. */
const ANY_VALUE: JsonSchema = {
  anyOf: (["string", "number", "boolean", "null", "array", "object"] as const).map((type) => ({ type })),
};

/**
 * The part of a JSON Schema that is safe to send as a grammar. It is an allow-list, because the patterns of
 * ordinary zod schemas (a date, an email) crash the whole Ollama server. The reader still checks the full schema.
 */
export function safeSchema(schema: JsonSchema): JsonSchema {
  // Ollama cannot follow a reference to the root, so each part that is referred to becomes a definition of its own.
  const names = new Map<string, string>();
  const refer = (pointer: string): string => {
    const name = names.get(pointer) ?? `part${names.size + 1}`;
    names.set(pointer, name);
    return `#/$defs/${name}`;
  };
  const root = safePart(schema, refer);
  const $defs: Record<string, JsonSchema> = {};
  // The loop also visits the references that these definitions add.
  for (const [pointer, name] of names) {
    $defs[name] = safePart(subSchema(valueAt(schema, pointer.split("/").slice(1))), refer);
  }
  return withRoomForGrammar(names.size > 0 ? { ...root, $defs } : root);
}

function safePart(schema: JsonSchema, refer: (pointer: string) => string): JsonSchema {
  if (schema.$ref !== undefined) return { $ref: refer(schema.$ref) };
  const safe = (part: unknown): JsonSchema => safePart(subSchema(part), refer);
  const length = (bound?: number): number | undefined =>
    bound !== undefined && bound <= LONGEST_BOUND ? bound : undefined;
  const bound = (limit?: number): number | undefined =>
    schema.type === "integer" && Number.isInteger(limit) && Math.abs(limit ?? 0) <= WIDEST_RANGE ? limit : undefined;

  const kept: JsonSchema = {
    type: schema.type,
    const: schema.const,
    enum: schema.enum,
    format: safeFormat(schema),
    ...safeFields(schema, safe),
    ...safeEntries(schema, safe),
    anyOf: (schema.anyOf ?? schema.oneOf)?.map(safe),
    minimum: bound(schema.minimum),
    maximum: bound(schema.maximum),
    minItems: length(schema.minItems),
    maxItems: length(schema.maxItems),
    minLength: length(schema.minLength),
    maxLength: length(schema.maxLength),
  };
  const entries = Object.entries(kept).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : ANY_VALUE;
}

/** A grammar writes a time with its seconds and its zone, which not every field for a time accepts. */
const AS_A_GRAMMAR_WRITES: Record<string, string> = { time: "10:00:00Z", "date-time": "2026-01-01T10:00:00Z" };

function safeFormat(schema: JsonSchema): string | undefined {
  const { format = "" } = schema;
  if (format === "date" || format === "uuid") return format;
  return Object.hasOwn(AS_A_GRAMMAR_WRITES, format) && allows(schema, AS_A_GRAMMAR_WRITES[format] ?? "")
    ? format
    : undefined;
}

type Safe = (part: unknown) => JsonSchema;

function safeFields(schema: JsonSchema, safe: Safe): JsonSchema {
  const { additionalProperties: others } = schema;
  // The keys of a record are enforced only as properties.
  const keys = subSchema(schema.propertyNames).enum;
  const properties = schema.properties ?? (keys && Object.fromEntries(keys.map((key) => [key, others])));
  if (!properties) return { additionalProperties: others && safe(others) };

  const fields = Object.entries(properties);
  // A loose object gets no extra keys in the grammar, unless it has no named keys or gives the extra ones a type.
  const wantsOthers = !keys && isRecord(others) && (fields.length === 0 || Object.keys(others).length > 0);
  return {
    properties: Object.fromEntries(fields.map(([key, part]) => [key, safe(part)])),
    // A grammar puts optional fields last. A field with a default is made required, so that it keeps its position.
    required: fields.flatMap(([key, part]) =>
      schema.required?.includes(key) || "default" in subSchema(part) ? [key] : [],
    ),
    additionalProperties: wantsOthers && safe(others),
  };
}

function safeEntries({ prefixItems, items, minItems }: JsonSchema, safe: Safe): JsonSchema {
  if (!prefixItems) return { items: items ? safe(items) : undefined };
  // A grammar gives a tuple exactly its listed entries, so one whose length can vary is sent as a plain list.
  if (!items && (minItems ?? prefixItems.length) === prefixItems.length) return { prefixItems: prefixItems.map(safe) };
  return { items: { anyOf: [...prefixItems, ...(items ? [items] : [])].map(safe) } };
}
