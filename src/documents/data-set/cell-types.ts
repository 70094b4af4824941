// A spreadsheet's file holds only text. The user's code gets each cell as the kind of value that its column mostly holds.
import { readNumber } from "../../base/figures.js";
import { groupBy, sum } from "../../base/lists.js";
import type { JsonSchema } from "../../step/json-schema.js";
import type { TypedCell } from "../../step/labels/label.js";
import { EMPTY_LABEL } from "../document.js";
import {
  booleansOf,
  dayReader,
  isBoolean,
  isNullWord,
  isRoundedBySheet,
  numberReader,
  structuresOf,
} from "./cell-readings.js";
import { quoted } from "./row.js";

export interface Cell {
  /** What the user's code gets. */
  value?: unknown;
  /** Why there is no value that can be trusted, and what to do. */
  flaw?: string;
  /** Absent where the cell is text and nothing else. */
  label?: TypedCell;
}

type CellKind = "number" | "boolean" | "structure" | "day";

const OR_AS_TEXT = "or declare the column as z.string() in truthFile";
const SHEET_ERROR = /^#(N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!|#+)$/;
const NOT_OF_KIND: Record<CellKind, string> = {
  number: `is not a number, as the other cells are. Correct it, ${OR_AS_TEXT}`,
  boolean: `is not true or false. Correct it, ${OR_AS_TEXT}`,
  structure: "is not JSON, as the other cells are. Correct it",
  day: `is not a date. Write it as YYYY-MM-DD, ${OR_AS_TEXT}`,
};

/** The message for a cell that has several readings of the kind that is needed. */
export function ambiguity(cell: string, readings: readonly unknown[]): string {
  const fix =
    typeof readings[0] === "string"
      ? "Write dates as YYYY-MM-DD"
      : "Write it as a plain number, with no thousands mark or with a fourth decimal";
  return `${quoted(cell)} could be ${readings.join(" or ")}. ${fix}`;
}

function declaredKind(declared: JsonSchema): CellKind | "text" | undefined {
  const { type, format } = declared.anyOf?.[0] ?? declared;
  if (type === "string") return format === "date" ? "day" : "text";
  if (type === "number" || type === "integer") return "number";
  return type === "boolean" ? type : type === "array" || type === "object" ? "structure" : undefined;
}

const FULL_DATE = /^(?=.*\d{4})(?:\d+|[a-z]+)(?:[\s,./-]+(?:\d+|[a-z]+)){2}\.?$/i;

function majorityKind(cells: readonly string[], daysOf: (cell: string) => string[]): CellKind | "text" {
  // Labels repeat a lot, so each distinct one is tested once.
  const repeats = [...groupBy(cells, (cell) => cell)];
  const isMostly = (test: (cell: string) => boolean): boolean =>
    2 * sum(repeats, ([cell, same]) => (test(cell) ? same.length : 0)) > cells.length;
  if (isMostly(isBoolean)) return "boolean";
  const [symbol = "", ...others] = new Set(cells.flatMap((cell) => /\p{Sc}/u.exec(cell) ?? []));
  // A spreadsheet saves an amount as it shows it. Where the currencies differ, the sign is part of the label.
  const isNumber = (cell: string): boolean =>
    readNumber(others.length > 0 ? cell : cell.replace(symbol, "")).length > 0;
  // A leading zero, or more digits than a number holds, marks a code.
  const isCode = cells.some((cell) => /^0\d+$|^-?\d{16,}$/.test(cell));
  if (!isCode && isMostly(isNumber)) return "number";
  if (isMostly((cell) => structuresOf(cell).length > 0)) return "structure";
  return cells.length > 0 && cells.every((cell) => FULL_DATE.test(cell) && daysOf(cell).length > 0) ? "day" : "text";
}

/**
 * A JSON value other than a string keeps its type. Only a whole number or a boolean shows how it was typed, so only
 * those become labels.
 */
function jsonCell(value: unknown): Cell {
  const hasOneSpelling = Number.isSafeInteger(value) || typeof value === "boolean";
  return hasOneSpelling ? { value, label: { typed: String(value), readings: [value] } } : { value };
}

/**
 * Reads the cells of one column, where an empty one is undefined. A JSON file has no `delimiter`, and its values keep
 * their types. `declared` is what a `truthFile` schema says of the column.
 */
export function readColumn(column: readonly unknown[], delimiter: string | undefined, declared: JsonSchema): Cell[] {
  const texts = column.filter((cell) => typeof cell === "string");
  const filled = texts.filter((cell) => !isNullWord(cell));
  const distinct = [...new Set(filled)];
  const readers = {
    number: numberReader(distinct, delimiter ?? ","),
    boolean: booleansOf,
    structure: structuresOf,
    day: dayReader(distinct),
  };
  const ownKind = declaredKind(declared);
  const kind = delimiter ? (ownKind ?? majorityKind(filled, readers.day)) : "text";
  // "NO" or "1" is a boolean only if the whole column is. Otherwise it may be a country or a count.
  const areBooleans = kind === "boolean" || distinct.every((cell) => booleansOf(cell).length > 0);
  // pandas saves whole numbers as 3.0 once a column has a gap.
  const arePaddedIntegers = filled.length < column.length && distinct.every((cell) => /^-?\d+\.0$/.test(cell));

  function labelOf(typed: string): TypedCell {
    if (isNullWord(typed)) return { typed, readings: [null] };
    const [numbers, days] = [readers.number(typed), readers.day(typed)];
    const readings = [...numbers, ...days, ...(areBooleans ? booleansOf(typed) : []), ...structuresOf(typed)];
    const [day] = days.length === 1 && (numbers.length === 0 || kind === "day") ? days : [];
    if (arePaddedIntegers && !day) return { typed, readings, spellings: [typed.slice(0, -2)] };
    if (day === undefined || day === typed) return { typed, readings };
    // A column that is declared as ISO dates is meant in that form, however it was typed.
    return ownKind === "day" ? { typed: day, readings, spellings: [typed] } : { typed, readings, spellings: [day] };
  }

  function read(typed: string): Cell {
    if (delimiter && SHEET_ERROR.test(typed))
      return { flaw: `${quoted(typed)} is a spreadsheet's error. Correct the cell` };
    if (delimiter && kind === "number" && isRoundedBySheet(typed)) {
      return { flaw: `${quoted(typed)} has been rounded by a spreadsheet. Write all its digits` };
    }
    const label = labelOf(typed);
    if (kind === "text") return label.readings.length > 0 ? { value: typed, label } : { value: typed };
    if (ownKind && isNullWord(typed)) {
      return declared.anyOf?.some(({ type }) => type === "null") ? { value: null, label } : { flaw: EMPTY_LABEL };
    }
    const values = readers[kind](typed);
    if (values.length === 1) return { value: values[0], label };
    return { flaw: values.length > 1 ? ambiguity(typed, values) : `${quoted(typed)} ${NOT_OF_KIND[kind]}`, label };
  }

  const cells = new Map([...new Set(texts)].map((typed) => [typed, read(typed)]));
  return column.map((cell) =>
    cell === undefined ? { flaw: EMPTY_LABEL } : (typeof cell === "string" && cells.get(cell)) || jsonCell(cell),
  );
}
