// A file with a row for each document: one column is its text, one its id, and the rest are its truth.
import { SetupError } from "../../base/errors.js";
import { textHash } from "../../base/json.js";
import { clip } from "../../base/words.js";
import type { Listed } from "../document.js";
import { tidyText } from "../folder.js";
import { findName } from "./names.js";
import { noColumn, type Row, type Rows, readRows } from "./rows.js";

export interface Columns {
  text?: string;
  id?: string;
}

export interface RowText extends Required<Pick<Listed, "name" | "key" | "text">> {
  row: Row;
}

export const hasLostDigits = (cell: unknown): boolean =>
  Number.isInteger(cell) && !Number.isSafeInteger(cell) && Math.abs(Number(cell)) < 1e21;
export const LOST_DIGITS = "it has more digits than a number can hold. Put it in quotes";

export const cellOf = ({ cells }: Row, column: string): unknown =>
  cells.get(findName([...cells.keys()], column) ?? column);

/** Each row's text and id, and the columns that are left. Without a column of ids, the rows are numbered from 1. */
export function readDataSetTexts(path: string, wanted: Columns): Omit<Rows, "rows"> & { texts: RowText[] } {
  const { columns, rows, delimiter } = readRows(path, wanted.text ?? "text");
  const [textColumn, idColumn] = [wanted.text ?? "text", wanted.id ?? "id"].map((name) => findName(columns, name));
  if (textColumn === undefined) throw noColumn(path, "--text", wanted.text ?? "text", columns);
  if (wanted.id !== undefined && idColumn === undefined) throw noColumn(path, "--id", wanted.id, columns);

  const wordsAt = (row: Row, column: string): string => {
    const cell = cellOf(row, column);
    if (hasLostDigits(cell)) throw new SetupError(`${path}, row ${row.number}, column ${column}: ${LOST_DIGITS}.`);
    if (typeof cell === "string" || typeof cell === "number") return tidyText(String(cell));
    const fault = (cell ?? null) === null ? "it is empty. Fill it in" : "it is not text. Correct it";
    throw new SetupError(`${path}, row ${row.number}, column ${column}: ${fault}, or remove the row.`);
  };
  const rowsByKey = new Map<string, number[]>();
  const texts = rows.map((row, index): RowText => {
    const text = wordsAt(row, textColumn);
    const key = idColumn === undefined ? `#${textHash(text)}` : wordsAt(row, idColumn);
    const twins = rowsByKey.get(key) ?? [];
    rowsByKey.set(key, twins);
    twins.push(row.number);
    if (idColumn === undefined) return { row, text, name: String(index + 1), key: `${key}.${twins.length}` };
    if (twins.length === 1) return { row, text, name: key, key };
    throw new SetupError(
      `${path}, row ${row.number}, column ${idColumn}: the id "${clip(key, 60)}" is also in row ${twins[0]}. Give each row its own, or name another column with --id.`,
    );
  });
  return { texts, delimiter, columns: columns.filter((name) => name !== textColumn && name !== idColumn) };
}
