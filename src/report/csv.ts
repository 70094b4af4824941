import Papa from "papaparse";
import { clip, oneLine } from "../base/words.js";

/** Excel's limit on a cell is a little above this. */
const LONGEST_CELL = 32_000;
/** What a spreadsheet would run, in plain and in full-width forms. */
const FORMULA = /^[=+\-@＝＋－＠]/;

/** With a byte order mark, or Excel takes UTF-8 for the local code page. */
export function toCsv(columns: readonly string[], rows: readonly Record<string, unknown>[]): string {
  // Where the list separator is a semicolon, a spreadsheet can start a new cell after one, inside the quotes.
  const text = (value: string): string =>
    clip(oneLine(value), LONGEST_CELL).replace(/;(?=[\s"]*[=+\-@＝＋－＠])/g, ";'");
  const data = rows.map((row) =>
    columns.map((column) => row[column]).map((value) => (typeof value === "string" ? text(value) : value)),
  );
  return `\ufeff${Papa.unparse({ fields: columns.map(text), data }, { escapeFormulae: FORMULA })}\r\n`;
}
