// A file with a row for each document: one column is its text, one its id, and the rest are its truth.
import type { z } from "zod";
import { SetupError } from "../../base/errors.js";
import { pathText, textHash } from "../../base/json.js";
import { clip } from "../../base/words.js";
import { ownCode } from "../../chain/chain-error.js";
import { jsonSchemaOf, subSchema } from "../../chain/json-schema.js";
import { EMPTY_LABEL, type Listed, MissingLabel } from "../document.js";
import { tidyText } from "../folder.js";
import { type Cell, columnReader } from "./cell-types.js";
import { findName, nameKey } from "./names.js";
import { noColumn, type Row, type Rows, readRows } from "./rows.js";

export interface Columns {
  text?: string;
  id?: string;
}

interface RowText extends Required<Pick<Listed, "name" | "key" | "text">> {
  row: Row;
}

const hasLostDigits = (cell: unknown): boolean =>
  Number.isInteger(cell) && !Number.isSafeInteger(cell) && Math.abs(Number(cell)) < 1e21;
const LOST_DIGITS = "it has more digits than a number can hold. Put it in quotes";

const cellOf = ({ cells }: Row, column: string): unknown => cells.get(findName([...cells.keys()], column) ?? column);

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

/** With a `truthFile` schema, that decides each column's type, and which cells may be empty. */
export function readDataSet(path: string, wanted: Columns, schema: z.ZodType | undefined): Listed[] {
  const { texts, columns, delimiter } = readDataSetTexts(path, wanted);
  if (columns.length === 0) {
    throw new SetupError(
      `${path} has no column of labels, so there is nothing to grade against. Add one, or use apply.`,
    );
  }
  const declared = (schema && jsonSchemaOf(schema).properties) ?? {};
  const labels = columns.map((column) => {
    const name = findName(Object.keys(declared), column) ?? column;
    const cells = delimiter
      ? texts.flatMap(({ row }) => (row.cells.has(column) ? String(row.cells.get(column)) : []))
      : [];
    return { column, name, read: delimiter && columnReader(cells, delimiter, subSchema(declared[name])) };
  });

  // The id and the text are no labels, unless the schema asks for them.
  const ownColumns = ({ name, text }: Omit<RowText, "row">): object => {
    const own = [
      [wanted.id ?? "id", name],
      [wanted.text ?? "text", text],
    ];
    return Object.fromEntries(own.filter(([column = ""]) => column in declared));
  };
  return texts.map(({ row, ...document }) => {
    const place = `${path}, row ${row.number}`;
    const cells = labels.map(({ column, name, read }): [string, Cell] => {
      const cell = cellOf(row, column);
      return [
        name,
        cell === undefined
          ? { flaw: EMPTY_LABEL }
          : read
            ? read(String(cell))
            : hasLostDigits(cell)
              ? { flaw: LOST_DIGITS }
              : { value: cell },
      ];
    });
    const truth = Object.fromEntries(
      cells.flatMap(([name, cell]) => (cell.flaw === undefined ? [[name, cell.value]] : [])),
    );
    const flaws = Object.fromEntries(cells.flatMap(([name, { flaw }]) => (flaw === undefined ? [] : [[name, flaw]])));
    return schema
      ? {
          ...document,
          truth: declaredTruth(place, { ...ownColumns(document), ...truth }, flaws, schema),
          row: { place },
        }
      : { ...document, truth, row: { place, flaws } };
  });
}

function declaredTruth(place: string, truth: object, flaws: Record<string, string>, schema: z.ZodType): unknown {
  const { data, error } = ownCode("truthFile", () => schema.safeParse(truth))();
  const [issue] = error?.issues ?? [];
  const isDeclared = (name: string): boolean => name in (jsonSchemaOf(schema).properties ?? {});
  const column = Object.keys(flaws).find((name) =>
    flaws[name] === EMPTY_LABEL ? nameKey(name) === nameKey(String(issue?.path[0])) : isDeclared(name),
  );
  if (column !== undefined) throw new MissingLabel(place, column, flaws[column] ?? EMPTY_LABEL);
  if (issue) throw new SetupError(`${place}, column ${pathText(issue.path) || "(all)"}: ${issue.message}.`);
  return data;
}
