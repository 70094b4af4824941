// A cell such as 3.10 is a price or a version. So a label keeps what was typed, and is read as what is asked of it.
import { copyOf } from "../../base/copy.js";
import { readDate } from "../../base/dates.js";
import type { Eventual } from "../../base/eventual.js";
import { isRecord } from "../../base/json.js";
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
export interface LabelSource {
  cell: TypedCell;
  /** The text of its document. */
  document: string;
  /** It does not have just one reading of the kind that the rest of its column has. */
  isInDoubt: boolean;
  /** Stops the run with the label's row and column, since it has not just one of these readings. */
  refuse(readings: readonly unknown[]): never;
}

export const kindOf = (value: unknown): string => (value === null ? "null" : typeof value);

/** A place in a right answer that holds a label. Wherever it is written down, it is `value`. */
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
    // Against a day in the same form, a wrong one is measured in days.
    const isLike = (spelling: string): boolean =>
      textKey(spelling) === textKey(given) || (isIsoDate(spelling) && isIsoDate(given));
    return [typed, ...spellings].find(isLike) ?? typed;
  }
}

/** A data set's row, which hands its labels to the user's code. What that code returns has a `Label` wherever it holds one. */
export class RowTruth {
  constructor(readonly ask: (code: (truth: unknown) => Eventual<unknown>) => Promise<unknown>) {}
}

/** Runs the user's `expect` on a truth. */
export function consult(truth: unknown, code: (truth: unknown) => Eventual<unknown>): Eventual<unknown> {
  return truth instanceof RowTruth ? truth.ask(code) : code(copyOf(truth));
}

export const isPlainRecord = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;

/** A copy of a list or an object with each part changed. Any other value is given back as it is. */
export function mapParts(value: unknown, change: (part: unknown, key: string | number) => unknown): unknown {
  if (Array.isArray(value)) return value.map(change);
  if (isPlainRecord(value))
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, change(part, key)]));
  if (!isRecord(value) || Object.getPrototypeOf(value) !== null) return value;
  // A row that was handed back whole refuses a missing label when it is read, so only what is asked for may be read.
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
