import Papa from "papaparse";
import { printable } from "../../base/words.js";

/** What a spreadsheet would run, in plain and in full-width forms. */
const FORMULA = /^\s*[=+\-@＝＋－＠]/;
/**
 * Where the list separator is a semicolon, a spreadsheet can start a new cell inside the quotes: after a semicolon, or
 * after a line break. A bullet or a signed figure at the start of a line can run nothing, and stays as it is.
 */
const INNER_FORMULA = /;(?=[\s"]*[=+\-@＝＋－＠])|\n(?=[ \t"]*(?:[=＝]|[+\-@＋－＠][^\s(|!]*[(|!]))/g;

/** With a byte order mark, or Excel takes UTF-8 for the local code page. */
export function toCsv(columns: readonly string[], rows: readonly Record<string, unknown>[]): string {
  const text = (value: string): string => printable(value).replace(INNER_FORMULA, "$&'");
  const data = rows.map((row) =>
    columns.map((column) => row[column]).map((value) => (typeof value === "string" ? text(value) : value)),
  );
  return `\ufeff${Papa.unparse({ fields: columns.map(text), data }, { escapeFormulae: FORMULA })}\r\n`;
}
