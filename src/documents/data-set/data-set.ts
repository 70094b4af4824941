// A file with a row for each document: one column is its text, one its id, and the rest are its truth.

import { SetupError } from "../../base/errors.js";
import { textHash } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { clip, mebibytes } from "../../base/words.js";
import type { Listed } from "../document.js";
import { tidyText } from "../folder.js";
import { DEFAULT_COLUMNS } from "../settings.js";
import { findName } from "./names.js";
import { noColumn, type Row, type Rows } from "./row.js";
import { readRows } from "./rows.js";

/** How to read a data set: the names of its columns of texts and of ids, and its encoding if that is not UTF-8. */
export interface Columns {
  text?: string;
  id?: string;
  encoding?: string;
}

/** Why a row cannot be given to a model. The message names the row and the fix. */
interface RowProblem {
  reason: "empty" | "not_text" | "too_large";
  message: string;
}

interface RowText extends Required<Pick<Listed, "name" | "key" | "text">> {
  row: Row;
  /** Where it has one, its text is empty. */
  problem?: RowProblem;
}

export type RowTexts = Omit<Rows, "rows"> & { texts: RowText[] };

export const cellOf = ({ cells }: Row, column: string): unknown =>
  cells.get(column) ?? cells.get(findName([...cells.keys()], column) ?? column);

/** Each row's text and id, and the columns that are left. Without a column of ids, the rows are numbered from 1. */
export function readDataSetTexts(path: string, wanted: Columns): RowTexts {
  const { text: textName = DEFAULT_COLUMNS.text, id: idName = DEFAULT_COLUMNS.id } = wanted;
  const { columns, rows, delimiter } = readRows(path, textName, wanted.encoding);
  const [textColumn, idColumn] = [findName(columns, textName), findName(columns, idName)];
  if (textColumn === undefined) throw noColumn(path, "--text", textName, columns);
  if (wanted.id !== undefined && idColumn === undefined) throw noColumn(path, "--id", idName, columns);

  const copiesOfText = new Map<string, number>();
  const rowOfId = new Map<string, number>();
  const texts = rows.map((row, index): RowText => {
    const problem = sizeProblem(path, row) ?? textProblem(path, row, textColumn);
    const text = problem ? "" : textIn(row, textColumn);
    if (idColumn === undefined) {
      const copy = (copiesOfText.get(text) ?? 0) + 1;
      copiesOfText.set(text, copy);
      return { row, text, problem, name: String(index + 1), key: `#${textHash(text)}.${copy}` };
    }
    const key = idIn(path, row, idColumn);
    if (!rowOfId.has(key)) rowOfId.set(key, row.number);
    if (rowOfId.get(key) === row.number) return { row, text, problem, name: key, key };
    throw new SetupError(
      `${path}, row ${row.number}, column ${idColumn}: the id "${clip(key, 60)}" is also in row ${rowOfId.get(key)}. Give each row its own, or name another column with --id.`,
    );
  });
  return { texts, delimiter, columns: columns.filter((name) => name !== textColumn && name !== idColumn) };
}

const textIn = (row: Row, column: string): string => tidyText(String(cellOf(row, column)));

function idIn(path: string, row: Row, column: string): string {
  const problem = textProblem(path, row, column);
  if (problem) throw new SetupError(problem.message);
  return textIn(row, column);
}

function textProblem(path: string, row: Row, column: string): RowProblem | undefined {
  const cell = cellOf(row, column);
  if (typeof cell === "string" || typeof cell === "number") return undefined;
  const place = `${path}, row ${row.number}, column ${column}`;
  return cell === undefined || cell === null
    ? { reason: "empty", message: `${place}: it is empty. Fill it in, or remove the row.` }
    : { reason: "not_text", message: `${place}: it is not text. Correct it, or remove the row.` };
}

/** A row is one document, so it has the limit of a document's file. */
function sizeProblem(path: string, { number, cells }: Row): RowProblem | undefined {
  let bytes = 0;
  for (const cell of cells.values()) bytes += Buffer.byteLength(typeof cell === "string" ? cell : JSON.stringify(cell));
  if (bytes <= LIMITS.textFileBytes) return undefined;
  return {
    reason: "too_large",
    message: `${path}, row ${number} is over the limit of ${mebibytes(LIMITS.textFileBytes)} for a document. Shorten it, or remove the row.`,
  };
}
