// How outcomes, results and events are shown and named.
import type { GridCell, GridRow, GridRun } from "../report/html/explorer-data.js";
import { type Html, html } from "../report/html/markup.js";
import type { View } from "../report/page/view.js";
import { cellLink } from "./address.js";
import type { Side } from "./runs.js";

/** Each outcome has a letter as well as a colour. */
export const OUTCOME_MARKS: Record<GridCell["outcome"], { mark: string; name: string }> = {
  success: { mark: "✓", name: "right" },
  wrong_value: { mark: "W", name: "wrong value" },
  format_error: { mark: "F", name: "format error" },
  tool_error: { mark: "T", name: "tool error" },
  infra_error: { mark: "I", name: "infra error" },
  unlabelled: { mark: "?", name: "unlabelled" },
  skipped: { mark: "–", name: "skipped" },
};

const someCell = (runs: readonly GridRun[], holds: (cell: GridCell) => unknown): boolean =>
  runs.some(({ rows }) => rows.some(({ cells }) => cells.some(holds)));

/** Most runs have neither unlabelled nor skipped steps, and need not explain them. */
export function outcomesIn(runs: readonly GridRun[]): [string, { mark: string; name: string }][] {
  return Object.entries(OUTCOME_MARKS).filter(
    ([outcome]) => !["unlabelled", "skipped"].includes(outcome) || someCell(runs, (cell) => cell.outcome === outcome),
  );
}

export const RESULTS: Record<GridRow["result"], string> = {
  passed: "passed",
  silent: "silent",
  visible: "stopped",
  unresolved: "unresolved",
};

const EVENTS: Record<string, string> = {
  sole_fault: "no other step failed",
  right_but_lost: "a right answer lost the document",
  unlabelled_but_lost: "an unlabelled answer lost the document",
  "call.recovered": "the agent recovered from a failed call",
  "call.fatal": "the agent never recovered from a failed call",
  fired: "acted",
  fixed: "fixed it",
  broke: "broke it",
  hid: "made an error silent",
  caught: "caught a wrong answer",
  false_flag: "failed a right answer",
  unreadable: "gave no readable verdict",
  missed: "let a wrong answer through",
  turned_wrong: "turned a right answer wrong",
  beyond: "lacked the right candidate",
};

/** "verify.broke" is "verify broke it". */
export function eventName(event: string): string {
  const [who = "", what = ""] = event.split(".");
  const outcome = Object.entries(OUTCOME_MARKS).find(([key]) => who === "call" && key === what)?.[1];
  if (outcome) return `a call was ${outcome.name.replace(/^(?=.* )/, "a ")}`;
  return EVENTS[event] ?? `${who} ${EVENTS[what] ?? what}`;
}

const effectsOn = ({ events = [] }: GridCell, what: string): string[] =>
  [...new Set(events)].filter((event) => event.endsWith(`.${what}`));

/** The small signs in the corner of a cell. */
const NOTES: { name: string; sample: string; of(cell: GridCell): unknown }[] = [
  { name: "attempts", sample: "2", of: ({ attempts }) => attempts },
  { name: "done by code", sample: "c", of: ({ byCode }) => byCode && "c" },
  { name: "a mitigation fixed it", sample: "↑", of: (cell) => effectsOn(cell, "fixed").length > 0 && "↑" },
  { name: "a mitigation broke it", sample: "↓", of: (cell) => effectsOn(cell, "broke").length > 0 && "↓" },
];

export function legend(runs: readonly GridRun[]): Html {
  const entry = (classes: string, mark: Html | string, name: string): Html =>
    html`<li><span class="cell ${classes}">${mark}</span> ${name}</li>`;
  return html`${[
    outcomesIn(runs).map(([outcome, { mark, name }]) => entry(outcome, mark, name)),
    entry("blamed", "", "lost the document"),
    runs.length > 1 && entry("changed", "", "right in only one run"),
    NOTES.filter(({ of }) => someCell(runs, of)).map(({ name, sample }) => entry("", html`<sup>${sample}</sup>`, name)),
  ]}`;
}

/** A link to one step of a row. Nothing, if the row did not reach that step. */
export function cellMark(side: Side, step: string, view: View, classes = ""): Html | undefined {
  const { run, row } = side;
  const index = run.steps.indexOf(step);
  const cell = row.cells[index];
  if (!cell) return undefined;
  const { outcome, mistakes, attempts, byCode, stopped } = cell;
  const isBlamed = row.blame === index;
  const label = [
    `${step}: ${OUTCOME_MARKS[outcome].name}${mistakes ? ` (${mistakes.map(({ reason }) => reason).join(", ")})` : ""}`,
    attempts && `${attempts} attempts`,
    ...[...effectsOn(cell, "fixed"), ...effectsOn(cell, "broke")].map(eventName),
    byCode && "done by code",
    stopped && "stopped",
    isBlamed && `lost the document${outcome === "success" ? " all the same" : ""}`,
  ]
    .filter(Boolean)
    .join(", ");
  const note = NOTES.map(({ of }) => of(cell) || "").join("");
  return html`<a class="cell ${outcome}${isBlamed && " blamed"} ${classes}" href="${cellLink(view, side, step)}" title="${label}" aria-label="Document ${row.name ?? row.document}, ${label}">${OUTCOME_MARKS[outcome].mark}${note && html`<sup>${note}</sup>`}</a>`;
}
