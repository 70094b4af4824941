import { readDate } from "../../base/dates.js";
import { readNumber, withoutCurrency } from "../../base/figures.js";
import { isRecord, jsonText, tryParseJson } from "../../base/json.js";
import { oneLine, printable } from "../../base/words.js";
import { textKey } from "../../step/text-key.js";
import { booleansOf, isRoundedBySheet } from "./cell-readings.js";
import type { Row } from "./row.js";

// Tells what a person has changed in a sheet of answers from what a spreadsheet program has merely spelled in its own way.

/** The columns by which a sheet of answers is known, and which say what was done to a row. */
export const SHEET = { original: "model_answer", checked: "checked", answer: "answer" };

/** A CSV file has an apostrophe before a cell that could run as a formula. */
export const withoutGuard = (cell: string): string => cell.replace(/(?<=^|[;\n])'(?=[\s"]*[=+\-@＝＋－＠])/g, "");

export const isAnswerColumn = (column: string): boolean =>
  column === SHEET.answer || column.startsWith(`${SHEET.answer}.`);

/** Each field of an answer under its column. */
export function answerCells(answer: unknown, prefix = SHEET.answer): Record<string, unknown> {
  const asCell = (value: unknown): unknown => (value instanceof Object ? jsonText(value) : value);
  if (!isRecord(answer)) return answer === undefined ? {} : { [prefix]: asCell(answer) };
  return Object.fromEntries(Object.entries(answer).map(([key, value]) => [`${prefix}.${key}`, asCell(value)]));
}

/** In a CSV file a spreadsheet also respells the text that looks like a number or a date. */
export function saysTheSame(cell: string, value: unknown, isCsv: boolean): boolean {
  const [now, written] = [withoutGuard(cell), String(value ?? "")];
  if ([written, printable(written)].some((spelling) => textKey(now) === textKey(spelling))) return true;
  if (now.endsWith("…") && oneLine(written).startsWith(oneLine(now).slice(0, 1000)) && now.length > 1000) return true;
  if (typeof value === "boolean") return booleansOf(now)[0] === value;
  if (typeof value === "number")
    return readNumber(now).some((number) => Math.abs(number - value) <= 1e-9 * Math.abs(value));
  const meanings = (text: string): unknown[] => [...readNumber(withoutCurrency(text)), ...readDate(text).values()];
  return isCsv && (isRoundedBySheet(now) || meanings(now).some((meaning) => meanings(written).includes(meaning)));
}

/** Whether a person has corrected a row's answer, or has marked it as checked. */
export function isVouchedFor({ cells }: Row, isCsv: boolean): boolean {
  const cell = (column: string): string => String(cells.get(column) ?? "");
  if (cell(SHEET.checked) !== "") return booleansOf(cell(SHEET.checked))[0] !== false;
  const original = cell(SHEET.original) === "" ? undefined : tryParseJson(withoutGuard(cell(SHEET.original)));
  // An answer too long for its cell has been cut, so nothing shows what the model said.
  if (original === undefined && cell(SHEET.original) !== "") return false;
  const answer = answerCells(original);
  const columns = new Set([...Object.keys(answer), ...[...cells.keys()].filter(isAnswerColumn)]);
  return [...columns].some((column) => !saysTheSame(cell(column), answer[column], isCsv));
}
