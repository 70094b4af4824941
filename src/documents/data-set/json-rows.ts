// The rows of a JSON or JSON Lines file.
import { extname } from "node:path";
import { createScanner } from "jsonc-parser";
import { SetupError } from "../../base/errors.js";
import { isRecord, tryParseJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { parseJsonText } from "../json-text.js";
import { findName, nameKey } from "./names.js";
import { isFilled, type Row, type Rows, refuseRepeatedNames, tooManyRows } from "./row.js";

interface NumberedValue {
  number: number;
  value: unknown;
}

export function jsonRows(path: string, text: string, textColumn: string): Rows {
  const spellings = new Map<string, string>();
  const rows = entriesOf(path, withNullForNaN(text), textColumn).map(({ number, value }): Row => {
    const place = `${path}, row ${number}`;
    if (!isRecord(value)) {
      throw new SetupError(`${place}: a row must be a plain object, such as {"text": "…", "total": 5}.`);
    }
    refuseRepeatedNames(place, Object.keys(value));
    for (const name of Object.keys(value)) if (!spellings.has(nameKey(name))) spellings.set(nameKey(name), name);
    const filled = Object.entries(value).filter(([, cell]) => isFilled(cell));
    return {
      number,
      cells: new Map(filled.map(([name, cell]) => [name, typeof cell === "string" ? cell.trim() : cell])),
    };
  });
  return { columns: [...spellings.values()], rows };
}

const STRING_OR_NAN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\bNaN\b/g;

/** Python's json module writes an empty cell of pandas as NaN, which is not JSON. */
function withNullForNaN(text: string): string {
  return text.includes("NaN") ? text.replace(STRING_OR_NAN, (token) => (token === "NaN" ? "null" : token)) : text;
}

/**
 * Finds the rows by the content, whatever the file's ending: a list, an object that holds a list, one row, or a row on
 * each line.
 */
function entriesOf(path: string, text: string, textColumn: string): NumberedValue[] {
  if (isJsonLines(text)) return lineEntries(path, text);
  const whole = parseJsonText(path, text);
  const mayWrapRows = isRecord(whole) && extname(path).toLowerCase() === ".json";
  const list = mayWrapRows ? wrappedRows(path, whole, textColumn) : whole;
  if (!Array.isArray(list)) return [{ number: 1, value: whole }];
  if (list.length > LIMITS.docs) throw tooManyRows(path);
  return list.map((value, index) => ({ number: index + 1, value }));
}

/** In JSON Lines the first line is a whole value, and more follows it. */
function isJsonLines(text: string): boolean {
  const [first = "", second] = text.trim().split("\n", 2);
  return second !== undefined && tryParseJson(first) !== undefined;
}

function lineEntries(path: string, text: string): NumberedValue[] {
  const entries: NumberedValue[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (!isFilled(line)) continue;
    if (entries.length === LIMITS.docs) throw tooManyRows(path);
    entries.push({ number: index + 1, value: parseJsonText(path, line.trim(), index + 1) });
  }
  return entries;
}

/** The list of rows that an object holds. Undefined if the object is a row itself, whose labels may be lists too. */
function wrappedRows(path: string, object: Record<string, unknown>, textColumn: string): unknown[] | undefined {
  const hasText = (value: unknown): boolean => {
    if (!isRecord(value)) return false;
    const name = findName(Object.keys(value), textColumn);
    return name !== undefined && !Array.isArray(value[name]);
  };
  const lists = Object.values(object).filter((part) => Array.isArray(part));
  const listsOfTexts = lists.filter((list) => list.some(hasText));
  if (!hasText(object)) {
    const likely = listsOfTexts.length > 0 ? listsOfTexts : lists;
    return likely.length === 1 ? likely[0] : undefined;
  }
  if (listsOfTexts.length === 0) return undefined;
  throw new SetupError(
    `${path} could be one row, or a list of rows: both the object and the entries of its list have "${textColumn}". Put the object in [ ] if it is one row, or else keep only the list.`,
  );
}

/** How deep a row can lie: at the top level, in a list, or in a list inside an object. */
const DEEPEST_ROW = 2;

/**
 * Throws if the start of a file already has too many rows. The start is cut off and cannot be parsed, so its objects
 * are counted.
 */
export function refuseLongJson(path: string, start: string): void {
  const scanner = createScanner(start, true);
  // For the file, and for each list or object that is open, how many objects it has held so far.
  const counts = [0];
  while (scanner.getPosition() < start.length) {
    scanner.scan();
    const mark = start[scanner.getTokenOffset()];
    const depth = counts.length - 1;
    if (mark === "{" && depth <= DEEPEST_ROW) {
      const objects = (counts[depth] ?? 0) + 1;
      if (objects > LIMITS.docs) throw tooManyRows(path);
      counts[depth] = objects;
    }
    if (mark === "{" || mark === "[") counts.push(0);
    if ((mark === "}" || mark === "]") && depth > 0) counts.pop();
  }
}
