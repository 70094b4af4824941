// Cuts the text of a CSV or TSV file into rows of cells.
import Papa from "papaparse";
import { isFilled } from "./row.js";

export interface SheetRow {
  /** As a spreadsheet numbers it. */
  number: number;
  cells: string[];
  /** A cell opens with a quote that is not closed at its end. */
  hasOpenQuote: boolean;
}

type RowTest = (row: SheetRow) => boolean;

/** No text file holds a zero character, so using it as the quote character turns quoting off. */
const NO_QUOTE = "\0";

/** The first `most` rows that hold something and are wanted. The rest of the text is not split. */
export function splitSheet(text: string, delimiter: string, most: number, isWanted: RowTest = () => true): SheetRow[] {
  const rows = parse(withoutSpacesBeforeQuotes(text, delimiter), { delimiter }, most, isWanted);
  if (delimiter !== "\t") return rows;
  // Many tools that write tabs quote nothing. In their files a quote is text, also at the start of a cell.
  const quotesNothing = rows.some((row) => row.hasOpenQuote || joinsWholeRows(row));
  return quotesNothing ? parse(text, { delimiter, quoteChar: NO_QUOTE }, most, isWanted) : rows;
}

function parse(text: string, dialect: Papa.ParseConfig<string[]>, most: number, isWanted: RowTest): SheetRow[] {
  const rows: SheetRow[] = [];
  let number = 0;
  Papa.parse<string[]>(text, {
    ...dialect,
    newline: "\n",
    // The fast mode splits the whole text into lines before it hands over the first.
    fastMode: false,
    step({ data: cells, errors }, parser) {
      number++;
      if (!cells.some(isFilled)) return;
      const row = { number, cells: cells.map((cell) => cell.trim()), hasOpenQuote: errors.length > 0 };
      if (isWanted(row)) rows.push(row);
      if (rows.length === most) parser.abort();
    },
  });
  return rows;
}

/**
 * Whether two stray quotes, as in `"5 inch` and `7"`, have joined several lines into one row. Each such line still has
 * all its tabs.
 */
function joinsWholeRows({ cells }: SheetRow): boolean {
  const lines = cells.join("\t").split("\n");
  return cells.length > 1 && lines.length > 1 && lines.every((line) => line.split("\t").length === cells.length);
}

/** The parser takes a quote for text where a space stands before it, as in `a, "b, c"`. */
function withoutSpacesBeforeQuotes(text: string, delimiter: string): string {
  if (!new RegExp(`[${delimiter}] +"`).test(text)) return text;
  // Every quoted cell is matched whole, so that nothing inside one is taken for the start of another.
  const quotedCell = new RegExp(`(?<=^|[${delimiter}\\n]) *("[^"]*(?:""[^"]*)*") *(?=$|[${delimiter}\\n])`, "g");
  return text.replace(quotedCell, "$1");
}
