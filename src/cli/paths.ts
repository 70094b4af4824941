import { existsSync } from "node:fs";
import { extname } from "node:path";
import { SetupError } from "../base/errors.js";

export const RUNS_FOLDER = "runs";

/** The path that a log's reports are named after. A report with a tolerance gets a name of its own. */
export function stemOf(path: string, tolerance = 0): string {
  return path.replace(/\.jsonl$/i, "") + (tolerance > 0 ? `.tolerance-${tolerance}` : "");
}

/** `--out` of a command whose result is a report, with or without its ".md" or ".html". */
export function reportStem(out: string): string {
  return out.replace(/\.(md|html)$/i, "");
}

const OTHER_FORMATS =
  /^\.(xls[xmb]?|ods|numbers|[ct]sv|parquet|db|sqlite3?|json|xml|ya?ml|html?|md|pdf|docx?|zip|gz)$/i;

/** Refuses to write JSON Lines under a name such as .xlsx. An existing file of that name may still be resumed. */
export function refuseOtherFormat(out: string, what: string, endings: string): void {
  if (!OTHER_FORMATS.test(extname(out)) || existsSync(out)) return;
  throw new SetupError(
    `chaingrade cannot write ${what} as ${extname(out)}. Give --out a name that ends in ${endings}.`,
  );
}
