// The dialog that shows one cell in full.
import { groupBy } from "../base/lists.js";
import { html } from "../report/html/markup.js";
import { linkTo, type View } from "../report/page/view.js";
import { cellLink, currentView } from "./address.js";
import { detailsHtml } from "./details.js";
import { fill, find, markOverflows } from "./dom.js";
import type { Match } from "./matching.js";
import type { Side } from "./runs.js";
import { ALL_CALLS } from "./timeline.js";

export const dialogHtml = html`<dialog aria-labelledby="cell-title"><header><h2 id="cell-title"></h2><nav aria-label="Matches"><a id="previous">Previous</a><a id="next">Next</a></nav><form method="dialog"><button>Close</button></form></header><div id="sides"></div></dialog>`;

/** Where a try opens if no step is named: at the step that lost it. */
export const defaultStep = ({ run, row }: Side): string =>
  run.steps[typeof row.blame === "number" ? row.blame : 0] ?? "";

/** A click outside closes it, but not a drag that selects text and ends there. */
export function closeOnBackdrop(dialog: HTMLDialogElement): void {
  let pressed: EventTarget | null = null;
  dialog.addEventListener("pointerdown", ({ target }) => {
    pressed = target;
  });
  dialog.addEventListener("click", ({ target }) => target === dialog && pressed === dialog && dialog.close());
}

export interface ShownCell {
  /** Its try in each run, and the one of those that was chosen. */
  sides: Side[];
  side: Side;
  step: string;
  /** The number of the agent's call that was chosen, if one was. */
  call?: string;
}

/** Previous and Next go through the cells that the filters point to, or else through the documents at this step. */
function showNeighbours(matches: readonly Match[], { sides, side, step }: ShownCell, view: View): void {
  const stops = matches.flatMap((match) => {
    const hits = match.hits.map((hit) => ({ side: hit.side, name: hit.side.run.steps[hit.index] ?? "" }));
    const cells = hits.length > 0 ? hits : match.sides.map((one) => ({ side: one, name: step }));
    // A step that matches in both runs is one stop, in the run that is being read.
    return [...groupBy(cells, ({ name }) => name).values()].flatMap((both) => {
      const cell = both.find((one) => one.side.run === side.run) ?? both[0];
      return cell ? { ...cell, sides: match.sides } : [];
    });
  });
  const exact = stops.findIndex((stop) => stop.sides === sides && stop.name === step);
  const at = exact < 0 ? stops.findIndex((stop) => stop.sides === sides) : exact;
  for (const [id, stop] of Object.entries({ "#previous": stops[at - 1], "#next": stops[at + 1] })) {
    if (stop) find(id).setAttribute("href", cellLink(view, stop.side, stop.name));
    else find(id).removeAttribute("href");
  }
}

/** The agent's call that was chosen, or else the one that stands for the open step. */
function callToShow(article: HTMLElement, call: string | undefined): HTMLElement | null {
  if (call === ALL_CALLS) return null;
  return article.querySelectorAll<HTMLElement>(".call")[Number(call) - 1] ?? article.querySelector(".call.worst");
}

function scrollUnderHeader(dialog: HTMLDialogElement, element: Element): void {
  dialog.scrollTop += element.getBoundingClientRect().top - find("header", dialog).getBoundingClientRect().bottom;
}

/** It opens on the run that was chosen: at the call that was chosen, or the search's first match, or else the step. */
export async function showCell(
  dialog: HTMLDialogElement,
  cell: ShownCell,
  view: View,
  matches: readonly Match[],
): Promise<void> {
  const { sides, side, step, call } = cell;
  const asked = linkTo(currentView());
  const content = await detailsHtml(sides, step, view);
  if (linkTo(currentView()) !== asked) return;
  const { row, run } = side;
  find("#cell-title").textContent =
    `Document ${row.name ?? row.document}${run.epochs > 1 ? `, epoch ${row.epoch}` : ""}: ${step}`;
  fill(find("#sides"), content);
  showNeighbours(matches, cell, view);
  // Previous and Next keep the focus, so that Enter goes on from cell to cell.
  const keepsFocus = dialog.open && dialog.querySelector("header [href]:focus") !== null;
  if (!dialog.open) dialog.showModal();
  markOverflows();
  const article = find(`article:nth-child(${sides.indexOf(side) + 1})`, dialog);
  const start = callToShow(article, call);
  if (!keepsFocus) (start ?? article.querySelector<HTMLElement>("[aria-current] a"))?.focus({ preventScroll: true });
  const found = call === undefined && article.querySelector(".call.current .found, :scope > pre .found");
  if (found) found.scrollIntoView({ block: "center" });
  else scrollUnderHeader(dialog, start ?? article);
}
