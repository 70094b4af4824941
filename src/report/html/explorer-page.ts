import { twinsOf, whyUnpaired } from "../../analysis/compare/pairing.js";
import { inTurn } from "../../base/lists.js";
import { isEmpty, type Page, plain } from "../page/page.js";
import { blockHtml, proseHtml } from "./blocks.js";
import { chartFigure } from "./chart-figure.js";
import type { ExplorerData } from "./explorer-data.js";
import { gridRun, type Traces } from "./grid-run.js";
import { saveHtml } from "./html-file.js";
import { type Html, html } from "./markup.js";

export interface ExploredRuns {
  /** None for a page without a grid. */
  logs: { name: string; traces: Traces }[];
  /** Opens with a second run beside the first. */
  paired?: boolean;
}

function explorerData({ logs, paired }: ExploredRuns): ExplorerData {
  const read = logs.map(({ name, traces }) => gridRun(name, traces));
  const runs = read.map(({ log, run }) => ({
    ...run,
    partners: read.flatMap((other, index) => (other.log === log || whyUnpaired(log, other.log) ? [] : [index])),
    twins: Object.fromEntries(
      read.flatMap((other, index) =>
        log.keys && other.log !== log ? [[index, Object.fromEntries(twinsOf(other.log, log))]] : [],
      ),
    ),
  }));
  return { runs, beside: paired ? (runs[0]?.partners[0] ?? null) : null };
}

const blocksHtml = (blocks: Page): Promise<Html[]> =>
  inTurn(blocks, async (block) => (block.kind === "chart" ? chartFigure(block) : blockHtml(block)));

/** A report as a page: its opening, then all its charts, the grid, and the rest of its text. Returns the path. */
export async function saveExplorer(page: Page, stem: string, explored: ExploredRuns): Promise<string> {
  const report = page.filter((block) => !isEmpty(block));
  const firstChart = report.findIndex(({ kind }) => kind === "chart");
  const opening = firstChart < 0 ? report : report.slice(0, firstChart);
  const section = firstChart < 0 ? -1 : opening.findLastIndex((block) => block.kind === "heading" && block.level === 2);
  const split = section < 0 ? opening.length : section;
  // The charts move to the top, so a heading that had only charts under it is dropped.
  const rest = report
    .slice(split)
    .filter((block) => block.kind !== "chart" || block.inPlace)
    .filter((block, index, all) => {
      const next = all[index + 1];
      return block.kind !== "heading" || (next && (next.kind !== "heading" || next.level > block.level));
    });

  const gathered = report.filter((block) => block.kind === "chart" && !block.inPlace);
  const data = explorerData(explored);
  const grid =
    data.runs.some(({ rows }) => rows.length > 0) &&
    html`<section id="explorer"><noscript><p class="warning">The grid needs JavaScript. Save this file and open it in a browser.</p></noscript></section>`;
  const [title] = report;
  return saveHtml(stem, {
    title: title?.kind === "heading" ? plain(title.text) : "chaingrade",
    body: html`${proseHtml(report.slice(0, split))}<div class="charts">${await blocksHtml(gathered)}</div>${grid}${await blocksHtml(rest)}`,
    script: "explorer",
    data,
  });
}
