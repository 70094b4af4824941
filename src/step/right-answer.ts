// Turns what `compute` or `expect` returned into a right answer, and into the reply that would give it. They return the
// schema's output, so parsing that again would apply its transforms twice. Yet the schema must still round the value,
// fill in its defaults, and read a date that a JSON truth holds as text.

import { z } from "zod";
import { areJsonTwins, asJson, isRecord, pathText, sameJson } from "../base/json.js";
import { compareValues, type Path } from "./compare.js";
import { formOf } from "./form.js";
import { textKey } from "./text-key.js";
import { defOf, type Schema } from "./zod-internals.js";

export interface RightAnswer {
  /** The answer as the schema's output. */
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
  const alternative = JSON_ALTERNATIVES[type];
  if (alternative && !("coerce" in schema._zod.def && schema._zod.def.coerce)) {
    throw new UnfitAnswer(
      `a ${type} at ${placeOf(path)}, which no JSON reply can hold. Use ${alternative} in the schema`,
    );
  }
  if (!parsed.success && !couldGive(schema, value)) throw refusal(parsed.error, path);

  // If the schema accepts the value but not its own output, the value was given as a reply and not as an output. A
  // number is the exception, since the transform may only have pushed it out of range.
  const staysNumber = typeof value === "number" && typeof parsed.data === "number";
  if (parsed.success && !staysNumber && !z.safeParse(schema, written).success) {
    return { answer: parsed.data, written: asJson(value) };
  }
  const guesses = guessInputs(schema, value).filter((guess) => {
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

const JSON_ALTERNATIVES: Partial<Record<Schema["_zod"]["def"]["type"], string>> = {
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

/**
 * Whether the schema could have produced this value, although it does not accept it. A transform could produce
 * anything.
 */
function couldGive(schema: Schema, value: unknown): boolean {
  const def = defOf(schema);
  if (def.type === "pipe") return couldGive(def.out, value);
  return def.type === "transform" ? value !== undefined : z.safeParse(schema, value).success;
}

/** Inputs from which the schema's transform may produce this value. The caller checks each of them. */
function guessInputs(schema: Schema, value: unknown): unknown[] {
  const def = defOf(schema);
  const input = def.type === "pipe" ? defOf(def.in) : def;
  const isCodec: boolean = schema instanceof z.core.$ZodCodec;
  const [atOne, atTwo] = [1, 2].map((n) => z.safeParse(schema, n).data);
  // A change of unit, such as dollars to cents, is linear, so two points are enough to invert it.
  const mayBeLinear = typeof value === "number" && typeof atOne === "number" && typeof atTwo === "number";
  return [
    ...(isCodec ? [asJson(z.safeEncode(schema, value).data)] : []),
    asJson(value),
    String(value),
    ...(mayBeLinear ? [Number((1 + (value - atOne) / (atTwo - atOne)).toPrecision(12))] : []),
    ...(input.type === "enum" ? Object.values(input.entries) : [true, false]),
  ];
}

/**
 * Works out the right answer for each part of a container by itself. Undefined if the schema or the value is no
 * container.
 */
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
