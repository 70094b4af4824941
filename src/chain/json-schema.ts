import { z } from "zod";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What a reply must look like, before any default or transform. */
export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  return rest;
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
  const branches = schema.anyOf ?? schema.oneOf;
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
