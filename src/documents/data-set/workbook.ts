import { statSync } from "node:fs";
import Papa from "papaparse";
import { onFile, SetupError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { present } from "../../base/lists.js";
import { clip, mebibytes, oneLine } from "../../base/words.js";
import { readApart } from "../read-apart.js";
import { findName } from "./names.js";

export interface Worksheet {
  name: string;
  /** Each cell as a CSV file would have it. A date is in ISO form. */
  rows: string[][];
}

export const isWorkbook = (path: string): boolean => /\.xls[xm]$/i.test(path);

async function readSheets(library: typeof import("read-excel-file/node").default, bytes: Buffer): Promise<Worksheet[]> {
  return (await library(bytes)).map(({ sheet, data }) => ({
    name: sheet,
    rows: data.map((row) =>
      row.map((cell) => {
        if (cell instanceof Date) return cell.toISOString().replace(/T00:00:00.000Z$|\.000Z$/, "");
        // A spreadsheet shows 15 digits, and a formula leaves noise beyond them.
        return String(
          typeof cell === "number" && !Number.isInteger(cell) ? Number(cell.toPrecision(15)) : (cell ?? ""),
        );
      }),
    ),
  }));
}

export function readWorkbook(path: string): Worksheet[] {
  if (onFile("read", path, () => statSync(path)).size > LIMITS.packedFileBytes) {
    throw new SetupError(
      `${path} is over the limit of ${mebibytes(LIMITS.packedFileBytes)} for a workbook. Split it, or save it as CSV.`,
    );
  }
  const read = present(readApart("read-excel-file/node", readSheets, [path])[0], "workbook");
  if (read.why === undefined) return read.value;
  const fix = read.isTooLarge
    ? "Split it, or save it as CSV."
    : "If it is damaged or has a password, open it and save it again without.";
  throw new SetupError(`${path} cannot be read as a workbook: ${clip(oneLine(read.why), 120)}. ${fix}`);
}

/** The first sheet that names the column near its top. */
export function sheetWith(column: string, sheets: readonly Worksheet[]): Worksheet | undefined {
  return (
    sheets.find(({ rows }) => rows.slice(0, 50).some((cells) => findName(cells, column) !== undefined)) ?? sheets[0]
  );
}

/** A sheet as the text of a CSV file, so that one reader finds the header and the labels of both. */
export const asCsv = (sheet: Worksheet | undefined): string =>
  Papa.unparse(sheet?.rows ?? [], { quotes: true, newline: "\n" })
    .replace(/\r\n?/g, "\n")
    .normalize("NFC");
