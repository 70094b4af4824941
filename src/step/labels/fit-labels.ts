// Reads each label of a right answer as what the schema asks for at its place.
import { z } from "zod";
import { isIsoDate } from "../difference.js";
import { defOf, type Schema } from "../zod-internals.js";
import { kindOf, Label, mapParts, type TypedCell } from "./label.js";

/** The schemas that a wrapper, a union or an intersection stands for. */
function branchesOf(schema: Schema): Schema[] {
  const def = defOf(schema);
  if (def.type === "nullable") return [z.null(), ...branchesOf(def.innerType)];
  if ("innerType" in def) return branchesOf(def.innerType);
  if (schema instanceof z.core.$ZodLazy) return branchesOf(schema._zod.innerType);
  if (def.type === "union") return def.options.flatMap(branchesOf);
  return def.type === "intersection" ? [def.left, def.right].flatMap(branchesOf) : [schema];
}

function schemasAt(schema: Schema, key: string | number): Schema[] {
  return branchesOf(schema).flatMap((branch) => {
    const def = defOf(branch);
    if (def.type === "pipe") return [def.out, def.in].flatMap((side) => schemasAt(side, key));
    if (def.type === "object") return (Object.hasOwn(def.shape, key) ? def.shape[key] : def.catchall) ?? [];
    if (def.type === "tuple") return def.items[Number(key)] ?? def.rest ?? [];
    return def.type === "array" ? def.element : def.type === "record" ? def.valueType : [];
  });
}

/** Whether a schema accepts a value without coercing it. Coercion would make a day in 1970 of 46106, and true of "no". */
function takes(schema: Schema, value: unknown): boolean {
  const def = defOf(schema);
  const { success, data } = z.safeParse(schema, value);
  if (def.type === "date") return typeof value === "string" && isIsoDate(value);
  const isCoerced = "coerce" in def && def.coerce && def.type !== "bigint";
  return success && (!isCoerced || kindOf(data) === kindOf(value));
}

/** Whether a schema turns the text into a value like this one, which `expect` is then right to have given. */
function turnsInto(schema: Schema, text: string, value: unknown): boolean {
  const { success, data } = z.safeParse(schema, text);
  return success && defOf(schema).type === "pipe" && kindOf(data) === kindOf(value);
}

const ASKS_FOR_ISO = /YYYY-MM-DD|\bISO[ -]?(?:8601|date|form)|\b(?:in|as) ISO\b/i;

/** Later steps and examples must get a date in the form that the model is told to give. */
function wantsIsoDate({ readings }: TypedCell, schemas: readonly Schema[], instructions: string): boolean {
  const isOnlyDay = readings.every((reading) => typeof reading === "string");
  const descriptions = schemas.map((schema) => z.globalRegistry.get(schema)?.description);
  // The instructions may speak of another field, so they do not make a day of a number.
  return ASKS_FOR_ISO.test([isOnlyDay ? instructions : "", ...descriptions].join("\n"));
}

function readingOf({ value, source }: Label, schemas: readonly Schema[], instructions: string): unknown {
  const { typed, readings, spellings = [] } = source.cell;
  const branches = schemas.flatMap(branchesOf);
  const has = (type: string): boolean => branches.some((branch) => defOf(branch).type === type);
  const fits = (reading: unknown): boolean => branches.some((branch) => takes(branch, reading));
  const isValueWanted = fits(value) || branches.some((branch) => turnsInto(branch, typed, value));
  if (branches.length === 0 || (typeof value !== "string" && isValueWanted)) return value;
  if (readings.includes(null) && has("null") && !(has("enum") && fits(typed))) return null;

  const fitting = readings.filter(fits);
  const days = fitting.filter((reading) => typeof reading === "string");
  const asDay = days.length > 0 && wantsIsoDate(source.cell, [...schemas, ...branches], instructions);
  if (fits(typed) && !asDay) return typed;
  const rivals = asDay ? days : fitting.filter((reading) => kindOf(reading) === kindOf(fitting[0]));
  if (rivals.length > 0) return rivals.length === 1 ? rivals[0] : source.refuse(rivals);

  if (readings.includes(null) && schemas.some((schema) => z.safeParse(schema, undefined).success)) return undefined;
  // An enum may spell the label in another case, which the reading of the right answer allows for.
  if (has("enum")) return [...spellings, String(value)].find(fits) ?? typed;
  return spellings.find(fits) ?? (source.isInDoubt ? source.refuse([]) : value);
}

/** `instructions` are the step's, which may ask for dates as YYYY-MM-DD. */
export function fitLabels(returned: unknown, schema: Schema, instructions = ""): unknown {
  const fit = (value: unknown, schemas: () => Schema[]): unknown =>
    value instanceof Label
      ? readingOf(value, schemas(), instructions)
      : mapParts(value, (part, key) => fit(part, () => schemas().flatMap((one) => schemasAt(one, key))));
  return fit(returned, () => [schema]);
}
