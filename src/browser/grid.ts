import { type Html, html } from "../report/html/markup.js";
import { cellMark, RESULTS } from "./marks.js";
import type { Side, View } from "./view.js";

/** With more steps than this, their names are set upright. */
const MOST_LEVEL_NAMES = 8;
export const LETTERS = ["A", "B"];

export function gridTable(tries: readonly Side[][], runs: readonly Side["run"][], steps: string[], view: View): Html {
  const rowOf = (side: Side, index: number, { length }: Side[]): Html => {
    const { document, epoch, name, result } = side.row;
    const title = `${name ?? document}${runs.some(({ epochs }) => epochs > 1) ? ` · ${epoch}` : ""}`;
    return html`<tr>${index === 0 && html`<th scope="rowgroup" rowspan="${length}">${title}</th>`}${
      runs.length > 1 && html`<th scope="row">${LETTERS[runs.indexOf(side.run)]}</th>`
    }${steps.map((step) => html`<td>${cellMark(side, step, view)}</td>`)}<td class="${result}">${RESULTS[result]}</td></tr>`;
  };
  const first = runs.some(({ epochs }) => epochs > 1) ? "Document · epoch" : "Document";
  const head = [first, ...(runs.length > 1 ? ["Run"] : []), ...steps, "Result"];
  return html`<table class="grid${steps.length > MOST_LEVEL_NAMES && " upright"}"><thead><tr>${head.map(
    (title) => html`<th scope="col"><span>${title}</span></th>`,
  )}</tr></thead>${tries.map((sides) => html`<tbody>${sides.map(rowOf)}</tbody>`)}</table>`;
}

const MOVES: Record<string, [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** The grid is one stop for the Tab key: this cell, or else its first. */
export function setTabStop(grid: HTMLElement, stop: Element | null = grid.querySelector("a")): void {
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
