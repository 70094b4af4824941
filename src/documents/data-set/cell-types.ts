// A spreadsheet's file holds only text. What a cell means follows from its whole column: "1,250" beside "3,5" is 1.25.
import { isValid } from "date-fns/isValid";
import { lightFormat } from "date-fns/lightFormat";
import { parse } from "date-fns/parse";
import { readNumber } from "../../base/figures.js";
import { tryParseJson } from "../../base/json.js";
import { count } from "../../base/lists.js";
import { clip } from "../../base/words.js";
import type { JsonSchema } from "../../chain/json-schema.js";

/** `flaw` says why the cell has no value that can be trusted, and what to do. */
export type Cell = { value: unknown; flaw?: undefined } | { flaw: string };
type Reader = (cell: string) => Cell;

const OR_AS_TEXT = "or declare the column as z.string() in truthFile";
const SHEET_ERROR = /^#(N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!|#+)$/;
const asText: Reader = (value) => ({ value });
const flawed = (cell: string, why: string): Cell => ({ flaw: `${JSON.stringify(clip(cell, 40))} ${why}` });

/** How to read the cells of one column. `declared` is what a `truthFile` schema says of it. */
export function columnReader(cells: readonly string[], delimiter: string, declared: JsonSchema = {}): Reader {
  const read = typedReader(cells, delimiter, declared);
  return (cell) => (SHEET_ERROR.test(cell) ? flawed(cell, "is a spreadsheet's error. Correct the cell") : read(cell));
}

function typedReader(cells: readonly string[], delimiter: string, declared: JsonSchema): Reader {
  const { type, format } = declared.anyOf?.[0] ?? declared;
  if (type === "string") return (format === "date" && dateReader(cells)) || asText;
  const isMostly = (test: (cell: string) => unknown): boolean => 2 * count(cells, test) > cells.length;
  if (type === "boolean") return booleanReader(/^(true|yes|y|1)$/i, /^(false|no|n|0)$/i);
  if (isMostly((cell) => /^(true|false)$/i.test(cell))) return booleanReader(/^true$/i, /^false$/i);
  const [symbol, ...others] = new Set(cells.flatMap((cell) => /\p{Sc}/u.exec(cell) ?? []));
  // A spreadsheet saves an amount as it shows it. Where the currencies differ, the sign is part of the label.
  const bare = (cell: string): string =>
    symbol && others.length === 0 ? cell.replace(symbol, "").replace(/^(-?)\s+|\s+$/g, "$1") : cell;
  // A leading zero, or more digits than a number holds, marks a code.
  const isCode = cells.some((cell) => /^0\d+$|^\d{16,}$/.test(cell));
  if (type === "number" || type === "integer" || (!isCode && isMostly((cell) => readNumber(bare(cell)).length > 0))) {
    const read = numberReader(cells.map(bare), delimiter);
    return (cell) => read(bare(cell));
  }
  if (isMostly((cell) => /^[[{]/.test(cell) && tryParseJson(cell))) {
    return (cell) => {
      const value = tryParseJson(cell);
      return value === undefined ? flawed(cell, `is not JSON, as the other cells are. Correct it`) : { value };
    };
  }
  return dateReader(cells) ?? asText;
}

function booleanReader(yes: RegExp, no: RegExp): Reader {
  return (cell) =>
    yes.test(cell) || no.test(cell)
      ? { value: yes.test(cell) }
      : flawed(cell, `is not true or false. Correct it, ${OR_AS_TEXT}`);
}

const lastMark = (cell: string): string | undefined => /[.,](?=[^.,]*$)/.exec(cell)?.[0];

function numberReader(cells: readonly string[], delimiter: string): Reader {
  const marks = new Set<string>();
  for (const cell of cells) {
    const mark = lastMark(cell);
    if (!mark || readNumber(cell).length !== 1) continue;
    const isGrouping = cell.indexOf(mark) !== cell.lastIndexOf(mark);
    marks.add(isGrouping === (mark === ".") ? "," : ".");
  }
  return (cell) => {
    if (/^\d[.,]\d{1,5}E\+1\d$/.test(cell))
      return flawed(cell, "has been rounded by a spreadsheet. Write all its digits");
    const [value, other] = readNumber(cell);
    if (value === undefined) return flawed(cell, `is not a number, as the other cells are. Correct it, ${OR_AS_TEXT}`);
    if (other === undefined) return { value };
    if (marks.size === 1) return { value: marks.has(lastMark(cell) ?? "") ? value : other };
    // Where commas part the cells, a point is the decimal mark.
    if (marks.size === 0 && delimiter.startsWith(",") && lastMark(cell) === ".") return { value };
    return flawed(cell, `could be ${value} or ${other}. Write it with no thousands mark, or with a fourth decimal`);
  };
}

const DATE_FORMS = ["y M d", "d M y", "M d y", "d MMMM y", "MMMM d y"];

function dayIn(cell: string, form: string): string | undefined {
  const day = parse(cell.replace(/[\s,./-]+/g, " "), form, 0);
  return isValid(day) && day.getFullYear() >= 1000 ? lightFormat(day, "yyyy-MM-dd") : undefined;
}

/** A spreadsheet saves a date in its locale's form. A column that is all in one such form reads as YYYY-MM-DD. */
function dateReader(cells: readonly string[]): Reader | undefined {
  if (cells.every((cell) => /^\d{4}-\d\d-\d\d$/.test(cell))) return undefined;
  const forms = DATE_FORMS.filter((form) => cells.every((cell) => cell.length < 30 && dayIn(cell, form)));
  if (forms.length === 0) return undefined;
  return (cell) => {
    const [value, other] = new Set(forms.map((form) => dayIn(cell, form)));
    return other ? flawed(cell, `could be ${value} or ${other}. Write dates as YYYY-MM-DD, ${OR_AS_TEXT}`) : { value };
  };
}
