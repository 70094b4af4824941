import { isRecord, pathText } from "../base/json.js";
import { type Difference, daysBetween, isIsoDate, moneyDifference, textKey } from "./difference.js";

/** Adjusts the default comparison. */
export interface CompareRules {
  /** Lists must be in the expected order. By default any order passes. */
  ordered?: boolean;
  /** Text must match letter for letter. By default case, spacing and punctuation at its ends do not count. */
  exactText?: boolean;
  /** Numbers are amounts: they match to the cent, and `--tolerance` applies. */
  money?: boolean;
  /** Keys that are not graded, at any depth. */
  ignore?: readonly string[];
}

type Path = readonly (string | number)[];

/** Absorbs the noise of binary arithmetic, as in 0.1 + 0.2, and nothing that a model could write on purpose. */
const FLOAT_NOISE = 1e-12;

/** The default comparison: field by field, at any depth. */
export function compareValues(given: unknown, expected: unknown, rules: CompareRules, path: Path = []): Difference[] {
  if (given === expected) return [];
  if (Array.isArray(given) && Array.isArray(expected)) return compareLists(given, expected, rules, path);
  if (isRecord(given) && isRecord(expected)) {
    const keys = [...new Set([...Object.keys(expected), ...Object.keys(given)])];
    return keys
      .filter((key) => !rules.ignore?.includes(key))
      .flatMap((key) => compareValues(given[key] ?? null, expected[key] ?? null, rules, [...path, key]));
  }
  const field = pathText(path);
  if (typeof given === "number" && typeof expected === "number") {
    if (rules.money) return moneyDifference(field, given, expected);
    const size = Math.min(Number.MAX_VALUE, Math.abs(given - expected));
    const wholeNumbers = Number.isInteger(given) && Number.isInteger(expected);
    if (!wholeNumbers && size <= FLOAT_NOISE * Math.max(1, Math.abs(expected))) return [];
    return [{ field, expected, given, reason: "wrong_number", size }];
  }
  if (typeof given === "string" && typeof expected === "string") {
    if (isIsoDate(given) && isIsoDate(expected)) {
      return [
        { field, expected, given, reason: "wrong_date", size: Math.abs(daysBetween(expected, given)), unit: "days" },
      ];
    }
    if (!rules.exactText && textKey(given) === textKey(expected)) return [];
  }
  return [{ field, expected, given, reason: typeof expected === "boolean" ? "wrong_flag" : "wrong_field" }];
}

function compareLists(given: unknown[], expected: unknown[], rules: CompareRules, path: Path): Difference[] {
  const spare = [...given];
  const unmatched = [...expected.entries()].filter(([, entry]) => {
    const match = rules.ordered ? -1 : spare.findIndex((other) => compareValues(other, entry, rules).length === 0);
    if (match >= 0) spare.splice(match, 1);
    return match < 0;
  });
  const field = pathText(path);
  const differences = unmatched.flatMap(([index, entry]): Difference[] => {
    // A word that is not in a set is missing; a record or a number is more likely there, and a little off.
    const pairs = rules.ordered || typeof entry !== "string";
    if (spare.length === 0 || !pairs) return [{ field, expected: entry, given: null, reason: "missing_entry" }];
    const options = (rules.ordered ? spare.slice(0, 1) : spare).map((other) =>
      compareValues(other, entry, rules, [...path, index]),
    );
    const closest = options.reduce((best, option) => (distance(option) < distance(best) ? option : best));
    spare.splice(options.indexOf(closest), 1);
    return closest;
  });
  return [...differences, ...spare.map((entry) => ({ field, expected: null, given: entry, reason: "extra_entry" }))];
}

/** Fewer differences are closer, and among equally many, smaller ones. */
function distance(differences: readonly Difference[]): number {
  return differences.reduce((total, { size }) => total + 1 + (typeof size === "number" ? size / (size + 1) : 1), 0);
}
