import type { Explored } from "../report/html/explorer-page.js";
import type { Page } from "../report/page.js";
import { savePage } from "../report/save-page.js";

/** Writes the Markdown and charts, and the explorer if it has something to explore. Returns the paths to print. */
export async function saveReport(report: Page, stem: string, explored: Explored | false) {
  const markdown = await savePage(report, stem);
  if (!explored) return { Report: markdown };
  const { saveExplorer } = await import("../report/html/explorer-page.js");
  return { Report: markdown, Page: await saveExplorer(report, stem, explored) };
}
