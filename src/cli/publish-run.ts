import { summarizeAudit } from "../analysis/audit-summary.js";
import type { RunLog } from "../analysis/run-log.js";
import { summarize } from "../analysis/summary.js";
import { auditReport, auditSummary } from "../report/audit-report.js";
import { shortSummary } from "../report/run-headline.js";
import { runReport } from "../report/run-report.js";
import { savePage } from "../report/save-page.js";
import { stemOf } from "./paths.js";

// Every command that writes a log's Markdown and charts comes here, so they all write the same bytes.

export async function publishRun(log: RunLog, path: string) {
  const summary = summarize(log);
  return {
    summary,
    page: shortSummary(summary),
    report: await savePage(runReport(log, summary), stemOf(path, log.tolerance)),
  };
}

export async function publishAudit(log: RunLog, path: string) {
  const summary = summarizeAudit(log);
  return { summary, page: auditSummary(summary), report: await savePage(auditReport(log, summary), stemOf(path)) };
}
