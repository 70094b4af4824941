// One step of one document, in each of the runs in view.
import { blockHtml } from "../report/html/blocks.js";
import { type Html, html } from "../report/html/markup.js";
import type { View } from "../report/page/view.js";
import { detailHtml, withFinds } from "./detail-blocks.js";
import { cellMark, RESULTS } from "./marks.js";
import type { Side } from "./runs.js";
import { detailsOf, patternIn } from "./texts.js";
import { callsHtml, timelineHtml } from "./timeline.js";

async function sideHtml(side: Side, step: string, view: View): Promise<Html> {
  const { run, row } = side;
  const { document = "", steps, ending = [], timeline } = (await detailsOf(side)) ?? {};
  const blocks = steps?.[run.steps.indexOf(step)]?.map((detail) => detailHtml(detail, view));
  const own = html`${blocks ?? html`<p>This run has no answer for that step.</p>`}`;
  const marks = run.steps.map(
    (name) => html`<li${name === step && html` aria-current="step"`}>${cellMark(side, name, view)}</li>`,
  );
  return html`<article><h3>${run.name}: <span class="${row.result}">${RESULTS[row.result]}</span></h3><ol class="steps">${marks}</ol>${
    timeline ? [own, timelineHtml(timeline, side, step, view), callsHtml(timeline, side, step, view, own)] : own
  }${ending.map(blockHtml)}<h3>The document</h3>${withFinds(document, patternIn("document", view))}</article>`;
}

export async function detailsHtml(sides: readonly Side[], step: string, view: View): Promise<Html> {
  return html`${await Promise.all(sides.map((side) => sideHtml(side, step, view)))}`;
}
