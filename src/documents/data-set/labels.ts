// The labels of a data set: every column of a row but its text and its id.

import type { z } from "zod";
import { SetupError } from "../../base/errors.js";
import { pathText, sameJson, valueAt } from "../../base/json.js";
import { present } from "../../base/lists.js";
import { jsonSchemaOf, subSchema } from "../../step/json-schema.js";
import { ownCode } from "../../step/user-code.js";
import { EMPTY_LABEL, type Listed, MissingLabel } from "../document.js";
import { DEFAULT_COLUMNS } from "../settings.js";
import { type Cell, readColumn } from "./cell-types.js";
import type { RowTexts } from "./data-set.js";
import { type Columns, cellOf, readDataSetTexts } from "./data-set.js";
import { isAnswerColumn, isVouchedFor, SHEET, withoutGuard } from "./edits.js";
import { findName, nameKey } from "./names.js";
import { readRows } from "./rows.js";
import { isWorkbook } from "./workbook.js";

/**
 * Reads a data set's documents with their truths. A `truthFile` schema decides each column's type, and which cells may
 * be empty.
 */
export function readDataSet(path: string, wanted: Columns, schema: z.ZodType | undefined): Listed[] {
  const rows = readDataSetTexts(path, wanted);
  if (!rows.columns.includes(SHEET.original)) return labelled(path, rows, wanted, schema);
  throw new SetupError(
    `${path} holds a model's answers, which are no labels. To teach with the rows that you have corrected, give it to optimize as a second --documents.`,
  );
}

/** The rows of a sheet of answers that a person has corrected or checked. Of any other data set, all rows. */
export function readCorrections(path: string, wanted: Columns, schema?: z.ZodType): Listed[] {
  if (!isAnswersSheet(path, wanted.encoding)) return readDataSet(path, wanted, schema);
  const { texts, columns, delimiter } = readDataSetTexts(path, { encoding: wanted.encoding });
  const labelOf = (column: string): string => column.replace(`${SHEET.answer}.`, "");
  const vouched = texts.filter(({ row, problem }) => !problem && isVouchedFor(row, !isWorkbook(path)));
  if (vouched.length === 0) {
    throw new SetupError(
      `${path} has no corrected row. Correct an answer there, or put "yes" under ${SHEET.checked} where one is right.`,
    );
  }
  const asLabels = ({ row, text, ...rest }: (typeof texts)[number]) => {
    const cells = [...row.cells].flatMap(([column, cell]) =>
      isAnswerColumn(column) ? [[labelOf(column), withoutGuard(String(cell))] as const] : [],
    );
    return { ...rest, text: withoutGuard(text), row: { ...row, cells: new Map(cells) } };
  };
  return labelled(
    path,
    { texts: vouched.map(asLabels), columns: columns.filter(isAnswerColumn).map(labelOf), delimiter },
    {},
    schema,
  );
}

function isAnswersSheet(path: string, encoding: string | undefined): boolean {
  try {
    return readRows(path, SHEET.original, encoding).columns.includes(SHEET.original);
  } catch (error) {
    if (error instanceof SetupError) return false;
    throw error;
  }
}

function labelled(
  path: string,
  { texts, columns, delimiter }: RowTexts,
  wanted: Columns,
  schema: z.ZodType | undefined,
): Listed[] {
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

  /** One part of each of a row's cells, by its column. A cell that lacks that part is left out. */
  function byColumn<Part>(
    index: number,
    partOf: (cell: Cell, column: string) => Part | undefined,
  ): Record<string, Part> {
    const entries = labels.map(({ name, cells }) => [name, partOf(present(cells[index], "cell"), name)]);
    return Object.fromEntries(entries.filter(([, part]) => part !== undefined));
  }

  const { id: idName = DEFAULT_COLUMNS.id, text: textName = DEFAULT_COLUMNS.text } = wanted;
  return texts.map(({ row, text, name, key }, index) => {
    const place = `${path}, row ${row.number}`;
    const values = byColumn(index, ({ value }) => value);
    const flaws = byColumn(index, ({ flaw }) => flaw);
    if (!schema)
      return { text, name, key, truth: values, row: { place, flaws, labels: byColumn(index, ({ label }) => label) } };
    // The id and the text are no labels, unless the schema asks for them.
    const own = { ...(idName in declared && { [idName]: name }), ...(textName in declared && { [textName]: text }) };
    const truth = declaredTruth(place, { ...own, ...values }, flaws, schema);
    // If the schema has transformed a value, the typed text no longer describes it, so its label is dropped.
    const kept = byColumn(index, ({ value, label }, column) =>
      value !== undefined && sameJson(valueAt(truth, [column]), value) ? label : undefined,
    );
    return { text, name, key, truth, row: { place, labels: kept } };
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
