import { type Html, html } from "../report/html/markup.js";
import type { View } from "../report/page/view.js";
import { cellMark, RESULTS } from "./marks.js";
import { type Match, pairAt } from "./matching.js";
import { LETTERS, type Side } from "./runs.js";

/** With more steps than this, their names are set upright. */
const MOST_LEVEL_NAMES = 8;

export function gridTable(matches: readonly Match[], runs: readonly Side["run"][], view: View): Html {
  const steps = [...new Set(runs.flatMap((run) => run.steps))];
  const cellOf = ({ sides, hits }: Match, side: Side, step: string): Html => {
    const [a, b] = pairAt(sides, step) ?? [];
    const isHit = hits.some((hit) => hit.side === side && side.run.steps[hit.index] === step);
    const classes = [a?.right !== b?.right && "changed", isHit ? "hit" : hits.length > 0 && "aside"];
    return html`<td>${cellMark(side, step, view, classes.filter(Boolean).join(" "))}</td>`;
  };
  const rowOf = (match: Match, side: Side, index: number): Html => {
    const { document, epoch, name, result } = side.row;
    const title = `${name ?? document}${runs.some(({ epochs }) => epochs > 1) ? ` · ${epoch}` : ""}`;
    return html`<tr>${index === 0 && html`<th scope="rowgroup" rowspan="${match.sides.length}">${title}</th>`}${
      runs.length > 1 && html`<th scope="row">${LETTERS[runs.indexOf(side.run)]}</th>`
    }${steps.map((step) => cellOf(match, side, step))}<td class="${result}">${RESULTS[result]}</td></tr>`;
  };
  const first = runs.some(({ epochs }) => epochs > 1) ? "Document · epoch" : "Document";
  const head = [first, ...(runs.length > 1 ? ["Run"] : []), ...steps, "Result"];
  return html`<table class="grid${steps.length > MOST_LEVEL_NAMES && " upright"}"><thead><tr>${head.map(
    (title) => html`<th scope="col"><span>${title}</span></th>`,
  )}</tr></thead>${matches.map((match) => html`<tbody>${match.sides.map((side, index) => rowOf(match, side, index))}</tbody>`)}</table>`;
}

const MOVES: Record<string, [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** The grid is one stop for the Tab key: this cell, or else its first match. */
export function setTabStop(
  grid: HTMLElement,
  stop: Element | null = grid.querySelector(".hit") ?? grid.querySelector("a"),
): void {
  for (const cell of grid.querySelectorAll<HTMLElement>('a:not([tabindex="-1"])')) cell.tabIndex = -1;
  stop?.setAttribute("tabindex", "0");
}

export function moveByArrowKeys(grid: HTMLElement): void {
  grid.addEventListener("focusin", ({ target }) => target instanceof HTMLAnchorElement && setTabStop(grid, target));
  grid.addEventListener("keydown", (event) => {
    const move = MOVES[event.key];
    if (!move || event.altKey || event.metaKey || !(event.target instanceof HTMLAnchorElement)) return;
    event.preventDefault();
    const { target } = event;
    const rows = [...grid.querySelectorAll("tbody tr")].map((row) =>
      [...row.querySelectorAll("td")].map((cell) => cell.querySelector("a")),
    );
    let row = rows.findIndex((cells) => cells.includes(target));
    let column = rows[row]?.indexOf(target) ?? 0;
    // Steps that a document did not reach are passed over.
    do [row, column] = [row + move[0], column + move[1]];
    while (rows[row]?.[column] === null);
    rows[row]?.[column]?.focus();
  });
}
