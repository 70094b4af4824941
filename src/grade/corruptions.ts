import { isRecord, pathText } from "../base/json.js";
import { isIsoDate } from "../step/difference.js";
import { type JsonSchema, subSchema } from "../step/json-schema.js";
import { addMoney } from "../step/money.js";
import { UNWRITABLE } from "../step/right-answer.js";
import type { CorruptionKind } from "./corruption-kinds.js";
import type { Question } from "./question.js";

export interface Corruption {
  kind: CorruptionKind;
  field: string;
  /** As a reply would have it. */
  answer: unknown;
}

/** Every answer that differs from the right one by one change. Some are malformed, and some are harmless. */
export function corruptionsOf({ expected, schema }: Question): Corruption[] {
  return expected.written === UNWRITABLE ? [] : [...changes(expected.written, schema, [])];
}

/** The corrupted answer as it would be kept, if it is well formed and the step's comparison calls it wrong. */
export async function asWrongValue(
  { step, expected, wellFormed }: Question,
  { answer }: Pick<Corruption, "answer">,
): Promise<unknown> {
  const kept = wellFormed(answer);
  return kept !== undefined && (await step.compare(kept, expected.reference)).length > 0 ? kept : undefined;
}

/** The first of these corruptions that is a wrong value, with that value. */
export async function firstWrongValue(
  question: Question,
  corruptions: readonly Corruption[],
): Promise<{ corruption: Corruption; kept: unknown } | undefined> {
  for (const corruption of corruptions) {
    const kept = await asWrongValue(question, corruption);
    if (kept !== undefined) return { corruption, kept };
  }
  return undefined;
}

function* changes(value: unknown, whole: JsonSchema, path: (string | number)[]): Generator<Corruption> {
  const schema = branchFor(value, whole);
  const to = (kind: CorruptionKind, answer: unknown): Corruption => ({ kind, field: pathText(path), answer });
  if (Array.isArray(value)) {
    const entrySchema = subSchema(schema.items);
    for (const [index, entry] of value.entries()) {
      yield to("dropped_item", value.toSpliced(index, 1));
      for (const change of changes(entry, subSchema(schema.prefixItems?.[index] ?? entrySchema), [...path, index])) {
        yield { ...change, answer: value.with(index, change.answer) };
      }
    }
    const absent = entrySchema.enum?.filter((option) => !value.includes(option)) ?? [];
    for (const extra of absent.length > 0 ? absent : value.slice(0, 1)) yield to("extra_item", [...value, extra]);
  } else if (isRecord(value)) {
    for (const [key, part] of Object.entries(value)) {
      const partSchema = subSchema(schema.properties?.[key] ?? schema.additionalProperties);
      for (const change of changes(part, partSchema, [...path, key])) {
        yield { ...change, answer: { ...value, [key]: change.answer } };
      }
    }
  } else if (schema.enum) {
    for (const option of schema.enum) if (option !== value) yield to("swapped_value", option);
  } else if (typeof value === "boolean") {
    yield to("flipped_flag", !value);
  } else if (typeof value === "number") {
    const whole = schema.type === "integer";
    if (!whole) yield* [to("one_cent", addMoney([value, 0.01])), to("six_cents", addMoney([value, 0.06]))];
    yield to("one_dollar", addMoney([value, value === schema.maximum ? -1 : 1]));
    const tenth = whole ? Math.round(value / 10) : value / 10;
    if (Math.abs(tenth) >= 0.01) yield to("ten_percent", addMoney([value, tenth]));
  } else if (typeof value === "string" && isIsoDate(value)) {
    yield to("shifted_date", new Date(Date.parse(value) + 86_400_000).toISOString().slice(0, 10));
  } else if (typeof value === "string" && schema.const === undefined) {
    // Changing a digit keeps the form of an id or a code.
    const bumped = value.replace(/\d(?=\D*$)/, (digit) => String((Number(digit) + 1) % 10));
    if (bumped !== value) yield to("changed_text", bumped);
    yield to("changed_text", "something else");
  } else if (value === null) {
    for (const option of (whole.anyOf ?? []).flatMap((branch) => branch.enum ?? [])) yield to("swapped_value", option);
  }
}

/** The branch of a union that a value belongs to. */
function branchFor(value: unknown, schema: JsonSchema): JsonSchema {
  const fits = ({ type, properties = {} }: JsonSchema): boolean =>
    isRecord(value)
      ? type === "object" &&
        Object.entries(properties).every(([key, part]) => (subSchema(part).const ?? value[key]) === value[key])
      : (type === "integer" ? "number" : type) === (Array.isArray(value) ? "array" : typeof value);
  return (schema.anyOf ?? schema.oneOf)?.find(fits) ?? schema;
}
