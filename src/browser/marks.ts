import type { ExplorerData, GridCell, GridRow } from "../report/html/explorer-data.js";
import { type Html, html } from "../report/html/markup.js";
import { cellLink, type Side, type View } from "./view.js";

/** Each outcome has a letter as well as a colour. */
const OUTCOMES: Record<GridCell["outcome"], { mark: string; name: string }> = {
  success: { mark: "✓", name: "right" },
  wrong_value: { mark: "W", name: "wrong value" },
  format_error: { mark: "F", name: "format error" },
  tool_error: { mark: "T", name: "tool error" },
  infra_error: { mark: "I", name: "infra error" },
  unlabelled: { mark: "?", name: "unlabelled" },
  skipped: { mark: "–", name: "skipped" },
};

/** Most runs have neither unlabelled nor skipped steps, and need not explain them. */
export function outcomesIn({ runs }: ExplorerData): [string, { mark: string; name: string }][] {
  const occurs = (outcome: string): boolean =>
    runs.some(({ rows }) => rows.some(({ cells }) => cells.some((cell) => cell.outcome === outcome)));
  return Object.entries(OUTCOMES).filter(
    ([outcome]) => !["unlabelled", "skipped"].includes(outcome) || occurs(outcome),
  );
}

export const RESULTS: Record<GridRow["result"], string> = {
  passed: "passed",
  silent: "silent",
  visible: "stopped",
  unresolved: "unresolved",
};

export const legend = (data: ExplorerData): Html =>
  html`<ul class="legend">${outcomesIn(data).map(
    ([outcome, { mark, name }]) => html`<li><span class="cell ${outcome}">${mark}</span> ${name}</li>`,
  )}<li><span class="cell blamed"></span> lost the document</li><li><span class="cell">✓<sup>2</sup></span> attempts</li><li><span class="cell">✓<sup>c</sup></span> done by code</li></ul>`;

/** A link to one step of a row. Nothing, if the row did not reach that step. */
export function cellMark({ run, row }: Side, step: string, view: View): Html | undefined {
  const index = run.steps.indexOf(step);
  const cell = row.cells[index];
  if (!cell) return undefined;
  const { outcome, reason, attempts, byCode, stopped } = cell;
  const isBlamed = row.blame === index;
  const label = [
    `${step}: ${OUTCOMES[outcome].name}${reason ? ` (${reason})` : ""}`,
    attempts && `${attempts} attempts`,
    byCode && "done by code",
    stopped && "stopped",
    isBlamed && "lost the document",
  ]
    .filter(Boolean)
    .join(", ");
  const note = byCode ? "c" : attempts;
  return html`<a class="cell ${outcome}${isBlamed && " blamed"}" href="${cellLink(view, row, step)}" title="${label}" aria-label="Document ${row.name ?? row.document}, ${label}">${OUTCOMES[outcome].mark}${note && html`<sup>${note}</sup>`}</a>`;
}
