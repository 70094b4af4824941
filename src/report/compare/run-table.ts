import { unlikeSpeeds } from "../../analysis/compare/speeds.js";
import { sentences } from "../../analysis/wording.js";
import { groupBy } from "../../base/lists.js";
import { listed, plural } from "../../base/words.js";
import { type NamedRun, type RunRow, viewOfPassed } from "../charts/comparison-charts.js";
import { figure, percent, range } from "../page/figures.js";
import { type Block, counted, paragraph, type Text, warning } from "../page/page.js";

export const RUN_COLUMNS = [
  ">Passed",
  ">Rate",
  ">95% interval",
  ">Steps right",
  ">Seconds per chain",
  ">Seconds per success",
];

export function runCells(row: Omit<RunRow, "name">): Text[] {
  const { endToEnd, stepsRight, cost } = row.summary;
  const view = viewOfPassed(row);
  const passed = `${figure(endToEnd.passed)}/${figure(endToEnd.total)}`;
  return [
    view ? counted(endToEnd.passed, view, passed) : passed,
    percent(endToEnd.rate),
    range(endToEnd.interval),
    percent(stepsRight.rate),
    figure(cost.perDocument?.seconds, 1),
    figure(cost.perSuccess?.seconds, 1),
  ];
}

/** Goes under a table of runs: each way in which its figures could mislead. */
export function runNotes(runs: readonly NamedRun[], own: (string | false)[] = []): Block[] {
  const stopsEarly = runs.some(({ summary }) => summary.endToEnd.visible > 0);
  const notes = [...own, stopsEarly && "A chain's seconds end at its first stop, so one that fails early is cheap."];
  return [paragraph(...notes), warning(speedWarning(runs)), ...sharedWarnings(runs).map(warning)];
}

function ownWarnings({ warnings, documents, endToEnd }: NamedRun["summary"]): string[] {
  const bounds =
    endToEnd.bounds &&
    `Incomplete: ${figure(documents.graded)} of ${plural(documents.planned, "document")} graded. Over all of them the rate lies in ${range(endToEnd.bounds.range)}.`;
  return sentences(bounds, ...warnings);
}

/** A warning's first sentence is what was found, and the rest is advice. Advice that several runs need is given once. */
function sharedWarnings(runs: readonly NamedRun[]): string[] {
  const all = runs.flatMap(({ name, summary }) =>
    ownWarnings(summary).map((text) => {
      const [found = "", ...advice] = text.split(/(?<=\.) /);
      return { name, found, advice: advice.join(" ") };
    }),
  );
  return [...groupBy(all, ({ found, advice }) => advice || found).values()].map((alike) => {
    const findings = [...groupBy(alike, ({ found }) => found)].map(([found, own]) => {
      const isEvery = own.length === runs.length && runs.length > 1;
      return `${isEvery ? "Every run" : listed(own.map(({ name }) => name))}: ${found}`;
    });
    return [...findings, alike[0]?.advice].filter(Boolean).join(" ");
  });
}

function speedWarning(runs: readonly NamedRun[]): string | false {
  const gaps = unlikeSpeeds(runs).map(
    ({ slow, fast }) =>
      `${fast.run.name} wrote ${figure(fast.speed, 1)} tokens a second, and ${slow.run.name} ${figure(slow.speed, 1)}.`,
  );
  const advice =
    "If they ran on other hardware or under other load, go by the tokens in their own reports, not by seconds.";
  return gaps.length > 0 && [...gaps, advice].join(" ");
}
