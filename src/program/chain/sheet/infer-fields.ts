import type { SheetField, SheetFields } from "../../../answer/setup/fields.js";
import { readDate } from "../../../base/dates.js";
import { SetupError } from "../../../base/errors.js";
import { areCopied, stretchesOfDay } from "../../../base/in-text.js";
import { valueAt } from "../../../base/json.js";
import { count, groupBy } from "../../../base/lists.js";
import { listed } from "../../../base/words.js";
import { findName } from "../../../documents/data-set/names.js";
import { quoted } from "../../../documents/data-set/row.js";
import type { Listed } from "../../../documents/document.js";
import { textKey } from "../../../step/text-key.js";

// The labels of a column decide what kind of field it is.

const MOST_CHOICES = 500;
/** A column may have a few odd cells, each of which then gets an error that names its row. */
const MOSTLY = 0.75;
/**
 * The share of rows whose value occurs only once estimates how often a new document has a new value (Good, 1953). Below
 * the first share a column is a choice. Up to the second it is one only if its values cannot be copied from the text.
 */
const UNSEEN = { closed: 0.02, open: 0.2 };

interface Labelled {
  text: string;
  typed: string;
  value: unknown;
  readings: readonly unknown[];
}

function labelsIn(documents: readonly Listed[], column: string): Labelled[] {
  return documents.flatMap(({ text, truth, row }) => {
    const name = findName([...Object.keys(Object(truth)), ...Object.keys(row?.labels ?? {})], column);
    const [value, label] = name === undefined ? [] : [valueAt(truth, [name]), row?.labels?.[name]];
    if (!label && (value ?? "") === "") return [];
    const typed = label?.typed ?? String(value);
    return {
      text,
      typed,
      value,
      readings: label?.readings ?? (typeof value === "string" ? [...readDate(value).values()] : [value]),
    };
  });
}

function fieldOf(labels: readonly Labelled[], column: string): SheetField {
  const areMostly = (test: (label: Labelled) => boolean): boolean => count(labels, test) >= MOSTLY * labels.length;
  const numberIn = ({ readings }: Labelled): unknown => readings.find((reading) => typeof reading === "number");
  if (areMostly(({ value }) => value instanceof Object)) {
    throw new SetupError(
      `--expect: the column ${column} holds lists or objects. Write a chain for it, starting from: chaingrade init DIR`,
    );
  }
  if (areMostly(({ value }) => typeof value === "boolean")) return { type: "flag" };
  // A leading zero, or more digits than a number holds, marks a code.
  const hasCodes = labels.some(({ typed }) => /^0\d+$|^\d{16,}$/.test(typed));
  // A date that has lost its format in a spreadsheet is a number, which only its text shows to be a day.
  const isPrintedDay = ({ readings, text }: Labelled): boolean =>
    readings.some((day) => typeof day === "string" && stretchesOfDay(day, text).length > 0);
  if (!hasCodes && areMostly((label) => numberIn(label) !== undefined) && !areMostly(isPrintedDay)) {
    return { type: "figure", copied: areCopied(labels.map((label) => ({ text: label.text, value: numberIn(label) }))) };
  }
  const copied = areCopied(labels.map(({ text, typed }) => ({ text, value: typed })));
  if (!hasCodes && areMostly(({ readings }) => readings.some((reading) => typeof reading === "string")))
    return { type: "date", copied };
  const alike = [...groupBy(labels, ({ typed }) => textKey(typed)).values()];
  const unseen = count(alike, (same) => same.length === 1) / labels.length;
  if (alike.length > MOST_CHOICES || unseen > (copied ? UNSEEN.closed : UNSEEN.open)) return { type: "text", copied };
  const commonest = (same: readonly Labelled[]): string =>
    [...groupBy(same, ({ typed }) => typed)].sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ?? "";
  return { type: "choice", values: alike.map(commonest).sort() };
}

export function inferFields(documents: readonly Listed[], columns: readonly string[], source: string): SheetFields {
  const entries = columns.map((column) => {
    const labels = labelsIn(documents, column);
    if (labels.length === 0) {
      const known = new Set(documents.flatMap(({ truth }) => Object.keys(Object(truth))));
      throw new SetupError(
        `--expect: ${source} has no labels in a column "${column}". It has them in ${listed([...known].slice(0, 20).map(quoted))}.`,
      );
    }
    const { copied, ...field } = fieldOf(labels, column);
    return [
      column,
      { ...field, ...(copied && { copied }), ...(labels.length < documents.length && { optional: true }) },
    ];
  });
  return Object.fromEntries(entries);
}
