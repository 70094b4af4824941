import { existsSync, readFileSync } from "node:fs";
import { SetupError } from "../base/errors.js";
import { sha256 } from "../base/json.js";
import { isReplaceable, NEW_FILE, saveOwnFile } from "../base/own-files.js";
import { clip, printable } from "../base/words.js";
import type { Rows } from "../documents/data-set/row.js";
import { readRows } from "../documents/data-set/rows.js";
import { isWorkbook, readWorkbook, sheetWith } from "../documents/data-set/workbook.js";
import { toCsv } from "../report/page/csv.js";
import type { AnswerLine } from "../workflows/apply/answers-file.js";
import { asWritten, COSTS, sheetRowsOf } from "../workflows/apply/sheet-rows.js";

// The answers of `apply` as a CSV file or a workbook. It is made from their JSON lines, and keeps what a person edits.

/** No document is likely to hold this name, so it shows which row is the header. */
const ANCHOR = "prompt_tokens";
/** The most that a cell of a workbook can hold. */
const LONGEST_CELL = 32_767;

export const isSheet = (path: string): boolean => /\.(csv|xlsx)$/i.test(path);

/** The sheet as it is now. It throws if the file is another's, or cannot be read, since then it must not be replaced. */
export function readSheet(path: string): Rows | undefined {
  if (isReplaceable(path, NEW_FILE)) return undefined;
  const refusal = (why: string): SetupError =>
    new SetupError(
      `${path} is not a sheet of answers that apply can add to, and would be overwritten. ${why}Rename it, or choose another --out.`,
    );
  try {
    const rows = readRows(path, ANCHOR);
    if (["id", "status", ...COSTS].every((column) => rows.columns.includes(column))) return rows;
  } catch (error) {
    throw error instanceof SetupError ? refusal(error.message.includes(ANCHOR) ? "" : `${error.message} `) : error;
  }
  throw refusal("");
}

/** A sheet with nothing to add is left as it is. Returns the path of a copy, if one had to be kept. */
export async function saveSheet(
  path: string,
  lines: readonly AnswerLine[],
  textOf: (line: AnswerLine) => string | undefined,
): Promise<string | undefined> {
  const earlier = readSheet(path);
  const { columns, rows, isNew } = sheetRowsOf(lines, textOf, earlier, !isWorkbook(path));
  if (!isNew) return undefined;
  // A sheet with no rows could not be told from a file of the user's, so it is left empty.
  const kind = { name: "a sheet of answers", recognizes: () => earlier !== undefined };
  if (rows.length === 0 || !isWorkbook(path))
    return void saveOwnFile(path, rows.length > 0 ? toCsv(columns, rows) : "", kind);
  const before = earlier && readFileSync(path);
  // Only a spreadsheet program writes this part. What it has added beside the cells, such as comments, is kept in a copy.
  const copy = before?.includes("docProps/")
    ? path.replace(/\.xlsx$/i, `.before-${sha256(before.toString("base64")).slice(0, 8)}$&`)
    : undefined;
  if (before && copy && !existsSync(copy)) saveOwnFile(copy, before, NEW_FILE);
  const sheets = copy ? readWorkbook(path) : [];
  const own = sheetWith(ANCHOR, sheets);
  const data = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  const others = sheets
    .filter((sheet) => sheet !== own)
    .map(({ name, rows: cells }) => ({ name, data: cells.map((row) => row.map(asWritten)) }));
  saveOwnFile(path, await workbookOf([{ name: own?.name ?? "answers", data }, ...others]), kind);
  return copy;
}

/** Text is written as text, so no cell can run as a formula. A workbook reads _x0041_ as an escape, unless that is escaped. */
function cellOf(value: unknown): string | number | boolean | null {
  if (typeof value === "number" || typeof value === "boolean") return value;
  const text = printable(String(value ?? "")).replace(/_(?=x[\da-f]{4}_)/gi, "_x005F_");
  return text === "" ? null : clip(text, LONGEST_CELL);
}

async function workbookOf(sheets: readonly { name: string; data: unknown[][] }[]): Promise<Buffer> {
  const { default: write } = await import("write-excel-file/node");
  const widthOf = (title: unknown): number => (["text", "message"].includes(String(title)) ? 60 : 16);
  const laidOut = sheets.map(({ name, data }) => ({
    sheet: name,
    data: data.map((row) => row.map(cellOf)),
    columns: data[0]?.map((title) => ({ width: widthOf(title) })),
    stickyRowsCount: 1,
  }));
  return write(laidOut).toBuffer();
}
