// The labels of a data set: every column of a row but its text and its id.
import type { z } from "zod";
import { SetupError } from "../../base/errors.js";
import { pathText } from "../../base/json.js";
import { ownCode } from "../../chain/chain-error.js";
import { jsonSchemaOf, subSchema } from "../../chain/json-schema.js";
import { EMPTY_LABEL, type Listed, MissingLabel } from "../document.js";
import { type Cell, columnReader } from "./cell-types.js";
import { type Columns, cellOf, hasLostDigits, LOST_DIGITS, type RowText, readDataSetTexts } from "./data-set.js";
import { findName, nameKey } from "./names.js";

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
