// Lists compare in any order by default. Where entry 2 answers input 2, that lets a wrong answer pass.
import { linesIn } from "../../../base/figures.js";
import { isRecord, pathText, sameJson } from "../../../base/json.js";
import { groupBy } from "../../../base/lists.js";
import type { Turn } from "./perfect-agent.js";
import { isWritable, passes } from "./quick-checks.js";

interface ListField {
  field: string;
  entries: unknown[];
  /** The whole value, with other entries in this list. */
  holding(entries: unknown[]): unknown;
}

/** The lists of a value that are not inside another list. */
function listsIn(value: unknown, path: string[] = []): ListField[] {
  if (Array.isArray(value)) return [{ field: pathText(path), entries: value, holding: (entries) => entries }];
  return Object.entries(isRecord(value) ? value : {}).flatMap(([key, part]) =>
    listsIn(part, [...path, key]).map((list) => ({
      ...list,
      holding: (entries: unknown[]) => ({ ...Object(value), [key]: list.holding(entries) }),
    })),
  );
}

/** Each count of things that an input can be said to hold: the entries of its lists, and the lines or items of its texts. */
function lengthsOf(input: unknown): number[] {
  if (Array.isArray(input)) return [input.length];
  if (isRecord(input)) return Object.values(input).flatMap(lengthsOf);
  return typeof input === "string" ? [linesIn(input).length, input.split(/[,;]/).length] : [];
}

/** A bare value has no id or name beside it to say which part of the input it answers. */
const isBare = (entry: unknown): boolean =>
  isRecord(entry) ? Object.keys(entry).length === 1 && Object.values(entry).every(isBare) : !Array.isArray(entry);

/** The lists of bare values that are as long as the input in all these turns at one step, and pass in another order. */
export async function listsInUngradedOrder(turns: readonly Turn[]): Promise<string[]> {
  const lists = turns
    .filter(isWritable)
    .flatMap((turn) => listsIn(turn.expected.written).map((list) => ({ ...list, turn })));
  const fields = [];
  for (const [field, own] of groupBy(lists, (list) => list.field)) {
    if (!own.every(({ entries, turn }) => entries.every(isBare) && lengthsOf(turn.input).includes(entries.length))) {
      continue;
    }
    const mixed = own.find(({ entries }) => entries.some((entry) => !sameJson(entry, entries[0])));
    const rotated = mixed?.holding([...mixed.entries.slice(1), mixed.entries[0]]);
    if (mixed && (await passes(mixed.turn, rotated))) fields.push(field);
  }
  return fields;
}
