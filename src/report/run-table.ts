import { unlikeSpeeds } from "../analysis/speeds.js";
import { plural } from "../base/words.js";
import type { Named } from "./charts/comparison-charts.js";
import { figure, percent, range } from "./figures.js";
import { type Block, paragraph, warning, when } from "./page.js";

export const RUN_COLUMNS = [">Passed", ">Rate", ">95% interval", ">Steps right", ">Seconds per chain", ">Per success"];

export function runCells({ summary: { endToEnd, stepsRight, cost } }: Pick<Named, "summary">): string[] {
  const passed = `${figure(endToEnd.passed)}/${figure(endToEnd.total)}`;
  return [
    passed,
    percent(endToEnd.rate),
    range(endToEnd.interval),
    percent(stepsRight.rate),
    figure(cost.perDocument?.seconds, 1),
    figure(cost.perSuccess?.seconds, 1),
  ];
}

/** Goes under a table of runs: each way in which its figures could mislead. */
export function runNotes(runs: readonly Named[]): Block[] {
  return [
    ...when(
      runs.some(({ summary }) => summary.endToEnd.visible > 0),
      paragraph("A chain's seconds end at its first stop, so one that fails early is cheap."),
    ),
    ...[...speedWarnings(runs), ...runs.flatMap(ownWarnings)].map(warning),
  ];
}

function ownWarnings({ name, summary: { warnings, documents, endToEnd } }: Named): string[] {
  const bounds =
    endToEnd.bounds &&
    `Incomplete: ${figure(documents.graded)} of ${plural(documents.planned, "document")} graded. Over all of them the rate lies in ${range(endToEnd.bounds.range)}.`;
  return [...(bounds ? [bounds] : []), ...warnings].map((text) => `${name}: ${text}`);
}

function speedWarnings(runs: readonly Named[]): string[] {
  return unlikeSpeeds(runs).map(
    ({ slow, fast }) =>
      `${fast.run.name} wrote ${figure(fast.speed, 1)} tokens a second, and ${slow.run.name} ${figure(slow.speed, 1)}. ` +
      "If they ran on other hardware or under other load, go by the tokens in their own reports, not by seconds.",
  );
}
