// One step of one document, in each of the runs in view.
import { blockHtml } from "../report/html/blocks.js";
import type { Detail, Marked } from "../report/html/explorer-data.js";
import { type Html, html } from "../report/html/markup.js";
import type { View } from "../report/view.js";
import { cellMark, RESULTS } from "./marks.js";
import type { Side } from "./runs.js";
import { detailsOf, patternOf } from "./texts.js";
import { timelineHtml } from "./timeline.js";

const marked = (parts: Marked, kind: string): Html =>
  html`<pre>\n${parts.map((part, index) => (index % 2 === 1 ? html`<mark class="${kind}">${part}</mark>` : part))}</pre>`;

function detailHtml(detail: Detail, pattern: RegExp | undefined): Html {
  if (detail.kind === "verbatim" && detail.said) return withFinds(detail.text, pattern);
  if (detail.kind !== "contrast") return blockHtml(detail);
  return html`<div class="contrast"><div><span class="caption">Expected, given the earlier answers</span>${marked(detail.expected, "expected")}</div><div><span class="caption">Given</span>${marked(detail.given, "given")}</div></div>`;
}

const withFinds = (text: string, pattern: RegExp | undefined): Html =>
  marked(pattern ? text.trimEnd().split(new RegExp(`(${pattern.source})`, "i")) : [text.trimEnd()], "found");

async function sideHtml(side: Side, step: string, view: View): Promise<Html> {
  const { run, row } = side;
  const { document = "", steps, ending = [], timeline } = (await detailsOf(side)) ?? {};
  const pattern = patternOf(view.q);
  const own = steps?.[run.steps.indexOf(step)]?.map((detail) => detailHtml(detail, pattern));
  const marks = run.steps.map(
    (name) => html`<li${name === step && html` aria-current="step"`}>${cellMark(side, name, view)}</li>`,
  );
  return html`<article><h3>${run.name}: <span class="${row.result}">${RESULTS[row.result]}</span></h3><ol class="steps">${marks}</ol>${
    timeline && html`${timelineHtml(timeline, side, step, view)}<h3>At ${step}</h3>`
  }${own ?? html`<p>This run has no answer for that step.</p>`}${ending.map(blockHtml)}<h3>The document</h3>${withFinds(document, pattern)}</article>`;
}

export async function detailsHtml(sides: readonly Side[], step: string, view: View): Promise<Html> {
  return html`${await Promise.all(sides.map((side) => sideHtml(side, step, view)))}`;
}
