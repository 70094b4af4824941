// A study's report: the answer, and after it every cell, its charts and its tests.

import { basename } from "node:path";
import type { RankedCell, Ranking, Study } from "../../analysis/compare/ranking.js";
import { byBlame } from "../../analysis/summary/step-summary.js";
import { present } from "../../base/lists.js";
import { listed, plural } from "../../base/words.js";
import {
  captionOf,
  classesChart,
  type NamedRun,
  type RunOf,
  type RunRow,
  ratesChart,
} from "../charts/comparison-charts.js";
import { frontierChart } from "../charts/frontier-chart.js";
import { RUN_COLUMNS, runCells, runNotes } from "../compare/run-table.js";
import { namesOf, verdictCell } from "../compare/verdict-words.js";
import { figure, givenPercent, percent, percentBeside } from "../page/figures.js";
import {
  type Block,
  code,
  heading,
  linked,
  type Page,
  paragraph,
  strong,
  type Text,
  t,
  table,
  warning,
  when,
} from "../page/page.js";
import { viewOfRuns } from "../page/view.js";
import { runsProvenance } from "../run/provenance.js";
import { cautions, lostAt } from "../run/run-headline.js";
import { testsSection, titleOf } from "./study-tests.js";

/** The summary shows this many rows of each ranking, so that it fits one screen. */
const ROWS_IN_SUMMARY = 6;
const OPTIMISTIC = "The best of several rates is optimistic: run the winner on other documents before you quote it.";

/** The cells by rank, which is also their order on the page, so that it opens on the winner. */
export function namedCells({ rankings }: Study): { runs: (NamedRun & { log: string })[]; runOf: RunOf } {
  const cells = rankings.flatMap((ranking) => ranking.cells);
  const names = namesOf(
    cells.map(({ summary }) => summary),
    cells.map(({ log }) => basename(log)),
  );
  const runs = cells.map(({ log, summary }, index) => ({
    log,
    summary,
    name: names[index] ?? log,
    view: { ...viewOfRuns(index), first: String(summary.documents.planned) },
  }));
  const byLog = new Map(runs.map((run) => [run.log, run]));
  return { runs, runOf: (log) => present(byLog.get(log), "cell") };
}

/** A cell's steps right are of all steps, as in its rank, so that cells with and without `code` can be read side by side. */
function rowOf({ log, summary, allSteps }: RankedCell, runOf: RunOf): RunRow {
  return { ...runOf(log), summary: { ...summary, stepsRight: allSteps } };
}

/** The leaders, the baseline, and the cheapest cell that reaches the target. */
function shortList({ cells, baseline, cheapestAtTarget }: Ranking): RankedCell[] {
  const named = cells.filter(({ log }) => log === baseline || log === cheapestAtTarget);
  const leaders = cells.filter((cell) => !named.includes(cell)).slice(0, ROWS_IN_SUMMARY - named.length);
  return cells.filter((cell) => named.includes(cell) || leaders.includes(cell));
}

/** What `study` prints, and what its report opens with. */
export function studySummary(study: Study): Block[] {
  const { runs, runOf } = namedCells(study);
  const { rankings } = study;
  const stoppedEarly = rankings.some(({ cells }) =>
    cells.some(({ versusBaseline }) => versusBaseline?.sequential?.winner),
  );
  const baselines = [...new Set(rankings.map(({ baseline }) => runOf(baseline).name))];
  const firstWon = rankings.find(({ cells: [first, second] }) => second && first?.summary.endToEnd.passed);
  const shown = rankings.flatMap(shortList).map(({ log }) => runOf(log));
  return [
    ...cautions(runs.map(({ summary }) => summary.run)),
    ...rankings.flatMap((ranking) => [
      paragraph(
        rankings.length > 1 && strong(`${titleOf(ranking)}${ranking.cells.length > 1 ? ":" : ""}`),
        ranking.cells.length > 1 && leader(ranking, runOf),
        ranking === firstWon && OPTIMISTIC,
        target(study, ranking, runOf),
      ),
      rankTable(ranking, shortList(ranking), runOf),
    ]),
    warning(
      stoppedEarly &&
        "Cells stopped once they were decided, so they cover different numbers of documents, their estimates are optimistic and their intervals descriptive. Go by the verdicts.",
    ),
    ...runNotes(runs, [
      shown.length < runs.length && `The report ranks all ${plural(runs.length, "cell")}.`,
      rankings.some(({ cells }) => new Set(cells.map(({ summary }) => summary.run.model)).size > 1) &&
        `The last column tests every cell against ${listed(baselines, "or")}, whatever its model.`,
      runs.some(({ summary }) => summary.steps.some(({ byCode }) => byCode)) &&
        "Steps right is of all steps, with those done by code counted as right. A verdict on steps leaves those out.",
    ]),
  ];
}

export function studyReport(study: Study): Page {
  const { runs, runOf } = namedCells(study);
  const charts = study.rankings.flatMap((ranking) =>
    when(
      ranking.cells.filter(({ summary }) => summary.endToEnd.total > 0).length > 1,
      frontierChart(ranking.hard ? "frontier-hard" : "frontier", ranking, runOf),
    ),
  );
  const rows = study.rankings.flatMap(({ cells }) => cells.map((cell) => rowOf(cell, runOf)));
  const files = runs.map(({ log }) => basename(log));
  const caption = captionOf(runs, "Every cell", "On the documents and steps that it is ranked by, with 95% intervals");
  return [
    heading(1, "chaingrade: study"),
    ...studySummary(study),
    ...when(
      runs.some(({ summary }) => summary.endToEnd.total > 0),
      heading(2, "Charts"),
      ...charts,
      ratesChart(caption, rows, "success"),
      classesChart(runs),
    ),
    ...study.rankings.flatMap((ranking) =>
      when(
        shortList(ranking).length < ranking.cells.length,
        heading(2, `${titleOf(ranking)}: the whole ranking`),
        rankTable(ranking, ranking.cells, runOf),
      ),
    ),
    ...testsSection(study, runOf),
    heading(2, "Losses and calls"),
    table(["Set-up", "Loses the most at", ">Lost there", ">Calls", ">Reused"], runs.map(lossRow)),
    ...runsProvenance(runs, files),
    paragraph(
      t`Read one log with ${code("chaingrade report LOG")}, or two with ${code("chaingrade compare BASELINE LOG")}.`,
    ),
  ];
}

function lossRow({ name, view, summary: { steps, cost } }: NamedRun): Text[] {
  const [costliest] = byBlame(steps);
  return [
    linked(name, view),
    ...(costliest ? [code(costliest.name), lostAt(costliest, undefined, view)] : ["no step", "0"]),
    figure(cost.calls),
    figure(cost.reused),
  ];
}

function rankTable({ baseline }: Ranking, cells: RankedCell[], runOf: RunOf): Block {
  const rows = cells.map((cell) => {
    const { rank, log, versusBaseline: pair } = cell;
    const run = runOf(log);
    const verdict =
      pair?.verdict === "inconclusive" && pair.stepsRight.verdict !== "inconclusive"
        ? `${pair.stepsRight.verdict} on steps only`
        : pair && verdictCell(pair);
    return [
      String(rank),
      linked(run.name, run.view),
      ...runCells(rowOf(cell, runOf)),
      log === baseline ? "(the baseline)" : (verdict ?? ""),
    ];
  });
  return table([">#", "Set-up", ...RUN_COLUMNS, "Against baseline"], rows);
}

function leader({ cells: [first, second], lead }: Ranking, runOf: RunOf): Text {
  if (!first || !second || first.summary.endToEnd.total === 0) return strong("No cell has a graded document yet.");
  const { endToEnd } = first.summary;
  const [name, rival] = [runOf(first.log).name, runOf(second.log).name];
  if (endToEnd.passed === 0) {
    const shown = lead?.stepsRight.verdict === "better" ? "is clear" : "is not shown to be more than chance";
    return t`${strong("No set-up passed a document.")} By steps right, ${name} ranks first, at ${percent(first.allSteps.rate)}. Its lead over ${rival} ${shown}.`;
  }
  const shown = `It is ${lead?.verdict === "better" ? "" : "not "}shown to beat the next, ${rival}.`;
  return t`${strong(`${name} ranks first, at ${percent(endToEnd.rate)} end to end.`)} ${shown}`;
}

function target({ target: goal }: Study, { cells, cheapestAtTarget }: Ranking, runOf: RunOf): Text | false {
  if (!goal) return false;
  const cell = cells.find(({ log }) => log === cheapestAtTarget);
  if (cell) {
    const { cost } = cell.summary;
    const words = `The cheapest set-up shown to reach ${givenPercent(goal.rate)} is ${runOf(cell.log).name}:`;
    return t`${strong(words)} at least ${percentBeside(cell.atLeast ?? 0, goal.rate)} (Clopper–Pearson, allowing for every cell of the study), at ${figure(cost.perSuccess?.seconds, 1)} s a successful chain.`;
  }
  const takes =
    goal.documentsNeeded === null
      ? "No number of documents can show that."
      : `Showing it takes at least ${plural(goal.documentsNeeded, "document")}, all passing, in a study of this many cells.`;
  return t`${strong(`No set-up is shown to reach ${givenPercent(goal.rate)}.`)} ${takes}`;
}
