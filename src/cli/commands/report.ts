import { summarizeServed } from "../../analysis/served-summary.js";
import { isComplete } from "../../analysis/summary/summary.js";
import { loadLog } from "../../analysis/trials/run-log.js";
import { rowsOfTrial, STEP_COLUMNS, type StepRow, tableOfSteps } from "../../analysis/trials/step-rows.js";
import { SetupError } from "../../base/errors.js";
import { type FileKind, saveOwnFile } from "../../base/own-files.js";
import { isServedLog, readServedLog } from "../../log/served-log.js";
import { toCsv } from "../../report/page/csv.js";
import { servedReport } from "../../report/served-report.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { Flags } from "../flags.js";
import { printResult, warn } from "../output.js";
import { stemOf } from "../paths.js";
import { publishLog } from "../publish-run.js";
import { saveReport } from "../save-report.js";

/** "tickets.csv" beside the log "tickets.jsonl" may be the user's data set, or a table to which they added a column. */
const STEP_TABLE: FileKind = {
  name: "a table that chaingrade wrote",
  fix: "Move it, or rename the log.",
  recognizes(start) {
    const columns = start.split(/\r?\n/, 1).join().split(",");
    const known = new Set<string>(STEP_COLUMNS);
    return columns[0] === "model" && columns.includes("outcome") && columns.every((name) => known.has(name));
  },
};

export async function report(path: string, { tolerance = 0, csv, html, json }: Flags): Promise<ExitCode> {
  if (isServedLog(path)) {
    if (csv || tolerance > 0)
      throw new SetupError(`${path} is a log of serve, which has no graded steps. Leave out --csv and --tolerance.`);
    const summary = summarizeServed(readServedLog(path));
    const page = servedReport(summary);
    printResult(json, summary, page.slice(1), await saveReport(page, stemOf(path), html === true && { logs: [] }));
    return EXIT.done;
  }
  const rows: StepRow[] = [];
  const log = loadLog(path, {
    tolerance,
    comparable: false,
    onTrial: (records, trial, { header }) => csv && rows.push(...rowsOfTrial(records, trial, header.steps, tolerance)),
  });
  if (log.header.identity.audit && (csv || tolerance > 0)) {
    throw new SetupError(`${path} is an audit, which has no graded steps. Leave out --csv and --tolerance.`);
  }

  const { summary, page, saved } = await publishLog(log, path, html);
  const sheet = csv ? `${stemOf(path, tolerance)}.csv` : undefined;
  if (sheet) saveOwnFile(sheet, toCsv(STEP_COLUMNS, tableOfSteps(log, rows)), STEP_TABLE);
  warn(summary.warnings);
  printResult(json, summary, page, { ...saved, CSV: sheet });
  return isComplete(summary) ? EXIT.done : EXIT.incomplete;
}
