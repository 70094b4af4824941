import { type JsonSchema, subSchema } from "../step/json-schema.js";

/** Some value of a schema's form. */
export function placeholderFor(schema: JsonSchema): unknown {
  const { type, properties = {}, enum: members, const: constant, anyOf = schema.oneOf } = schema;
  if (anyOf?.[0]) return placeholderFor(anyOf[0]);
  if (constant !== undefined || members) return constant ?? members?.[0];
  if (type === "object") {
    return Object.fromEntries(Object.entries(properties).map(([key, part]) => [key, placeholderFor(subSchema(part))]));
  }
  return { array: [], number: 1, integer: 1, boolean: false, null: null }[String(type)] ?? "(unlabelled)";
}
