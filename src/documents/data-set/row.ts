// What the readers of sheets and of JSON have in common.
import { SetupError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { clip, listed } from "../../base/words.js";
import { nameKey } from "./names.js";

export interface Row {
  /** As a spreadsheet numbers it. In JSON Lines it is the line, and in JSON the place in the list. */
  number: number;
  /** An empty cell is left out. */
  cells: Map<string, unknown>;
}

export interface Rows {
  columns: string[];
  rows: Row[];
  /** Present if every cell is text. */
  delimiter?: string;
}

export function tooManyRows(path: string): SetupError {
  return new SetupError(`${path} has more than the limit of ${LIMITS.docs.toLocaleString("en-US")} rows. Split it.`);
}

export const isFilled = (cell: unknown): boolean => typeof cell !== "string" || cell.trim() !== "";

/** A cell or a name as a message shows it. */
export const quoted = (cell: string): string => JSON.stringify(clip(cell, 40));

export function noColumn(path: string, flag: string, wanted: string, columns: readonly string[]): SetupError {
  const names = listed(columns.slice(0, 20).map(quoted));
  return new SetupError(`${path} has no column "${wanted}". Name the right one with ${flag}. It has ${names}.`);
}

export function refuseRepeatedNames(place: string, names: readonly string[]): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(nameKey(name))) throw new SetupError(`${place}: two columns are named "${name}". Rename one.`);
    seen.add(nameKey(name));
  }
}
