// The labels of a data set: every column of a row but its text and its id.

import type { z } from "zod";
import { SetupError } from "../../base/errors.js";
import { pathText, sameJson, valueAt } from "../../base/json.js";
import { present } from "../../base/lists.js";
import { withoutUndefined } from "../../base/settings.js";
import { jsonSchemaOf, subSchema } from "../../step/json-schema.js";
import { ownCode } from "../../step/user-code.js";
import { EMPTY_LABEL, type Listed, MissingLabel } from "../document.js";
import { DEFAULT_COLUMNS } from "../settings.js";
import { readColumn } from "./cell-types.js";
import { type Columns, cellOf, type RowText, readDataSetTexts } from "./data-set.js";
import { findName, nameKey } from "./names.js";

/**
 * Reads a data set's documents with their truths. A `truthFile` schema decides each column's type, and which cells may
 * be empty.
 */
export function readDataSet(path: string, wanted: Columns, schema: z.ZodType | undefined): Listed[] {
  const { texts, columns, delimiter } = readDataSetTexts(path, wanted);
  // Leaving a row out would change the measured rate, so a row with a problem stops the run.
  const problem = texts.find((text) => text.problem)?.problem;
  if (problem) throw new SetupError(problem.message);
  if (columns.length === 0) {
    throw new SetupError(
      `${path} has no column of labels, so there is nothing to grade against. Add one, or use apply.`,
    );
  }
  const declared = (schema && jsonSchemaOf(schema).properties) ?? {};
  const labels = columns.map((column) => {
    const name = findName(Object.keys(declared), column) ?? column;
    const cells = texts.map(({ row }) => cellOf(row, column));
    return { name, cells: readColumn(cells, delimiter, subSchema(declared[name])) };
  });

  // The id and the text are no labels, unless the schema asks for them.
  const ownColumns = ({ name, text }: Omit<RowText, "row">): object => {
    const own = [
      [wanted.id ?? DEFAULT_COLUMNS.id, name],
      [wanted.text ?? DEFAULT_COLUMNS.text, text],
    ];
    return Object.fromEntries(own.filter(([column = ""]) => column in declared));
  };
  return texts.map(({ row, ...document }, index) => {
    const place = `${path}, row ${row.number}`;
    const cells = labels.map(({ name, cells }) => ({ name, ...present(cells[index], "cell") }));
    const byColumn = <Part>(partOf: (cell: (typeof cells)[number]) => Part | undefined): Record<string, Part> =>
      withoutUndefined(Object.fromEntries(cells.map((cell) => [cell.name, partOf(cell) as Part])));
    const [values, flaws] = [byColumn(({ value }) => value), byColumn(({ flaw }) => flaw)];
    if (!schema) return { ...document, truth: values, row: { place, flaws, labels: byColumn(({ label }) => label) } };
    const truth = declaredTruth(place, { ...ownColumns(document), ...values }, flaws, schema);
    // If the schema has transformed a value, the typed text no longer describes it, so its label is dropped.
    const kept = byColumn(({ name, value, label }) =>
      value !== undefined && sameJson(valueAt(truth, [name]), value) ? label : undefined,
    );
    return { ...document, truth, row: { place, labels: kept } };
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
