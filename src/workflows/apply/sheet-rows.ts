import { fingerprint, jsonText, textHash } from "../../base/json.js";
import { groupBy } from "../../base/lists.js";
import {
  answerCells,
  isAnswerColumn,
  isVouchedFor,
  SHEET,
  saysTheSame,
  withoutGuard,
} from "../../documents/data-set/edits.js";
import type { Row, Rows } from "../../documents/data-set/row.js";
import type { AnswerLine } from "./answers-file.js";

// The rows of the answers' sheet: one for each line of answers, with whatever a person has made of it.

export type SheetRow = Record<string, unknown>;

/** The column that ties a row to its line. It starts with a letter, so that no spreadsheet takes it for a number. */
const LINE = "line";
export const COSTS = ["calls", "prompt_tokens", "output_tokens", "seconds"];
const OUTCOME = [SHEET.checked, "confidence", "field", "step", "reason", "message", "text"];
const STATUS_ORDER = ["review", "stopped", "answered"];

function rowOf(line: AnswerLine, text: string | undefined): SheetRow {
  const { id, status, steps, cost, textHash: ofText, setupHash } = line;
  const { answer, confidence, field, step, reason, message }: SheetRow = { ...line };
  const ofSteps = Object.entries(steps).map(([name, value]) => [
    `steps.${name}`,
    value instanceof Object ? jsonText(value) : value,
  ]);
  return {
    ...{ id, status, ...answerCells(answer), confidence, field, step, reason, message, text: text?.trim() },
    ...Object.fromEntries(ofSteps),
    ...{ calls: cost.calls, prompt_tokens: cost.promptTokens, output_tokens: cost.outputTokens, seconds: cost.seconds },
    [SHEET.original]: answer === undefined ? undefined : jsonText(answer),
    [LINE]: `L${fingerprint([ofText, setupHash, answer, ofText === textHash("") && id], 12)}`,
  };
}

const isOwnColumn = (column: string): boolean =>
  ["id", "status", ...OUTCOME, ...COSTS, SHEET.original, LINE].includes(column) ||
  isAnswerColumn(column) ||
  column.startsWith("steps.");

/** A person's cell, which is written back as a number only if that changes nothing in it. */
export const asWritten = (cell: string): unknown =>
  String(Number(cell)) === cell && Number.isFinite(Number(cell)) ? Number(cell) : withoutGuard(cell);

/** The row, with each cell that a person has changed in the sheet. */
function withEdits(fresh: SheetRow, { cells }: Row, columns: readonly string[], isCsv: boolean): SheetRow {
  // A spreadsheet rounds the costs as it shows them, and the id and the outcome of a line may have changed since.
  const isEditable = (column: string): boolean =>
    !["id", "confidence", "step", "reason", "message", ...COSTS].includes(column) &&
    !(column === "status" && STATUS_ORDER.includes(String(cells.get(column))));
  const edits = columns.filter(isEditable).flatMap((column) => {
    const cell = String(cells.get(column) ?? "");
    return saysTheSame(cell, fresh[column], isCsv) ? [] : [[column, asWritten(cell)]];
  });
  return { ...fresh, ...Object.fromEntries(edits) };
}

/** Rows to review come first, the least confident at the top. `earlier` is the sheet as it is on disk. */
export function sheetRowsOf(
  lines: readonly AnswerLine[],
  textOf: (line: AnswerLine) => string | undefined,
  earlier: Rows | undefined,
  isCsv: boolean,
): { columns: string[]; rows: SheetRow[]; isNew: boolean } {
  const { columns: earlierColumns = [], rows: earlierRows = [] } = earlier ?? {};
  // A sheet of format 2 has no such column.
  const tie = earlierColumns.includes(LINE) ? LINE : "id";
  const waiting = groupBy(earlierRows, ({ cells }) => withoutGuard(String(cells.get(tie))));
  let isNew = tie !== LINE;
  const confidenceIn = (line: AnswerLine): number => (line.status === "review" ? (line.confidence ?? 0) : 0);
  const rows = lines
    .toSorted(
      (a, b) => STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status) || confidenceIn(a) - confidenceIn(b),
    )
    .map((line) => {
      const fresh = rowOf(line, textOf(line));
      const twins = waiting.get(String(fresh[tie])) ?? [];
      const [own] = twins.splice(
        Math.max(
          0,
          twins.findIndex(({ cells }) => saysTheSame(String(cells.get("id")), line.id, isCsv)),
        ),
        1,
      );
      isNew ||=
        !own ||
        ["id", "reason"].some((column) => !saysTheSame(String(own.cells.get(column) ?? ""), fresh[column], isCsv));
      return own ? withEdits(fresh, own, earlierColumns, isCsv) : fresh;
    });
  const left = [...waiting.values()].flat();
  // A row whose line is gone stays if a person has worked on it, under an id of its own.
  const kept = left.filter(
    (row) =>
      !row.cells.has(tie) || isVouchedFor(row, isCsv) || [...row.cells.keys()].some((column) => !isOwnColumn(column)),
  );
  const ids = new Set(rows.map(({ id }) => id));
  const strays = kept.map(({ cells }): SheetRow => {
    const row = Object.fromEntries([...cells].map(([column, cell]) => [column, asWritten(String(cell))]));
    return ids.has(String(row.id)) ? { ...row, id: `${row.id}#${row[LINE]}` } : row;
  });
  const all = [...rows, ...strays];
  const keys = [...new Set([...all.flatMap(Object.keys), ...earlierColumns])];
  const columns = [
    ...["id", "status", ...keys.filter(isAnswerColumn), ...OUTCOME],
    ...keys.filter((column) => !isOwnColumn(column)),
    ...[...keys.filter((column) => column.startsWith("steps.")), ...COSTS, SHEET.original, LINE],
  ];
  return { columns, rows: all, isNew: isNew || kept.length < left.length };
}
