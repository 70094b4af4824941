import type { RowDetails } from "../report/html/explorer-data.js";
import { Html, html } from "../report/html/markup.js";
import { cellMark, RESULTS } from "./marks.js";
import type { Side, View } from "./view.js";

async function unpack({ run, row }: Side): Promise<RowDetails> {
  const [pack, index] = row.details;
  const bytes = Uint8Array.from(atob(run.packs[pack] ?? ""), (byte) => byte.charCodeAt(0));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(json).json())[index];
}

async function sideHtml(side: Side, step: string, view: View): Promise<Html> {
  const { run, row } = side;
  const { document, travel, steps } = await unpack(side);
  const details = steps[run.steps.indexOf(step)];
  const marks = run.steps.map(
    (name) => html`<li${name === step && html` aria-current="step"`}>${cellMark(side, name, view)}</li>`,
  );
  return html`<article><h3>${run.name}: <span class="${row.result}">${RESULTS[row.result]}</span></h3><ol class="steps">${marks}</ol>${
    details ? new Html(details.grade + details.exchange) : html`<p>This run has no answer for that step.</p>`
  }${new Html(travel)}<h3>The document</h3>${new Html(document)}</article>`;
}

/** One step of one document, in each of the runs in view. */
export async function detailsHtml(sides: readonly Side[], step: string, view: View): Promise<Html> {
  return html`${await Promise.all(sides.map((side) => sideHtml(side, step, view)))}`;
}
