// Finds the header of a CSV or TSV file, and with it the delimiter. A title may stand above the header, and both a title
// and a document may hold the word that names the column of texts.
import { SetupError } from "../../base/errors.js";
import { count } from "../../base/lists.js";
import { findName } from "./names.js";
import { noColumn } from "./row.js";
import { type SheetRow, splitSheet } from "./sheet-cells.js";

export interface SheetHeader {
  delimiter: string;
  /** Its row, as a spreadsheet numbers it. */
  number: number;
  /** Up to the last column that has a name. */
  names: string[];
  /** The place of the column of texts among them. */
  textAt: number;
}

/** A row that names the column of texts, with the rows around it as its delimiter splits them. */
interface HeaderCandidate extends SheetHeader {
  above: SheetRow | undefined;
  below: SheetRow[];
}

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down the header may stand, under a title and notes. */
const TOP_ROWS = 50;
const TOP_CHARACTERS = 1024 * 1024;

/** How many cells a row has, up to the last that holds something. */
export const widthOf = (cells: readonly string[]): number => cells.findLastIndex(Boolean) + 1;

export const repeatsHeader = (cells: readonly string[], { names }: SheetHeader): boolean =>
  widthOf(cells) === names.length && names.every((name, column) => name === cells[column]);

export function findHeader(path: string, text: string, textColumn: string): SheetHeader {
  const delimiters = /\.(tsv|tab)$/i.test(path) ? new Set(["\t", ...DELIMITERS]) : DELIMITERS;
  const tops = [...delimiters].map((delimiter) => ({
    delimiter,
    rows: splitSheet(text.slice(0, TOP_CHARACTERS), delimiter, TOP_ROWS),
  }));
  const candidates = tops
    .flatMap(({ delimiter, rows }) => candidatesIn(rows, delimiter, textColumn))
    .sort((a, b) => a.number - b.number || b.names.length - a.names.length || misfitsUnder(a) - misfitsUnder(b));
  const fitting = candidates.filter(fitsRowsBelow);
  const first = fitting[0] ?? candidates[0];
  if (!first) {
    const topRows = tops.flatMap(({ rows }) => rows.filter(({ cells }) => !isCaption(cells)).slice(0, 1));
    const [widest] = topRows.map(({ cells }) => cells.filter(Boolean)).sort((a, b) => b.length - a.length);
    throw noColumn(path, "--text", textColumn, widest ?? []);
  }

  const rival = fitting.find((later) => later.number > first.number && couldReplace(later, first));
  // The word alone in its row, right above a header of several columns, is a title.
  if (rival && first.names.length === 1 && rival.above?.number === first.number) return rival;
  if (rival) {
    throw new SetupError(
      `${path}: row ${first.number} and row ${rival.number} could each be the header, since both hold "${textColumn}". Delete the rows above the header. If there are none, give its column another name, and name that with --text.`,
    );
  }
  refuseDocumentAsHeader(path, first, textColumn);
  return first;
}

/** Whether a row is a caption such as `Format:,Text`. A header whose every name ends in a colon is not one. */
const isCaption = (cells: readonly string[]): boolean =>
  cells.some((cell, column) => cell.endsWith(":") && /[^:]$/.test(cells[column + 1] ?? ""));

function candidatesIn(rows: readonly SheetRow[], delimiter: string, textColumn: string): HeaderCandidate[] {
  return rows.flatMap(({ number, cells }, index) => {
    const name = findName(cells, textColumn);
    if (name === undefined) return [];
    const textAt = cells.indexOf(name);
    if (textAt === 1 && isCaption(cells.slice(0, 2))) return [];
    const names = cells.slice(0, widthOf(cells));
    return { delimiter, number, names, textAt, above: rows[index - 1], below: rows.slice(index + 1) };
  });
}

const misfitsUnder = ({ names, below }: HeaderCandidate): number =>
  count(below, ({ cells }) => cells.length !== names.length);

/** Most rows under a header have its delimiter, and no cell beyond its last column. */
function fitsRowsBelow({ names, below }: HeaderCandidate): boolean {
  const fits = ({ cells }: SheetRow): boolean =>
    widthOf(cells) <= names.length && cells.length >= Math.min(2, names.length);
  return 2 * count(below, fits) > below.length;
}

/** Whether a later row may be the real header, so that `first` would be a title. */
function couldReplace(later: HeaderCandidate, first: HeaderCandidate): boolean {
  if (later.names.length === 1 || repeatsHeader(later.names, first)) return false;
  if (first.names.length === 1) return true;
  const followsTitle = later.above?.number === first.number || later.above?.number !== later.number - 1;
  return followsTitle && looksLikeNames(later.names) && !isCommonValue(later);
}

const looksLikeNames = (cells: readonly string[]): boolean => cells.every((cell) => /^\D/.test(cell));

/**
 * Whether the word comes again lower in its column, as "text" does in a column of media types. Then it is a value, not
 * a name.
 */
function isCommonValue(candidate: HeaderCandidate): boolean {
  const { names, textAt, below } = candidate;
  return below.some(({ cells }) => cells[textAt] === names[textAt] && !repeatsHeader(cells, candidate));
}

/** Where the real header lacks the column, a document that holds its name would pass for the header. */
function refuseDocumentAsHeader(path: string, header: HeaderCandidate, textColumn: string): void {
  const { above, names, number } = header;
  if (names.length === 1 || above?.number !== number - 1 || isCaption(above.cells)) return;
  if (count(above.cells, Boolean) < names.length) return;
  throw new SetupError(
    `${path}: row ${number} holds "${textColumn}", but the row above it could be the header too. Delete the rows above the header, or name its column of texts with --text.`,
  );
}
