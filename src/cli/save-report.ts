import { forEachTrace } from "../analysis/trials/trace.js";
import type { Traces } from "../report/html/grid-run.js";
import type { Page } from "../report/page/page.js";
import { savePage } from "../report/page/save-page.js";

interface ExplorerInputs {
  logs: { path: string; name: string }[];
  tolerance?: number;
  paired?: boolean;
}

/** Writes the Markdown and charts, and the explorer if it has something to explore. Returns the paths to print. */
export async function saveReport(report: Page, stem: string, explored: ExplorerInputs | false) {
  const written = process.env.CHAINGRADE_NO_CHARTS ? report.filter(({ kind }) => kind !== "chart") : report;
  const markdown = await savePage(written, stem);
  if (!explored) return { Report: markdown };
  const { saveExplorer } = await import("../report/html/explorer-page.js");
  // A loaded log does not keep its texts, so the page reads them from the file.
  const tracesIn =
    (path: string): Traces =>
    (visit) =>
      forEachTrace(path, explored.tolerance ?? 0, visit);
  const logs = explored.logs.map(({ path, name }) => ({ name, traces: tracesIn(path) }));
  return { Report: markdown, Page: await saveExplorer(report, stem, { logs, paired: explored.paired }) };
}
