// The dialog that shows one cell in full.
import { html } from "../report/html/markup.js";
import { linkTo, type View } from "../report/view.js";
import { cellLink, currentView } from "./address.js";
import { detailsHtml } from "./details.js";
import { fill, find, markOverflows } from "./dom.js";
import type { Match } from "./matching.js";
import type { Side } from "./runs.js";

export const dialogHtml = html`<dialog aria-labelledby="cell-title"><header><h2 id="cell-title"></h2><nav aria-label="Matches"><a id="previous">Previous</a><a id="next">Next</a></nav><form method="dialog"><button autofocus>Close</button></form></header><div id="sides"></div></dialog>`;

/** Where a try opens if no step is named: at the step that lost it. */
export const usualStep = ({ run, row }: Side): string => run.steps[typeof row.blame === "number" ? row.blame : 0] ?? "";

/** A click outside closes it, but not a drag that selects text and ends there. */
export function closeOnBackdrop(dialog: HTMLDialogElement): void {
  let pressed: EventTarget | null = null;
  dialog.addEventListener("pointerdown", ({ target }) => {
    pressed = target;
  });
  dialog.addEventListener("click", ({ target }) => target === dialog && pressed === dialog && dialog.close());
}

/** Previous and Next go through the cells that the filters point to, or else through the documents at this step. */
function showNeighbours(matches: readonly Match[], sides: readonly Side[], step: string, view: View): void {
  const stops = matches.flatMap((match) => {
    const steps = new Set(match.hits.map(({ side, index }) => side.run.steps[index] ?? ""));
    return [...(steps.size > 0 ? steps : [step])].map((name) => ({ sides: match.sides, name }));
  });
  const exact = stops.findIndex((stop) => stop.sides === sides && stop.name === step);
  const at = exact < 0 ? stops.findIndex((stop) => stop.sides === sides) : exact;
  for (const [id, stop] of Object.entries({ "#previous": stops[at - 1], "#next": stops[at + 1] })) {
    const row = stop?.sides[0]?.row;
    if (stop && row) find(id).setAttribute("href", cellLink(view, row, stop.name));
    else find(id).removeAttribute("href");
  }
}

export async function showCell(
  dialog: HTMLDialogElement,
  sides: Side[],
  step: string,
  view: View,
  matches: readonly Match[],
): Promise<void> {
  const asked = linkTo(currentView());
  const content = await detailsHtml(sides, step, view);
  const [first] = sides;
  if (!first || linkTo(currentView()) !== asked) return;
  const { row, run } = first;
  find("#cell-title").textContent =
    `Document ${row.name ?? row.document}${run.epochs > 1 ? `, epoch ${row.epoch}` : ""}: ${step}`;
  fill(find("#sides"), content);
  showNeighbours(matches, sides, step, view);
  if (!dialog.open) dialog.showModal();
  else if (!dialog.querySelector("header [href]:focus")) dialog.querySelector<HTMLElement>("[aria-current] a")?.focus();
  dialog.scrollTop = 0;
  dialog.querySelector(".found")?.scrollIntoView({ block: "center" });
  markOverflows();
}
