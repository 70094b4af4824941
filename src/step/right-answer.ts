// `compute` and `expect` return what the schema gives, after its transforms. Parsing that again would transform it
// twice. Yet the schema must still round it, fill in its defaults, and read a date that a JSON truth holds as text.

import { z } from "zod";
import { areJsonTwins, asJson, isRecord, pathText, sameJson } from "../base/json.js";
import { compareValues, type Path } from "./compare.js";
import { formOf } from "./form.js";
import { textKey } from "./text-key.js";

type Schema = z.core.$ZodType;

export interface RightAnswer {
  /** As the schema gives it. */
  answer: unknown;
  /** A reply's JSON that the schema reads as `answer`, or UNWRITABLE if a transform has no known way back. */
  written: unknown;
}

export const UNWRITABLE = Symbol("unwritable");

/** What is wrong with a right answer, in words that follow "expect() returned". */
export class UnfitAnswer extends Error {}

export function readsAs(schema: Schema, written: unknown, answer: unknown): boolean {
  const { success, data } = z.safeParse(schema, written);
  return success && sameJson(data, answer);
}

export function rightAnswerOf(schema: Schema, value: unknown, path: Path = []): RightAnswer {
  const parsed = z.safeParse(schema, value);
  if (parsed.success && areJsonTwins(parsed.data, value)) return { answer: parsed.data, written: parsed.data };
  // Where a second parse changes nothing, the schema only tidies, and one parse can do no harm.
  const written = asJson(parsed.data);
  if (parsed.success && readsAs(schema, written, parsed.data)) return { answer: parsed.data, written };

  const member = memberSpelled(schema, value);
  if (member !== undefined) return { answer: member, written: member };

  const inParts = byParts(schema, value, path);
  if (inParts) {
    const whole = inParts.written === UNWRITABLE ? undefined : z.safeParse(schema, inParts.written);
    if (whole?.error) throw refusal(whole.error, path);
    return inParts;
  }
  const { type } = schema._zod.def;
  const standIn = JSON_STAND_INS[type];
  if (standIn && !("coerce" in schema._zod.def && schema._zod.def.coerce)) {
    throw new UnfitAnswer(`a ${type} at ${placeOf(path)}, which no JSON reply can hold. Use ${standIn} in the schema`);
  }
  if (!parsed.success && !couldGive(schema, value)) throw refusal(parsed.error, path);

  // A value that the schema takes, and turns into one that it does not take, was given in a reply's form.
  // Not so a number, which may only have left its range.
  const staysNumber = typeof value === "number" && typeof parsed.data === "number";
  if (parsed.success && !staysNumber && !z.safeParse(schema, written).success) {
    return { answer: parsed.data, written: asJson(value) };
  }
  const guesses = guessesAt(schema, value).filter((guess) => {
    const { success, data } = z.safeParse(schema, guess);
    return success && compareValues(data, value, { ordered: true, exactText: true }, formOf(), path).length === 0;
  });
  return { answer: value, written: guesses.length > 0 ? guesses[0] : UNWRITABLE };
}

/** A label may spell a member of an enum in another case, as "Meals" for meals. */
function memberSpelled(schema: Schema, value: unknown): unknown {
  const def = defOf(schema);
  if (def.type !== "enum" || typeof value !== "string") return undefined;
  const [only, ...others] = Object.values(def.entries).filter((member) => textKey(String(member)) === textKey(value));
  return others.length === 0 ? only : undefined;
}

const JSON_STAND_INS: Partial<Record<Schema["_zod"]["def"]["type"], string>> = {
  date: "z.iso.date() or z.coerce.date()",
  bigint: "z.string() or z.coerce.bigint()",
  set: "z.array()",
  map: "z.record()",
};

const placeOf = (path: readonly PropertyKey[]): string => pathText(path) || "the answer";

function refusal({ issues }: z.core.$ZodError, path: Path): UnfitAnswer {
  const faults = issues.map((issue) => `${placeOf([...path, ...issue.path])}: ${issue.message}`);
  return new UnfitAnswer(`what the step's schema refuses (${faults.join("; ")})`);
}

const defOf = (schema: Schema): z.core.$ZodTypes["_zod"]["def"] => (schema as z.core.$ZodTypes)._zod.def;

/** Whether the value can be the result of a schema that does not take it. What a transform gives cannot be known. */
function couldGive(schema: Schema, value: unknown): boolean {
  const def = defOf(schema);
  if (def.type === "pipe") return couldGive(def.out, value);
  return def.type === "transform" ? value !== undefined : z.safeParse(schema, value).success;
}

const isCodec = (schema: Schema): boolean => schema instanceof z.core.$ZodCodec;

/** What a reply may have said, for a transform to give this value. */
function guessesAt(schema: Schema, value: unknown): unknown[] {
  const def = defOf(schema);
  const input = def.type === "pipe" ? defOf(def.in) : def;
  const [atOne, atTwo] = [1, 2].map((n) => z.safeParse(schema, n).data);
  // A change of unit, such as dollars to cents, is a straight line.
  const isLine = typeof value === "number" && typeof atOne === "number" && typeof atTwo === "number";
  return [
    ...(isCodec(schema) ? [asJson(z.safeEncode(schema, value).data)] : []),
    asJson(value),
    String(value),
    ...(isLine ? [Number((1 + (value - atOne) / (atTwo - atOne)).toPrecision(12))] : []),
    ...(input.type === "enum" ? Object.values(input.entries) : [true, false]),
  ];
}

/** Settles each part of a container on its own. Undefined if the schema, or the value, has no such parts. */
function byParts(schema: Schema, value: unknown, path: Path): RightAnswer | undefined {
  const def = defOf(schema);
  const entries = (keys: string[], schemaAt: (key: string) => Schema): RightAnswer => {
    const parts = keys.map((key) => rightAnswerOf(schemaAt(key), Reflect.get(Object(value), key), [...path, key]));
    return joined(parts, (values) =>
      Object.fromEntries(values.flatMap((part, index) => (part === undefined ? [] : [[keys[index], part]]))),
    );
  };
  if ("innerType" in def) return rightAnswerOf(def.innerType, value, path);
  if (schema instanceof z.core.$ZodLazy) return rightAnswerOf(schema._zod.innerType, value, path);
  if (def.type === "union") return byBranch(def.options, value, path);
  if (def.type === "intersection") {
    const parts = [def.left, def.right].map((side) => rightAnswerOf(side, value, path));
    return isRecord(value) ? joined(parts, (sides) => Object.assign({}, ...sides)) : parts[0];
  }
  if (def.type === "object" && isRecord(value)) {
    const keys = Object.keys({ ...def.shape, ...(def.catchall && value) });
    return entries(keys, (key) => def.shape[key] ?? def.catchall ?? z.unknown());
  }
  if (def.type === "record" && isRecord(value)) return entries(Object.keys(value), () => def.valueType);
  if ((def.type === "array" || def.type === "tuple") && Array.isArray(value)) {
    const schemaAt = (index: number): Schema =>
      def.type === "array" ? def.element : (def.items[index] ?? def.rest ?? z.never());
    const parts = value.map((entry, index) => rightAnswerOf(schemaAt(index), entry, [...path, index]));
    return joined(parts, (values) => values);
  }
  return undefined;
}

function joined(parts: RightAnswer[], build: (values: unknown[]) => unknown): RightAnswer {
  const written = parts.map((part) => part.written);
  return {
    answer: build(parts.map(({ answer }) => answer)),
    written: written.includes(UNWRITABLE) ? UNWRITABLE : build(written),
  };
}

function byBranch(options: readonly Schema[], value: unknown, path: Path): RightAnswer | undefined {
  const fitting = options.flatMap((option) => {
    try {
      return [rightAnswerOf(option, value, path)];
    } catch (error) {
      if (error instanceof UnfitAnswer) return [];
      throw error;
    }
  });
  return fitting.find(({ written }) => written !== UNWRITABLE) ?? fitting[0];
}
