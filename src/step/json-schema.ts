import { z } from "zod";
import { isRecord } from "../base/json.js";
import { oncePer } from "../base/once-per.js";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/**
 * The JSON Schema of what a reply must look like, or with "output" of the parsed answer. Definitions are inlined and
 * intersections are merged, so any `$ref` that is left marks a recursion.
 */
export function jsonSchemaOf(schema: z.ZodType, io: "input" | "output" = "input"): JsonSchema {
  const { $schema: _dialect, $defs = {}, ...root } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  let isRecursive = false;
  const inlined = (part: JsonSchema, open: readonly string[]): JsonSchema => {
    const { $ref, ...rest } = part;
    if ($ref === undefined) return mergeIntersection(mapSubschemas(part, (inner) => inlined(inner, open)));
    const target = $defs[$ref.replace("#/$defs/", "")];
    if (target && !open.includes($ref)) return inlined({ ...target, ...rest }, [...open, $ref]);
    isRecursive ||= target !== undefined;
    return part;
  };
  const whole = inlined(root, []);
  return isRecursive ? { ...whole, $defs } : whole;
}

/** Rewrites a schema's references so that it can be nested at `pointer` inside another schema. */
export function placedAt(pointer: string, schema: JsonSchema): JsonSchema {
  const moved = mapSubschemas(schema, (part) => placedAt(pointer, part));
  return schema.$ref === undefined ? moved : { ...moved, $ref: `#${pointer}${schema.$ref.slice(1)}` };
}

export function objectOf(properties: Record<string, JsonSchema>): JsonSchema {
  const placed = Object.entries(properties).map(([key, part]) => [key, placedAt(`/properties/${key}`, part)]);
  return { type: "object", properties: Object.fromEntries(placed), required: Object.keys(properties) };
}

/** Changes the parts that a schema holds directly. `name` is that of a property or a definition. */
function mapSubschemas(
  schema: JsonSchema,
  change: (part: JsonSchema, keyword: string, name: string) => JsonSchema,
): JsonSchema {
  const changed = Object.entries(schema).map(([keyword, value]) => {
    const one = (part: unknown, name = ""): unknown => (isRecord(part) ? change(part, keyword, name) : part);
    if (["properties", "$defs"].includes(keyword) && isRecord(value)) {
      return [keyword, Object.fromEntries(Object.entries(value).map(([name, part]) => [name, one(part, name)]))];
    }
    if (["anyOf", "oneOf", "allOf", "prefixItems"].includes(keyword) && Array.isArray(value)) {
      return [keyword, value.map((part) => one(part))];
    }
    return [keyword, ["items", "additionalProperties", "propertyNames"].includes(keyword) ? one(value) : value];
  });
  return Object.fromEntries(changed);
}

/** The choices of a union, at any depth and with one type each. Any other schema is its own one choice. */
function choicesOf(schema: JsonSchema): JsonSchema[] {
  const branches = schema.anyOf ?? schema.oneOf;
  if (branches) return branches.flatMap(choicesOf);
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}

const isScalar = ({ type, enum: members }: JsonSchema): boolean =>
  type === undefined ? members !== undefined : type !== "object" && type !== "array";

/** The choices of a schema that are scalars, and neither lists nor objects. */
export const scalarsOf = (schema: JsonSchema): JsonSchema[] => choicesOf(schema).filter(isScalar);

/** A schema does not hold the flags of its pattern, so a text passes if it could under any of them. */
function mayMatch(pattern: string, text: string): boolean {
  return ["ims", "imsu"].some((flags) => {
    try {
      return new RegExp(pattern, flags).test(text);
    } catch {
      return false;
    }
  });
}

const checkerFor = oncePer((choice: JsonSchema): z.ZodType => {
  const { pattern, format, ...rest } = choice;
  // A pattern says all that its format does, and knows the format's options.
  return z.fromJSONSchema(pattern === undefined ? choice : rest);
});

/** Whether one choice of a field takes a value, by its type, members, bounds, pattern and format. */
export function allows(choice: JsonSchema, value: string | number): boolean {
  const { pattern } = choice;
  return checkerFor(choice).safeParse(value).success && (pattern === undefined || mayMatch(pattern, String(value)));
}

/** Where a field stands in an answer. */
interface FieldPlace {
  /** The name that it stands under, or that its list or record does. */
  key: string;
  /** An answer can do without it: it is optional, or an entry of a list or a record. */
  isOptional: boolean;
}

/**
 * Changes each field that takes a scalar, at any depth. `change` gets all the field's scalar choices at once, and
 * returns their replacements, or undefined to leave the field as it is.
 */
export function mapFields(
  schema: JsonSchema,
  change: (scalars: JsonSchema[], place: FieldPlace) => JsonSchema[] | undefined,
  place: FieldPlace = { key: "", isOptional: false },
): JsonSchema {
  const scalars = scalarsOf(schema);
  const changed = scalars.length > 0 ? change(scalars, place) : undefined;
  if (!changed) return mapInside(schema, change, place);
  const others = choicesOf(schema).filter((choice) => !isScalar(choice));
  const anyOf = [...changed, ...others.map((choice) => mapInside(choice, change, place))];
  return { ...("default" in schema && { default: schema.default }), ...(anyOf.length === 1 ? anyOf[0] : { anyOf }) };
}

function mapInside(schema: JsonSchema, change: Parameters<typeof mapFields>[1], place: FieldPlace): JsonSchema {
  return mapSubschemas(schema, (part, keyword, name) => {
    if (keyword === "propertyNames") return part;
    if (["anyOf", "oneOf", "allOf"].includes(keyword)) return mapInside(part, change, place);
    if (keyword === "properties") {
      return mapFields(part, change, { key: name, isOptional: !schema.required?.includes(name) });
    }
    return mapFields(part, change, { key: place.key, isOptional: keyword !== "prefixItems" });
  });
}

/** An intersection of objects as one object, or as a union of them where one side is a union. */
function mergeIntersection(schema: JsonSchema): JsonSchema {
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
  return isRecord(part) ? { ...part } : {};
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
  const placeholder = `<${schema.description ?? schema.enum?.join(" or ") ?? typeInWords(schema)}>`;
  return schema.type === "string" ? `"${placeholder}"` : placeholder;
}

function typeInWords({ type, format }: JsonSchema): string {
  if (type === "string") return format === "date" ? "YYYY-MM-DD" : (format ?? "text");
  if (type === "boolean") return "true or false";
  return [type ?? "value"].flat().join(" or ");
}

/** The JSON types that a schema allows, through any unions. */
export const typesOf = (schema: JsonSchema): unknown[] =>
  (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.flatMap(typesOf) ?? [schema.type].flat();

/** A string, an enum, a number or a boolean is the reply itself. An object or a list stands in it as JSON. */
export const isPlain = (schema: JsonSchema): boolean =>
  !typesOf(schema).some((type) => type === "object" || type === "array");
