// The rows of a CSV or TSV file.
import { SetupError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { plural } from "../../base/words.js";
import { type Row, type Rows, refuseRepeatedNames, tooManyRows } from "./row.js";
import { type SheetRow, splitSheet } from "./sheet-cells.js";
import { findHeader, repeatsHeader, type SheetHeader, widthOf } from "./sheet-header.js";

export function sheetRows(path: string, text: string, textColumn: string): Rows {
  const header = findHeader(path, text, textColumn);
  const { names, delimiter } = header;
  const columns = names.filter(Boolean);
  refuseRepeatedNames(`${path}, row ${header.number}`, columns);

  const rows = rowsUnder(header, path, text).map((row, index, all): Row => {
    refuseMisshapen(path, header, row, all[index + 1]);
    const named = names.map((name, column): [string, string] => [name, row.cells[column] ?? ""]);
    return { number: row.number, cells: new Map(named.filter(([name, cell]) => name && cell)) };
  });
  return { columns, rows, delimiter };
}

/** Throws if the start of a file already has too many rows. Its last row is cut off, so their shapes are not checked. */
export function refuseLongSheet(path: string, start: string, textColumn: string): void {
  rowsUnder(findHeader(path, start, textColumn), path, start);
}

function rowsUnder(header: SheetHeader, path: string, text: string): SheetRow[] {
  // Files that were joined repeat their header.
  const isDocument = ({ number, cells }: SheetRow): boolean => number > header.number && !repeatsHeader(cells, header);
  const rows = splitSheet(text, header.delimiter, LIMITS.docs + 1, isDocument);
  if (rows.length > LIMITS.docs) throw tooManyRows(path);
  return rows;
}

function refuseMisshapen(path: string, header: SheetHeader, row: SheetRow, next: SheetRow | undefined): void {
  const place = `${path}, row ${row.number}`;
  const width = header.names.length;
  if (row.hasOpenQuote) {
    throw new SetupError(
      `${place}: a cell opens with a quote that is not closed at its end. Put the whole cell in quotes, and double each quote inside it.`,
    );
  }
  if (widthOf(row.cells) > width) {
    const column = row.cells.findIndex((cell, index) => index >= width && cell !== "") + 1;
    throw new SetupError(
      `${place}, column ${column}: the header has only ${width} columns. Name this one, or put the cell that holds ${JSON.stringify(header.delimiter)} in quotes.`,
    );
  }
  if (mayBeBroken(header, row, next)) {
    throw new SetupError(
      `${place} has ${plural(row.cells.length, "cell")}, but the header has ${width}. Put a cell that holds a line break in quotes, or add the cells that are missing.`,
    );
  }
}

/**
 * Some tools leave out the empty cells at the end of a row, which is harmless. But a row that ends at its text or before
 * it, or that makes one row together with the next, may have been cut in two by a line break.
 */
function mayBeBroken({ names, textAt }: SheetHeader, { cells }: SheetRow, next: SheetRow | undefined): boolean {
  if (cells.length >= names.length) return false;
  return cells.length <= textAt + 1 || (next !== undefined && cells.length + next.cells.length - 1 <= names.length);
}
