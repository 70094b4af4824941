import type { RunLog } from "../analysis/run-log.js";
import { type Summary, summarize } from "../analysis/summary.js";
import { runReport } from "../report/run-report.js";
import { savePage } from "../report/save-page.js";
import { stemOf } from "./paths.js";

/** Writes a run's Markdown and charts beside its log. `run`, `report` and `study` all come here, so they write the same bytes. */
export async function publishRun(log: RunLog, path: string): Promise<{ summary: Summary; report: string }> {
  const summary = summarize(log);
  return { summary, report: await savePage(runReport(log, summary), stemOf(path, log.tolerance)) };
}
