// Expected beside given, laid out alike, with the places marked where they differ.
import { type ChangeObject, diffArrays } from "diff";
import { isRecord, sameJson } from "../../base/json.js";
import { count } from "../../base/lists.js";
import type { Detail, Marked } from "./explorer-data.js";

/** Past this many changed words, marks would cover everything and take long to find. */
const MOST_CHANGES = 600;
const MOST_ENTRIES = 50;
const WORDS = /-?\d[\d.]*|[\p{L}_]+|\s+|./gsu;

/** A line for each field, and for each entry of a list in it. `keys` sets the order of the fields. */
function laidOut(value: unknown, keys: string[]): string {
  return JSON.stringify(value ?? null, keys, 1).replace(/\n {3,}|\n {2}(?=[}\]])/g, " ");
}

function keysIn(values: unknown[]): string[] {
  const keys = new Set<string>();
  JSON.stringify(values, (key, value) => keys.add(key) && value);
  return [...keys];
}

const similarity = (a: unknown, b: unknown): number =>
  isRecord(a) && isRecord(b) ? count(Object.keys(a), (key) => sameJson(a[key], b[key])) : Number(sameJson(a, b));

/** Lists mostly compare in any order, so each expected entry moves to the place of the given one that is most like it. */
function inOrderOf(given: unknown, expected: unknown): unknown {
  if (Array.isArray(given) && Array.isArray(expected) && expected.length <= MOST_ENTRIES) {
    const places = expected.map((entry) => {
      const scores = given.slice(0, MOST_ENTRIES).map((other) => similarity(entry, other));
      return { entry, place: scores.indexOf(Math.max(...scores)) };
    });
    return places.sort((a, b) => a.place - b.place).map(({ entry }) => entry);
  }
  if (!isRecord(given) || !isRecord(expected)) return expected;
  return Object.fromEntries(Object.entries(expected).map(([key, value]) => [key, inOrderOf(given[key], value)]));
}

function sideOf(changes: readonly ChangeObject<string[]>[], own: "added" | "removed"): Marked {
  const parts: Marked = [""];
  for (const change of changes) {
    if ((change.added || change.removed) && !change[own]) continue;
    if (change[own] === (parts.length % 2 === 1)) parts.push("");
    parts[parts.length - 1] += change.value.join("");
  }
  return parts;
}

/** An answer that is right has nothing marked, however it is worded. */
export function contrast(expected: unknown, given: unknown, isWrong: boolean): Detail {
  const keys = keysIn([expected, given]);
  const moved = inOrderOf(given, expected);
  // Where the order is all that differs, it is the mistake.
  const wanted = laidOut(isWrong && sameJson(moved, given) ? expected : moved, keys);
  if (given === undefined) return { kind: "contrast", expected: [wanted], given: ["(no answer could be read)"] };
  const got = laidOut(given, keys);
  const changes =
    isWrong && diffArrays<string>(wanted.match(WORDS) ?? [], got.match(WORDS) ?? [], { maxEditLength: MOST_CHANGES });
  return changes
    ? { kind: "contrast", expected: sideOf(changes, "removed"), given: sideOf(changes, "added") }
    : { kind: "contrast", expected: [wanted], given: [got] };
}
