import { valueAt } from "../base/json.js";
import { type JsonSchema, subSchema } from "./json-schema.js";

/** What a schema says of one place in an answer, as far as it bears on comparing two values there. */
export interface Form {
  /** A tuple: each position means something of its own. */
  hasPositions: boolean;
  /** The members of its enums, and its literals. */
  members: readonly unknown[];
  formats: readonly string[];
  at(key: string | number): Form;
}

/** A part of a schema, with the whole that its references point into. */
type Place = readonly [part: JsonSchema, root: JsonSchema];

export function formOf(...schemas: JsonSchema[]): Form {
  return formAt(schemas.map((schema) => [schema, schema]));
}

function formAt(places: readonly Place[]): Form {
  const branches = places.flatMap((place) => branchesOf(place, new Set()));
  const positions = Math.max(0, ...branches.map(([{ prefixItems = [] }]) => prefixItems.length));
  const names = new Set(branches.flatMap(([{ properties = {} }]) => Object.keys(properties)));
  const children = new Map<string | number | null, Form>();
  return {
    hasPositions: positions > 0,
    members: branches.flatMap(([part]) => part.enum ?? (part.const === undefined ? [] : [part.const])),
    formats: branches.flatMap(([{ format }]) => format ?? []),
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
function branchesOf([part, root]: Place, followed: Set<string>): Place[] {
  const { $ref, anyOf = [], oneOf = [], allOf = [] } = part;
  const next = [...anyOf, ...oneOf, ...allOf];
  if ($ref !== undefined && !followed.has($ref)) {
    followed.add($ref);
    next.push(subSchema(valueAt(root, $ref.split("/").slice(1))));
  }
  return [[part, root], ...next.flatMap((branch) => branchesOf([branch, root], followed))];
}
