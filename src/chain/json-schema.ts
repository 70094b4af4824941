import { z } from "zod";
import { isRecord } from "../base/json.js";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/**
 * What a reply must look like, or with "output" what the schema makes of it. Named parts are spelled out where they
 * are used and intersections are merged, so a `$ref` that is left marks a recursion.
 */
export function jsonSchemaOf(schema: z.ZodType, io: "input" | "output" = "input"): JsonSchema {
  const { $schema: _dialect, $defs = {}, ...root } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  let isRecursive = false;
  const spelledOut = (part: JsonSchema, open: readonly string[]): JsonSchema => {
    const { $ref, ...rest } = part;
    if ($ref === undefined) return merged(mapParts(part, (inner) => spelledOut(inner, open)));
    const target = $defs[$ref.replace("#/$defs/", "")];
    if (target && !open.includes($ref)) return spelledOut({ ...target, ...rest }, [...open, $ref]);
    isRecursive ||= target !== undefined;
    return part;
  };
  const whole = spelledOut(root, []);
  return isRecursive ? { ...whole, $defs } : whole;
}

/** The same schema, to stand at `pointer` inside another: its references start from the outer one. */
export function placedAt(pointer: string, schema: JsonSchema): JsonSchema {
  const moved = mapParts(schema, (part) => placedAt(pointer, part));
  return schema.$ref === undefined ? moved : { ...moved, $ref: `#${pointer}${schema.$ref.slice(1)}` };
}

export function objectOf(properties: Record<string, JsonSchema>): JsonSchema {
  const placed = Object.entries(properties).map(([key, part]) => [key, placedAt(`/properties/${key}`, part)]);
  return { type: "object", properties: Object.fromEntries(placed), required: Object.keys(properties) };
}

function mapParts(schema: JsonSchema, change: (part: JsonSchema) => JsonSchema): JsonSchema {
  const one = (part: unknown): unknown => (isRecord(part) ? change(part) : part);
  const changed = Object.entries(schema).map(([keyword, value]) => {
    if (["properties", "$defs"].includes(keyword) && isRecord(value)) {
      return [keyword, Object.fromEntries(Object.entries(value).map(([key, part]) => [key, one(part)]))];
    }
    if (["anyOf", "oneOf", "allOf", "prefixItems"].includes(keyword) && Array.isArray(value)) {
      return [keyword, value.map(one)];
    }
    return [keyword, ["items", "additionalProperties", "propertyNames"].includes(keyword) ? one(value) : value];
  });
  return Object.fromEntries(changed);
}

/** Changes each part that holds no other, at any depth. `key` is the name that it, or its list, stands under. */
export function mapFields(
  schema: JsonSchema,
  change: (field: JsonSchema, key: string) => JsonSchema,
  key = "",
): JsonSchema {
  const { properties, type, anyOf = schema.oneOf } = schema;
  if (properties) {
    const changed = Object.entries(properties).map(([name, part]) => [name, mapFields(subSchema(part), change, name)]);
    return { ...schema, properties: Object.fromEntries(changed) };
  }
  return anyOf || type === "array" || type === "object"
    ? mapParts(schema, (part) => mapFields(part, change, key))
    : change(schema, key);
}

/** An intersection of objects as one object, or as a union of them where one side is a union. */
function merged(schema: JsonSchema): JsonSchema {
  const { allOf, ...rest } = schema;
  const sides = allOf?.map((side) => side.anyOf ?? side.oneOf ?? [side]);
  if (!sides?.flat().every(({ properties }) => properties)) return schema;
  const both = (a: JsonSchema, b: JsonSchema): JsonSchema => ({
    type: "object",
    properties: { ...a.properties, ...b.properties },
    required: [...new Set([...(a.required ?? []), ...(b.required ?? [])])],
  });
  const anyOf = sides.reduce((left, right) => left.flatMap((a) => right.map((b) => both(a, b))));
  return { ...rest, ...(anyOf.length === 1 ? anyOf[0] : { anyOf }) };
}

/** A sub-schema, where JSON Schema also allows `true`, `false` or a list. */
export function subSchema(part: unknown): JsonSchema {
  return typeof part === "object" && part !== null && !Array.isArray(part) ? { ...part } : {};
}

/**
 * An answer's shape for a prompt, in placeholders alone: small models copy any value that they are shown, and
 * an ellipsis too. It has no spaces, which a model would also copy, and pay for in time.
 */
export function shapeOf(schema: JsonSchema): string {
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (schema.$ref !== undefined) return "<nested, in the same form>";
  const branches = schema.anyOf ?? schema.oneOf ?? schema.allOf?.slice(0, 1);
  if (branches) return branches.map(shapeOf).join(" or ");
  if (schema.type === "array") {
    if (schema.prefixItems) return `[${schema.prefixItems.map((part) => shapeOf(subSchema(part))).join(",")}]`;
    return `[${shapeOf(subSchema(schema.items))}]`;
  }
  if (schema.type === "object") {
    if (!schema.properties) {
      return `{${shapeOf({ type: "string", ...subSchema(schema.propertyNames) })}:${shapeOf(subSchema(schema.additionalProperties))}}`;
    }
    const fields = Object.entries(schema.properties).map(([key, part]) => `"${key}":${shapeOf(subSchema(part))}`);
    return `{${fields.join(",")}}`;
  }
  if (schema.type === "null") return "null";
  const placeholder = `<${schema.description ?? schema.enum?.join(" or ") ?? kindOf(schema)}>`;
  return schema.type === "string" ? `"${placeholder}"` : placeholder;
}

function kindOf({ type, format }: JsonSchema): string {
  if (type === "string") return format === "date" ? "YYYY-MM-DD" : (format ?? "text");
  if (type === "boolean") return "true or false";
  return [type ?? "value"].flat().join(" or ");
}
