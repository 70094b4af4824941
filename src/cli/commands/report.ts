import { existsSync, readFileSync } from "node:fs";
import { loadLog } from "../../analysis/run-log.js";
import { rowsOfTrial, STEP_COLUMNS, type StepRow, tableOfSteps } from "../../analysis/step-rows.js";
import { isComplete } from "../../analysis/summary.js";
import { SetupError } from "../../base/errors.js";
import { saveFile } from "../../base/files.js";
import { toCsv } from "../../report/csv.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { OutputFlags } from "../flags.js";
import { printResult, warn } from "../output.js";
import { stemOf } from "../paths.js";
import { publishAudit, publishRun } from "../publish-run.js";

export async function report(path: string, { tolerance = 0, csv, html, json }: OutputFlags): Promise<ExitCode> {
  const rows: StepRow[] = [];
  const log = loadLog(path, {
    tolerance,
    onTrial: (records, trial, { header }) => csv && rows.push(...rowsOfTrial(records, trial, header.steps, tolerance)),
  });
  const isAudit = log.header.identity.audit !== null;
  if (isAudit && (csv || tolerance > 0)) {
    throw new SetupError(`${path} is an audit, which has no graded steps. Leave out --csv and --tolerance.`);
  }

  const { summary, page, saved } = await (isAudit ? publishAudit : publishRun)(log, path, html);
  const sheet = csv ? `${stemOf(path, tolerance)}.csv` : undefined;
  // The data set of "tickets.jsonl" may well be "tickets.csv".
  if (sheet && existsSync(sheet) && !readFileSync(sheet, "utf8").slice(0, 100).includes("mitigation")) {
    throw new SetupError(
      `${sheet} is not a table that chaingrade wrote, and would be overwritten. Move it, or rename the log.`,
    );
  }
  if (sheet) saveFile(sheet, toCsv(STEP_COLUMNS, tableOfSteps(log, rows)));
  warn(summary.warnings);
  printResult(json, summary, page, { ...saved, CSV: sheet });
  return isComplete(summary) ? EXIT.done : EXIT.incomplete;
}
