import { basename, dirname, join } from "node:path";
import { compareRuns } from "../../analysis/compare/comparison.js";
import { isComplete } from "../../analysis/summary/summary.js";
import { loadRun } from "../../analysis/trials/run-log.js";
import { fingerprint } from "../../base/json.js";
import { comparisonReport, comparisonSummary } from "../../report/compare/comparison-report.js";
import { namesOf } from "../../report/compare/verdict-words.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { Flags } from "../flags.js";
import { printResult } from "../output.js";
import { reportStem, stemOf } from "../paths.js";
import { saveReport } from "../save-report.js";

const LONGEST_NAME = 150;

export async function compare(paths: string[], { tolerance, out, html = false, json }: Flags): Promise<ExitCode> {
  const comparison = compareRuns(paths.map((path) => loadRun(path, { tolerance })));
  const files = paths.map((path) => basename(stemOf(path)));
  const joined = files.join("_vs_");
  const name = `compare_${Buffer.byteLength(joined) > LONGEST_NAME ? fingerprint(files, 8) : joined}`;
  const stem = out === undefined ? stemOf(join(dirname(paths[0] ?? ""), name), tolerance) : reportStem(out);
  const logs = namesOf(comparison.runs, files).map((label, index) => ({ name: label, path: paths[index] ?? "" }));
  const saved = await saveReport(comparisonReport(comparison, files), stem, html && { logs, tolerance, paired: true });
  printResult(json, comparison, comparisonSummary(comparison, files), saved);
  return comparison.runs.every(isComplete) ? EXIT.done : EXIT.incomplete;
}
