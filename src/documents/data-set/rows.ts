// The rows of a data set, as its file has them. Nothing here knows what a column means.

import { extname } from "node:path";
import { SetupError } from "../../base/errors.js";
import { readStartOfLongFile, readTextFile } from "../../base/files.js";
import { LIMITS } from "../../base/limits.js";
import { jsonRows, refuseLongJson } from "./json-rows.js";
import type { Rows } from "./row.js";
import { refuseLongSheet, sheetRows } from "./sheet-rows.js";
import { asCsv, isWorkbook, readWorkbook, sheetWith } from "./workbook.js";

const JSON_ENDINGS = [".json", ".jsonl", ".ndjson"];
const SHEET_ENDINGS = [".csv", ".tsv", ".tab", ".txt"];

/** A file of millions of rows passes the limit of rows within this much, so it is refused without being read whole. */
const START_BYTES = 16 * 1024 * 1024;

/** `textColumn` is needed to tell the header from a title above it, and a list of rows from a single row. */
export function readRows(path: string, textColumn: string, encoding?: string): Rows {
  const ending = extname(path).toLowerCase();
  const isJson = JSON_ENDINGS.includes(ending);
  if (!isJson && !SHEET_ENDINGS.includes(ending) && !isWorkbook(path)) {
    throw new SetupError(
      `${path} is not a folder, or a .csv, .tsv, .xlsx, .jsonl or .json file. Save it as one of those.`,
    );
  }
  const start = isWorkbook(path) ? undefined : readStartOfLongFile(path, START_BYTES, encoding);
  if (start !== undefined && isJson) refuseLongJson(path, start);
  if (start !== undefined && !isJson) refuseLongSheet(path, start, textColumn);

  const text = isWorkbook(path)
    ? asCsv(sheetWith(textColumn, readWorkbook(path)))
    : readTextFile(path, LIMITS.dataSetBytes, encoding);
  // A spreadsheet saves an empty sheet as delimiters and quotes, and a program saves nothing as brackets.
  if (!/[^\s,;|"[\]{}]/.test(text)) throw new SetupError(`${path} is empty. Give it a row for each document.`);
  const found = isJson ? jsonRows(path, text, textColumn) : sheetRows(path, text, textColumn);
  if (found.rows.length === 0) throw new SetupError(`${path} holds no rows. Add one for each document.`);
  return found;
}
