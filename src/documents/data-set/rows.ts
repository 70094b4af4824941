// The rows of a data set, as its file has them. Nothing here knows what a column means.
import { extname } from "node:path";
import Papa from "papaparse";
import { messageOf, SetupError } from "../../base/errors.js";
import { readTextFile } from "../../base/files.js";
import { isRecord, nestsDeeperThan, tryParseJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { count } from "../../base/lists.js";
import { clip, listed } from "../../base/words.js";
import { findName, nameKey } from "./names.js";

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

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down the header may stand, under a title and notes. */
const TOP_ROWS = 50;

/** `textColumn` is what tells the header from a title above it. */
export function readRows(path: string, textColumn: string): Rows {
  const kind = extname(path).toLowerCase();
  const isJson = [".json", ".jsonl", ".ndjson"].includes(kind);
  if (!isJson && ![".csv", ".tsv", ".tab", ".txt"].includes(kind)) {
    throw new SetupError(`${path} is not a folder, or a .csv, .tsv, .jsonl or .json file. Save it as one of those.`);
  }
  const text = readTextFile(path, LIMITS.dataSetBytes);
  const found = isJson ? jsonRows(path, text) : sheetRows(path, text, textColumn);
  if (found.rows.length === 0) throw new SetupError(`${path} holds no rows. Add one for each document.`);
  if (found.rows.length <= LIMITS.docs) return found;
  throw new SetupError(`${path} has more than the limit of ${LIMITS.docs.toLocaleString("en-US")} rows. Split it.`);
}

export function noColumn(path: string, flag: string, wanted: string, columns: readonly string[]): SetupError {
  if (columns.length === 0) return new SetupError(`${path} is empty. Give it a row for each document.`);
  const names = listed(columns.slice(0, 20).map((name) => JSON.stringify(clip(name, 40))));
  return new SetupError(`${path} has no column "${wanted}". Name the right one with ${flag}. It has ${names}.`);
}

function openQuote(path: string, row: number): SetupError {
  return new SetupError(
    `${path}, row ${row}: a cell opens with a quote that is not closed at its end. Put the whole cell in quotes, and double each quote inside it.`,
  );
}

function refuseTwins(place: string, names: readonly string[]): void {
  const keys = names.map(nameKey);
  const twice = names.find((_name, index) => keys.indexOf(keys[index] ?? "") !== index);
  if (twice) throw new SetupError(`${place}: two columns are named "${twice}". Rename one.`);
}

const isFilled = (cell: unknown): boolean => typeof cell !== "string" || cell.trim() !== "";

function sheetRows(path: string, text: string, textColumn: string): Rows {
  const { delimiter, headerAt, isSpaced } = layoutOf(path, text, textColumn);
  const { data, errors } = Papa.parse<string[]>(isSpaced ? closedUp(text, delimiter) : text, {
    delimiter,
    newline: "\n",
  });
  const broken = errors.find(({ row = 0 }) => row >= headerAt);
  if (broken) throw openQuote(path, (broken.row ?? 0) + 1);
  const header = (data[headerAt] ?? []).map((name) => name.trim());
  const columns = header.filter(Boolean);
  refuseTwins(`${path}, row ${headerAt + 1}`, columns);

  const width = header.findLastIndex(Boolean) + 1;
  const isHeader = (cells: string[]): boolean => header.every((name, index) => name === (cells[index]?.trim() ?? ""));
  const rows = data.flatMap((cells, index): Row | [] => {
    if (index <= headerAt || !cells.some(isFilled) || isHeader(cells)) return [];
    const stray = cells.findIndex((cell, column) => column >= width && isFilled(cell));
    if (stray >= 0) {
      throw new SetupError(
        `${path}, row ${index + 1}, column ${stray + 1}: the header has only ${width} columns. Name this one, or put the cell that holds ${JSON.stringify(delimiter)} in quotes.`,
      );
    }
    // Tools that write tabs often quote nothing, so two stray quotes, as in 5", would join the rows between them.
    const lines = delimiter === "\t" ? cells.join("\t").split("\n") : [];
    if (header.length > 1 && lines.length > 1 && lines.every((line) => line.split("\t").length === header.length)) {
      throw openQuote(path, index + 1);
    }
    const named = header.map((name, column): [string, string] => [name, cells[column]?.trim() ?? ""]);
    return { number: index + 1, cells: new Map(named.filter(([name, cell]) => name && cell)) };
  });
  return { columns, rows, delimiter };
}

/** The parser takes a quote for text where a space stands before it, as in `a, "b, c"`. */
function closedUp(text: string, delimiter: string): string {
  return text.replace(new RegExp(`("[^"]*")|([${delimiter}]) +(?=")`, "g"), "$1$2");
}

/** The delimiter under which a row names the text's column beside most others, and which fits the rows below best. */
function layoutOf(path: string, text: string, textColumn: string) {
  const widthOf = (cells: string[] = []): number => count(cells, isFilled);
  const tops = DELIMITERS.map((delimiter) => ({
    delimiter,
    top: Papa.parse<string[]>(text, { delimiter, newline: "\n", preview: TOP_ROWS }).data,
  }));
  const layouts = tops.flatMap(({ delimiter, top }) =>
    top.flatMap((header, headerAt) => {
      if (findName(header, textColumn) === undefined) return [];
      const misfits = count(top.slice(headerAt), (cells) => cells.length !== header.length);
      return {
        delimiter,
        headerAt,
        misfits,
        width: widthOf(header),
        isSpaced: header.some((cell) => cell.startsWith(" ")),
      };
    }),
  );
  // A title stands alone in its row. Under any other row that names the column, that word is only data.
  layouts.sort(
    (a, b) =>
      Number(b.width > 1) - Number(a.width > 1) ||
      a.headerAt - b.headerAt ||
      b.width - a.width ||
      a.misfits - b.misfits,
  );
  const [best] = layouts;
  if (best) return best;
  const firsts = tops.map(({ top }) => top.find((cells) => widthOf(cells) > 0) ?? []);
  throw noColumn(path, "--text", textColumn, firsts.sort((a, b) => widthOf(b) - widthOf(a))[0]?.filter(isFilled) ?? []);
}

function jsonRows(path: string, text: string): Rows {
  const spellings = new Map<string, string>();
  const rows = jsonEntries(path, text).map(([number, entry]): Row => {
    if (!isRecord(entry) || nestsDeeperThan(entry, LIMITS.replyNesting)) {
      throw new SetupError(`${path}, row ${number}: a row must be a plain object, such as {"text": "…", "total": 5}.`);
    }
    refuseTwins(`${path}, row ${number}`, Object.keys(entry));
    for (const name of Object.keys(entry)) if (!spellings.has(nameKey(name))) spellings.set(nameKey(name), name);
    return {
      number,
      cells: new Map(
        Object.entries(entry).flatMap(([name, cell]) =>
          isFilled(cell) ? [[name, typeof cell === "string" ? cell.trim() : cell]] : [],
        ),
      ),
    };
  });
  return { columns: [...spellings.values()], rows };
}

/** A list, an object that holds one list of rows, or an object on each line, whichever the file's name says. */
function jsonEntries(path: string, text: string): [number, unknown][] {
  const whole = tryParseJson(text);
  const isWrapped = isRecord(whole) && extname(path).toLowerCase() === ".json";
  const lists = (isWrapped ? Object.values(whole) : [whole]).filter((part) => Array.isArray(part));
  if (lists.length === 1) return (lists[0] ?? []).map((entry, index) => [index + 1, entry]);
  if (whole !== undefined) return [[1, whole]];

  const lines = text.split("\n").map((line) => line.trim());
  const parse = (json: string, line?: number): unknown => {
    try {
      return JSON.parse(json);
    } catch (error) {
      const position = Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? 0);
      const at = line ?? json.slice(0, position).split("\n").length;
      throw new SetupError(`${path}, line ${at}: not valid JSON (${messageOf(error)}). Check its quotes and commas.`);
    }
  };
  if (/^(\[|\{$)/.test(lines.find(Boolean) ?? "")) parse(text);
  return lines.flatMap((line, index): [number, unknown][] => (line ? [[index + 1, parse(line, index + 1)]] : []));
}
