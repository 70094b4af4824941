import { closestStretch, standsIn, stretchesOf, stretchesOfDay } from "../base/in-text.js";
import { leavesOf } from "../base/json.js";
import { oneTo } from "../base/lists.js";
import type { Example } from "./mitigation.js";

const MOST_WHOLE_LINES = 12;
/** An answer with more values, or with a list, rests on the whole text: on what it leaves out, too. */
const MOST_VALUES = 8;
/** A total is often printed several times, and the last is usually the one that counts. */
const MOST_PLACES = 3;
const GAP = "…";

function linesHolding(value: unknown, data: string, lines: readonly string[]): number[] {
  if (typeof value === "number")
    return lines.flatMap((line, index) => (standsIn(value, line) ? index : [])).slice(-MOST_PLACES);
  if (typeof value !== "string") return [];
  const exact = [...stretchesOf(value, data), ...stretchesOfDay(value, data)];
  const lineAt = (place: number): number => data.slice(0, place).split("\n").length - 1;
  const found = exact.length > 0 ? exact.slice(0, 1) : [closestStretch(value, data) ?? []].flat();
  return found.flatMap(({ start, end }) => oneTo(lineAt(end) - lineAt(start) + 1).map((n) => lineAt(start) + n - 1));
}

/** A long example, cut to its first line and the lines around its answers. It stays whole unless all are found. */
export function cutToAnswers(example: Example): Example {
  const { data, answer, turns } = example;
  const lines = data.split("\n");
  const values = leavesOf(answer).filter(({ value }) => value !== null);
  if (
    turns ||
    lines.length <= MOST_WHOLE_LINES ||
    values.length > MOST_VALUES ||
    values.some(({ path }) => path.some((key) => typeof key === "number"))
  )
    return example;
  const places = values.map(({ value }) => linesHolding(value, data, lines));
  if (places.length === 0 || places.some((found) => found.length === 0)) return example;
  const isKept = (index: number): boolean => index === 0 || places.flat().some((place) => Math.abs(place - index) <= 1);
  return {
    ...example,
    data: lines.flatMap((line, index) => (isKept(index) ? line : isKept(index - 1) ? GAP : [])).join("\n"),
  };
}
