import { summarizeAudit } from "../analysis/summary/audit-summary.js";
import { summarize } from "../analysis/summary/summary.js";
import type { RunLog } from "../analysis/trials/run-log.js";
import { auditReport, auditSummary } from "../report/audit-report.js";
import { runLabel } from "../report/page/figures.js";
import { shortSummary } from "../report/run/run-headline.js";
import { runReport } from "../report/run/run-report.js";
import { stemOf } from "./paths.js";
import { saveReport } from "./save-report.js";

// Every command that writes a log's Markdown and charts comes here, so they all write the same bytes.

export async function publishRun(log: RunLog, path: string, html = false) {
  const summary = summarize(log);
  const { tolerance } = log;
  const explored = html && { logs: [{ path, name: runLabel(summary.run) }], tolerance };
  const saved = await saveReport(runReport(log, summary), stemOf(path, tolerance), explored);
  return { summary, page: shortSummary(summary), saved };
}

export const publishLog = (log: RunLog, path: string, html = false) =>
  (log.header.identity.audit ? publishAudit : publishRun)(log, path, html);

export async function publishAudit(log: RunLog, path: string, html = false) {
  const summary = summarizeAudit(log);
  const saved = await saveReport(auditReport(log, summary), stemOf(path), html && { logs: [] });
  return { summary, page: auditSummary(summary), saved };
}
