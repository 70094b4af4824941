// A cell such as 3.10 may be a price or a version. So a label keeps the text that was typed, and is read as whatever
// type it is compared with.

import { copyOf } from "../../base/copy.js";
import { readDate } from "../../base/dates.js";
import type { Eventual } from "../../base/eventual.js";
import { isPlainRecord, isRecord } from "../../base/json.js";
import { isIsoDate } from "../difference.js";
import { textKey } from "../text-key.js";

/** A cell of a data set that may be more than text, as a log holds it. */
export interface TypedCell {
  typed: string;
  /** What it can mean besides: numbers, days as YYYY-MM-DD, a boolean, a list, an object or null. */
  readings: unknown[];
  /** Other texts that say the same, such as a printed date's YYYY-MM-DD. */
  spellings?: string[];
}

/** Where a label comes from. */
interface LabelSource {
  cell: TypedCell;
  /** The text of its document. */
  document: string;
  /** The cell is ambiguous or unreadable as the kind of value that its column holds. */
  isInDoubt: boolean;
  /** Throws an error that names the label's row and column, because it has none or several of these readings. */
  refuse(readings: readonly unknown[]): never;
}

export const kindOf = (value: unknown): string => (value === null ? "null" : typeof value);

/** Marks a place in a right answer that came from a data set's cell. It is serialised as its `value`. */
export class Label {
  constructor(
    readonly value: unknown,
    readonly source: LabelSource,
  ) {}

  toJSON(): unknown {
    return this.value;
  }

  /** What to compare an answer with: the label as a value of that answer's kind, if it can be read as one. */
  readingFor(given: unknown, isExact: boolean): unknown {
    if (typeof given === "string") return this.textFor(given, isExact);
    const { cell, isInDoubt, refuse } = this.source;
    const readings = cell.readings.filter((reading) => kindOf(reading) === kindOf(given));
    if (readings.length === 1) return readings[0];
    if (typeof this.value !== "string" || given === null) return this.value;
    const isUnreadable = isInDoubt && cell.readings.length === 0;
    return readings.length > 1 || isUnreadable ? refuse(readings) : this.value;
  }

  private textFor(given: string, isExact: boolean): unknown {
    const { cell, document, refuse } = this.source;
    const { typed, readings } = cell;
    if (textKey(given) === textKey(typed)) return typed;
    const days = readings.filter((reading) => typeof reading === "string");
    if (isExact) return typed;
    if (days.length > 1 && days.includes(given)) return refuse(days);
    const spellings = [...(cell.spellings ?? []), ...(days.length === 1 ? days : [])];
    const [printedDay, otherDay] = new Set(document.includes(given) ? readDate(given).values() : []);
    if (printedDay && !otherDay && [typed, ...spellings].includes(printedDay)) return given;
    // A wrong ISO date is compared with the label's ISO spelling, so that the difference can be measured in days.
    const isLike = (spelling: string): boolean =>
      textKey(spelling) === textKey(given) || (isIsoDate(spelling) && isIsoDate(given));
    return [typed, ...spellings].find(isLike) ?? typed;
  }
}

/**
 * The truth of a data set's row. `ask` runs the user's code on it, and puts a `Label` wherever the result holds one of
 * its cells.
 */
export class RowTruth {
  constructor(readonly ask: (code: (truth: unknown) => Eventual<unknown>) => Promise<unknown>) {}
}

/** Runs the user's `expect` on a truth. */
export function consult(truth: unknown, code: (truth: unknown) => Eventual<unknown>): Eventual<unknown> {
  return truth instanceof RowTruth ? truth.ask(code) : code(copyOf(truth));
}

/** A copy of a list or an object with each part changed. Any other value is given back as it is. */
export function mapParts(value: unknown, change: (part: unknown, key: string | number) => unknown): unknown {
  if (Array.isArray(value)) return value.map(change);
  if (isPlainRecord(value)) {
    const changed = { ...value };
    for (const key in changed) changed[key] = change(changed[key], key);
    return changed;
  }
  if (!isRecord(value) || Object.getPrototypeOf(value) !== null) return value;
  // This is a row's proxy, which throws when a missing label is read. So its parts are changed lazily, as they are
  // read.
  return new Proxy(value, {
    get: (row, key) => (typeof key === "string" ? change(row[key], key) : undefined),
  });
}

export function withoutLabels(value: unknown): unknown {
  return value instanceof Label ? value.value : mapParts(value, withoutLabels);
}

/** A right answer with the labels back in their places, so that the given answer decides how each is read. */
export function withLabelsOf(labelled: unknown, answer: unknown): unknown {
  if (labelled instanceof Label) return labelled;
  return mapParts(answer, (part, key) => withLabelsOf(Object(labelled)[key], part));
}
