import { resolve } from "node:path";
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
