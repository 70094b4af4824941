import { basename, dirname, join } from "node:path";
import { compareRuns } from "../../analysis/comparison.js";
import { loadRun } from "../../analysis/run-log.js";
import { isComplete } from "../../analysis/summary.js";
import { fingerprint } from "../../base/json.js";
import { comparisonReport, comparisonSummary } from "../../report/comparison-report.js";
import { savePage } from "../../report/save-page.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { OutputFlags } from "../options.js";
import { printResult } from "../output.js";
import { reportStem, stemOf } from "../paths.js";

const LONGEST_NAME = 150;

export async function compare(paths: string[], { tolerance, out, json }: OutputFlags): Promise<ExitCode> {
  const comparison = compareRuns(paths.map((path) => loadRun(path, { tolerance })));
  const files = paths.map((path) => basename(stemOf(path)));
  const joined = files.join("_vs_");
  const name = `compare_${Buffer.byteLength(joined) > LONGEST_NAME ? fingerprint(files, 8) : joined}`;
  const stem = out === undefined ? stemOf(join(dirname(paths[0] ?? ""), name), tolerance) : reportStem(out);
  const report = await savePage(comparisonReport(comparison, files), stem);
  printResult(json, comparison, comparisonSummary(comparison, files), { Report: report });
  return comparison.runs.every(isComplete) ? EXIT.done : EXIT.incomplete;
}
