import { contentOf, isRecord, pathText } from "../base/json.js";
import { type Difference, daysBetween, isIsoDate, moneyDifference } from "./difference.js";
import { type Form, formOf } from "./form.js";
import { Label } from "./labels/label.js";
import { textKey } from "./text-key.js";
import { ChainError } from "./user-code.js";

/** Adjusts the default comparison. */
export interface CompareRules {
  /** Lists must be in the expected order. By default any order passes, except in a tuple and at a step with `split`. */
  ordered?: boolean;
  /** Text must match letter for letter. By default case, typography and decoration at its ends do not count. */
  exactText?: boolean;
  /** Numbers are amounts: they match to the cent, and `--tolerance` applies. */
  money?: boolean;
  /** Keys that are not graded, at any depth. */
  ignore?: readonly string[];
}

export type Path = readonly (string | number)[];

/** The default comparison: field by field, at any depth. */
export function compareValues(
  given: unknown,
  expected: unknown,
  rules: CompareRules,
  form: Form = formOf(),
  path: Path = [],
): Difference[] {
  if (expected instanceof Label) {
    // The members of an enum are told apart as they are spelled, whatever else a label could mean.
    const isMember = form.members.includes(expected.value);
    const reading = isMember ? expected.value : expected.readingFor(given, rules.exactText === true);
    return compareValues(given, reading, rules, form, path);
  }
  if (given === expected || Object.is(given, expected)) return [];
  if (given instanceof Date && expected instanceof Date) return compareDates(given.toJSON(), expected.toJSON(), path);
  const [a, b] = [contentOf(given), contentOf(expected)];
  if (Array.isArray(a) && Array.isArray(b)) {
    const isOrdered = !(expected instanceof Set) && (rules.ordered === true || form.hasPositions);
    return (isOrdered ? compareInOrder : compareUnordered)(a, b, rules, form, path);
  }
  if (isRecord(a) && isRecord(b)) return compareRecords(a, b, rules, form, path);
  if (typeof a === "number" && typeof b === "number") return compareNumbers(a, b, rules, path);
  if (typeof a === "string" && typeof b === "string") {
    if (isIsoDate(a) && isIsoDate(b)) return compareDates(a, b, path);
    if (sameText(a, b, rules, form)) return [];
  }
  return [{ field: pathText(path), expected, given, reason: typeof b === "boolean" ? "wrong_flag" : "wrong_field" }];
}

type Fields = Record<string, unknown>;

function compareRecords(given: Fields, expected: Fields, rules: CompareRules, form: Form, path: Path): Difference[] {
  const keys = [...new Set([...Object.keys(expected), ...Object.keys(given)])];
  if (keys.length === 0 && ![Object.prototype, null].includes(Object.getPrototypeOf(expected))) {
    throw new ChainError(
      `${pathText(path) || "the answer"} is a ${expected.constructor.name}, whose content cannot be read, so any two would count as equal. Give it a toJSON(), or give the step its own compare().`,
    );
  }
  const fieldOf = (record: Fields, key: string): unknown => (Object.hasOwn(record, key) ? (record[key] ?? null) : null);
  return keys
    .filter((key) => !rules.ignore?.includes(key))
    .flatMap((key) => compareValues(fieldOf(given, key), fieldOf(expected, key), rules, form.at(key), [...path, key]));
}

function compareDates(given: string, expected: string, path: Path): Difference[] {
  if (given === expected) return [];
  const size = Math.abs(daysBetween(expected, given));
  return [{ field: pathText(path), expected, given, reason: "wrong_date", size, unit: "days" }];
}

function compareNumbers(given: number, expected: number, { money }: CompareRules, path: Path): Difference[] {
  const field = pathText(path);
  if (money && Number.isFinite(given) && Number.isFinite(expected)) return moneyDifference(field, given, expected);
  if (isFloatNoise(given, expected)) return [];
  const size = Math.min(Number.MAX_VALUE, Math.abs(given - expected));
  return [{ field, expected, given, reason: "wrong_number", size }];
}

export function significantDigits(value: number): number {
  return value.toExponential().replace(/e.*|\D/g, "").length;
}

/** Binary arithmetic, as in 0.1 + 0.2, leaves a number with all its digits in use and the last few wrong. */
function isFloatNoise(a: number, b: number): boolean {
  if (Number.isInteger(a) && Number.isInteger(b)) return false;
  const [gap, smaller] = [Math.abs(a - b), Math.min(Math.abs(a), Math.abs(b))];
  const isTiny = gap <= 1e-12 * Math.max(1, smaller) && (smaller === 0 || gap <= 1e-6 * smaller);
  return isTiny && Math.max(significantDigits(a), significantDigits(b)) >= 15;
}

/** In these formats a letter's case is part of the value. */
const CASED_FORMATS = ["base64", "base64url", "jwt", "nanoid", "ksuid"];

function sameText(a: string, b: string, { exactText }: CompareRules, { members, formats }: Form): boolean {
  if (a === b) return true;
  const areMembers = members.includes(a) && members.includes(b);
  if (exactText || areMembers || formats.some((format) => CASED_FORMATS.includes(format))) return false;
  if (formats.includes("uri") && URL.canParse(a) && URL.canParse(b)) return new URL(a).href === new URL(b).href;
  return textKey(a) === textKey(b);
}

const missing = (path: Path, entry: unknown): Difference => ({
  field: pathText(path),
  expected: entry,
  given: null,
  reason: "missing_entry",
});
const extra = (path: Path, entry: unknown): Difference => ({
  field: pathText(path),
  expected: null,
  given: entry,
  reason: "extra_entry",
});

function compareInOrder(given: unknown[], expected: unknown[], rules: CompareRules, form: Form, path: Path) {
  const differences = expected.flatMap((entry, index) =>
    index < given.length
      ? compareValues(given[index], entry, rules, form.at(index), [...path, index])
      : missing(path, entry),
  );
  return [...differences, ...given.slice(expected.length).map((entry) => extra(path, entry))];
}

function compareUnordered(given: unknown[], expected: unknown[], rules: CompareRules, form: Form, path: Path) {
  const spare = [...given];
  const unmatched = [...expected.entries()].filter(([index, entry]) => {
    const match = spare.findIndex((other) => compareValues(other, entry, rules, form.at(index)).length === 0);
    if (match >= 0) spare.splice(match, 1);
    return match < 0;
  });
  const differences = unmatched.flatMap(([index, entry]): Difference[] => {
    // An unmatched string counts as missing. An unmatched record or number is more likely present but slightly wrong,
    // so it is compared with the closest spare entry.
    if (spare.length === 0 || typeof contentOf(entry) === "string") return [missing(path, entry)];
    const options = spare.map((other) => compareValues(other, entry, rules, form.at(index), [...path, index]));
    const closest = options.reduce((best, option) => (distance(option) < distance(best) ? option : best));
    spare.splice(options.indexOf(closest), 1);
    return closest;
  });
  return [...differences, ...spare.map((entry) => extra(path, entry))];
}

/** Fewer differences are closer, and among equally many, smaller ones. */
function distance(differences: readonly Difference[]): number {
  return differences.reduce((total, { size }) => total + 1 + (typeof size === "number" ? size / (size + 1) : 1), 0);
}
