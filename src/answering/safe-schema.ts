import { type JsonSchema, subSchema } from "../chain/json-schema.js";

const SAFE_FORMATS = ["date", "time", "date-time", "uuid"];
/** A grammar spells a bound out, and a long one crashes the runner. */
const LONGEST_BOUND = 1000;

/**
 * The part of a JSON Schema that is safe to send as a grammar. It is an allow-list, because the patterns of
 * ordinary zod schemas (a date, an email) crash the whole Ollama server. The reader still checks the full schema.
 */
export function safeSchema(schema: JsonSchema): JsonSchema {
  const safe = (part: unknown): JsonSchema => safeSchema(subSchema(part));
  const safeEach = (parts: object): Record<string, JsonSchema> =>
    Object.fromEntries(Object.entries(parts).map(([key, part]) => [key, safe(part)]));
  const length = (bound?: number): number | undefined =>
    bound !== undefined && bound <= LONGEST_BOUND ? bound : undefined;
  const bound = (limit?: number): number | undefined =>
    schema.type === "integer" && Number.isInteger(limit) && Math.abs(limit ?? 0) < 2 ** 31 ? limit : undefined;

  // The keys of a record are enforced only as properties.
  const keys = subSchema(schema.propertyNames).enum;
  const properties =
    schema.properties ?? (keys && Object.fromEntries(keys.map((key) => [key, schema.additionalProperties])));
  // A grammar puts optional fields last. One with a default can always be written, so it is held in its place.
  const required = Object.entries(properties ?? {}).flatMap(([key, part]) =>
    schema.required?.includes(key) || "default" in subSchema(part) ? [key] : [],
  );
  const kept: JsonSchema = {
    type: schema.type,
    const: schema.const,
    enum: schema.enum,
    format: SAFE_FORMATS.find((format) => format === schema.format),
    properties: properties && safeEach(properties),
    required: properties && required,
    additionalProperties: properties ? false : schema.additionalProperties && safe(schema.additionalProperties),
    items: schema.items && !schema.prefixItems ? safe(schema.items) : undefined,
    prefixItems: schema.prefixItems?.map(safe),
    anyOf: (schema.anyOf ?? schema.oneOf)?.map(safe),
    minimum: bound(schema.minimum),
    maximum: bound(schema.maximum),
    minItems: length(schema.minItems),
    maxItems: length(schema.maxItems),
    minLength: length(schema.minLength),
    maxLength: length(schema.maxLength),
    $ref: schema.$ref,
    $defs: schema.$defs && safeEach(schema.$defs),
  };
  return Object.fromEntries(Object.entries(kept).filter(([, value]) => value !== undefined));
}
