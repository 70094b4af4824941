import { isRecord, valueAt } from "../base/json.js";
import { type JsonSchema, scalarsOf, subSchema } from "./json-schema.js";

/** What a schema says of one place in an answer, as far as it bears on comparing two values there. */
export interface Form {
  /** Each position means something of its own, as in a tuple. */
  hasPositions: boolean;
  /** The members of its enums, and its literals. */
  members: readonly unknown[];
  formats: readonly string[];
  /** Each type of scalar that is allowed there, such as a number and null. */
  scalars: readonly JsonSchema[];
  /** The keys that the schema names. Those of a record are not among them. */
  names: ReadonlySet<string>;
  at(key: string | number): Form;
}

/** A part of a schema, with the whole that its references point into. */
type RootedSchema = readonly [part: JsonSchema, root: JsonSchema];

export function formOf(...schemas: JsonSchema[]): Form {
  return formAt(schemas.map((schema) => [schema, schema]));
}

/** The same form, in which the position matters in every list that is not inside another. */
export function withPositions(form: Form): Form {
  return {
    ...form,
    hasPositions: true,
    at: (key) => (typeof key === "number" ? form.at(key) : withPositions(form.at(key))),
  };
}

function formAt(places: readonly RootedSchema[]): Form {
  const branches = places.flatMap((place) => branchesOf(place, new Set()));
  const positions = Math.max(0, ...branches.map(([{ prefixItems = [] }]) => prefixItems.length));
  const names = new Set(branches.flatMap(([{ properties = {} }]) => Object.keys(properties)));
  const children = new Map<string | number | null, Form>();
  return {
    hasPositions: positions > 0,
    members: branches.flatMap(([part]) => part.enum ?? (part.const === undefined ? [] : [part.const])),
    formats: branches.flatMap(([{ format }]) => format ?? []),
    scalars: branches.flatMap(([part]) => scalarsOf(part)),
    names,
    at(key) {
      // All entries of a list share a form, and so do all keys of a record.
      const slot = typeof key === "number" ? Math.min(key, positions) : names.has(key) ? key : null;
      const child = children.get(slot) ?? formAt(branches.map(([part, root]) => [partAt(part, key), root]));
      children.set(slot, child);
      return child;
    },
  };
}

function partAt(schema: JsonSchema, key: string | number): JsonSchema {
  if (typeof key === "number") return subSchema(schema.prefixItems?.[key] ?? schema.items);
  return subSchema(schema.properties?.[key] ?? schema.additionalProperties);
}

/** The place itself, and all that its unions, intersections and references lead to. */
function branchesOf([part, root]: RootedSchema, followed: Set<string>): RootedSchema[] {
  const { $ref, anyOf = [], oneOf = [], allOf = [] } = part;
  const next = [...anyOf, ...oneOf, ...allOf];
  if ($ref !== undefined && !followed.has($ref)) {
    followed.add($ref);
    next.push(subSchema(valueAt(root, $ref.split("/").slice(1))));
  }
  return [[part, root], ...next.flatMap((branch) => branchesOf([branch, root], followed))];
}

/**
 * A scalar's place in an answer, with what the schema allows there. `key` is the name of its field, or of its list or
 * record.
 */
export interface Field {
  key: string;
  path: readonly (string | number)[];
  scalars: readonly JsonSchema[];
}

/** Changes each scalar of an answer, at any depth. */
export function mapValues(
  value: unknown,
  form: Form,
  change: (value: unknown, field: Field) => unknown,
  key = "",
  path: Field["path"] = [],
): unknown {
  if (Array.isArray(value)) {
    return value.map((entry, index) => mapValues(entry, form.at(index), change, key, [...path, index]));
  }
  if (!isRecord(value)) return change(value, { key, path, scalars: form.scalars });
  const entries = Object.entries(value).map(([name, part]) => [
    name,
    mapValues(part, form.at(name), change, form.names.has(name) ? name : key, [...path, name]),
  ]);
  return Object.fromEntries(entries);
}
