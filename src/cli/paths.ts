import { existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import { SetupError } from "../base/errors.js";

export const RUNS_FOLDER = "runs";

/** The path that a log's reports are named after. A re-graded report gets a name of its own. */
export function stemOf(path: string, tolerance = 0): string {
  return path.replace(/\.jsonl$/i, "") + (tolerance > 0 ? `.tolerance-${tolerance}` : "");
}

/** `--out` of a command whose result is a report, with or without its ".md" or ".html". */
export function reportStem(out: string): string {
  return out.replace(/\.(md|html)$/i, "");
}

/** A data set may have the very ending of what is written. */
export function refuseOwnDocuments(out: string, documents: string | undefined): void {
  if (documents === undefined || resolve(out) !== resolve(documents)) return;
  throw new SetupError(`${documents} holds the documents, and would be written to. Choose another --out.`);
}

const OTHER_FORMATS =
  /^\.(xls[xmb]?|ods|numbers|[ct]sv|parquet|db|sqlite3?|json|xml|ya?ml|html?|md|pdf|docx?|zip|gz)$/i;

/** No program could open JSON Lines under another format's name. A file that has such a name already can go on. */
export function refuseOtherFormat(out: string, what: string, endings: string): void {
  if (!OTHER_FORMATS.test(extname(out)) || existsSync(out)) return;
  throw new SetupError(
    `chaingrade cannot write ${what} as ${extname(out)}. Give --out a name that ends in ${endings}.`,
  );
}
