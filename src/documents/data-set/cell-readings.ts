// The "readings" of a cell are what it can mean besides its text: numbers, days, booleans or structures. The rest of
// its column resolves an ambiguous one: "1,250" is 1.25 in a column that also holds "3,5".
import { dayOfSerial, readDate } from "../../base/dates.js";
import { readNumber, withoutCurrency } from "../../base/figures.js";
import { parseWithAllDigits, tryParseJson } from "../../base/json.js";
import { readPythonLiteral } from "../../base/python-literal.js";

/** Whether the cell is one of the words that programs write for a missing value. */
export const isNullWord = (cell: string): boolean => /^(?:None|nan|NaN|NaT|<NA>|null|NULL)$/.test(cell);

/** A spreadsheet saves a long number as 1.23457E+15, which has lost its last digits. */
export const isRoundedBySheet = (cell: string): boolean => /^\d[.,]\d{1,5}E\+1\d$/.test(cell);

function numbersOf(cell: string): number[] {
  if (cell.length > 60 || isRoundedBySheet(cell)) return [];
  const figure = withoutCurrency(cell);
  // A code such as 012 345 678 is a number too, where one is asked for.
  const numbers = readNumber(figure.replace(/^0+(?=\d+ \d)/, ""));
  return /\d{16}/.test(figure) ? numbers.filter((number) => Math.abs(number) <= Number.MAX_SAFE_INTEGER) : numbers;
}

const lastMark = (cell: string): string | undefined => /[.,](?=[^.,]*$)/.exec(cell)?.[0];

/** Makes a reader of the numbers that a cell of this column can mean. `delimiter` is the file's separator. */
export function numberReader(cells: readonly string[], delimiter: string): (cell: string) => number[] {
  const decimalMarks = new Set<string>();
  for (const cell of cells) {
    const mark = lastMark(cell);
    if (!mark || numbersOf(cell).length !== 1) continue;
    const isGrouping = cell.indexOf(mark) !== cell.lastIndexOf(mark);
    decimalMarks.add(isGrouping === (mark === ".") ? "," : ".");
  }
  return (cell) => {
    // Nothing says whether 15% is wanted as 15 or as 0.15.
    if (/\d ?%$/.test(cell)) return numbersOf(cell.slice(0, -1)).flatMap((share) => [share, Number(`${share}e-2`)]);
    const numbers = numbersOf(cell);
    if (numbers.length < 2) return numbers;
    const mark = lastMark(cell) ?? "";
    if (decimalMarks.size === 1) return decimalMarks.has(mark) ? numbers.slice(0, 1) : numbers.slice(1);
    // In a comma-separated file, a point is the decimal mark.
    return decimalMarks.size === 0 && delimiter.startsWith(",") && mark === "." ? numbers.slice(0, 1) : numbers;
  };
}

/** Whether the cell can be a spreadsheet's serial number for a day from 1927 to 2099. */
const isSerial = (cell: string): boolean => /^\d{5}(?:\.0)?$/.test(cell) && Number(cell) <= 73_050;

/** A date's pattern, such as n/n/y. Within a column, dates of one pattern have their parts in the same order. */
const datePattern = (cell: string): string =>
  cell
    .replace(/\d{4}/, "y")
    .replace(/\d+/g, "n")
    .replace(/[a-z]{3,}/gi, "w");

/** The days that each cell of a column can mean, as YYYY-MM-DD. */
export function dayReader(cells: readonly string[]): (cell: string) => string[] {
  if (cells.every(isSerial)) return (cell) => (isSerial(cell) ? [dayOfSerial(Number(cell))] : []);
  const daysOf = new Map(cells.map((cell) => [cell, readDate(cell)]));
  const ordersOf = new Map<string, string[]>();
  for (const [cell, days] of daysOf) {
    if (days.size === 0) continue;
    const fitting = (ordersOf.get(datePattern(cell)) ?? [...days.keys()]).filter((order) => days.has(order));
    ordersOf.set(datePattern(cell), fitting);
  }
  return (cell) => {
    const days = [...(daysOf.get(cell) ?? [])];
    const orders = days.length > 1 ? ordersOf.get(datePattern(cell)) : undefined;
    // A column that mixes both orders cannot resolve an ambiguous date.
    const settled = orders?.length ? days.filter(([order]) => orders.includes(order)) : days;
    return [...new Set(settled.map(([, day]) => day))];
  };
}

// A spreadsheet saves a boolean in its own language, in capitals.
const SHEET_TRUE = "TRUE WAHR VRAI VERDADERO VERDADEIRO VERO WAAR SANT SAND SANN TOSI PRAWDA PRAVDA IGAZ DOĞRU ИСТИНА";
const SHEET_FALSE = "FALSE FALSCH FAUX FALSO ONWAAR FALSKT FALSK USANN EPÄTOSI FAŁSZ NEPRAVDA HAMIS YANLIŞ ЛОЖЬ";
const booleansFor = (yes: string, no: string): Map<string, boolean> =>
  new Map([yes, no].flatMap((words) => words.split(" ").map((word) => [word, words === yes] as const)));
const SHEET_BOOLEANS = booleansFor(SHEET_TRUE, SHEET_FALSE);
const YES_OR_NO = booleansFor("YES Y T 1 1.0 JA OUI SÍ SI SIM ДА", "NO N F 0 0.0 NEIN NEE NEJ NON NÃO НЕТ");

/** Whether a program wrote the cell for a boolean, where a person's "yes" may just be a word. */
export const isBoolean = (cell: string): boolean => SHEET_BOOLEANS.has(cell) || /^(?:true|false)$/i.test(cell);

export function booleansOf(cell: string): boolean[] {
  const value = SHEET_BOOLEANS.get(cell.toUpperCase()) ?? YES_OR_NO.get(cell.toUpperCase());
  return value === undefined ? [] : [value];
}

/** The list or object that a cell holds, as JSON or as Python prints it. */
export function structuresOf(cell: string): unknown[] {
  const value = /^[[{]/.test(cell) && tryParseJson(cell) ? parseWithAllDigits(cell) : readPythonLiteral(cell);
  return value === undefined ? [] : [value];
}
