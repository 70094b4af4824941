import { basename } from "node:path";
import type { Ranking, Study } from "../analysis/ranking.js";
import { plural } from "../base/words.js";
import { classesChart, type Named, ratesChart } from "./charts/comparison-charts.js";
import { frontierChart } from "./charts/frontier-chart.js";
import { figure, percent } from "./figures.js";
import { type Block, code, heading, type Page, paragraph, strong, type Text, t, table, warning, when } from "./page.js";
import { cautions } from "./run-headline.js";
import { RUN_COLUMNS, runCells, runNotes } from "./run-table.js";
import { namesOf, verdictBlocks, verdictCell } from "./verdict-words.js";

type NameOf = (log: string) => string;

export function namedCells({ rankings }: Study): { runs: Named[]; nameOf: NameOf } {
  const cells = rankings.flatMap((ranking) => ranking.cells);
  const names = namesOf(
    cells.map(({ summary }) => summary),
    cells.map(({ log }) => basename(log)),
  );
  const nameOf: NameOf = (log) => names[cells.findIndex((cell) => cell.log === log)] ?? log;
  return { runs: cells.map(({ log, summary }) => ({ name: nameOf(log), summary })), nameOf };
}

const titleOf = ({ hard }: Ranking): string => (hard ? "Hard documents" : "Clean documents");

/** What `study` prints, and what its report opens with. */
export function studySummary(study: Study): Block[] {
  const { runs, nameOf } = namedCells(study);
  const stoppedEarly = study.rankings.some(({ cells }) =>
    cells.some(({ versusBaseline }) => versusBaseline?.sequential?.winner),
  );
  return [
    ...cautions(runs.map(({ summary }) => summary.run)),
    ...study.rankings.flatMap((ranking) => [
      ...when(study.rankings.length > 1, heading(2, titleOf(ranking))),
      ...when(
        ranking.cells.length > 1 || study.target,
        paragraph(ranking.cells.length > 1 && leader(ranking, nameOf), target(study, ranking, nameOf)),
      ),
      rankTable(ranking, nameOf),
      ...when(
        new Set(ranking.cells.map(({ summary }) => summary.run.model)).size > 1,
        paragraph(`The last column tests every cell against ${nameOf(ranking.baseline)}, whatever its model.`),
      ),
    ]),
    ...when(
      stoppedEarly,
      warning(
        "Cells stopped once they were decided, so they cover different numbers of documents, their estimates are optimistic and their intervals descriptive. Go by the verdicts.",
      ),
    ),
    ...when(
      runs.some(({ summary }) => summary.steps.some(({ byCode }) => byCode)),
      paragraph("The column of steps right leaves out steps done by code. The ranking counts them as right."),
    ),
    ...runNotes(runs),
  ];
}

export function studyReport(study: Study): Page {
  const { runs, nameOf } = namedCells(study);
  const charts = study.rankings.flatMap((ranking) =>
    when(
      ranking.cells.filter(({ summary }) => summary.endToEnd.total > 0).length > 1,
      frontierChart(ranking.hard ? "frontier-hard" : "frontier", ranking, nameOf),
    ),
  );
  const verdicts = study.rankings.flatMap(({ cells, baseline }) =>
    cells.flatMap(({ log, versusBaseline }) =>
      versusBaseline ? [heading(3, nameOf(log)), ...verdictBlocks(versusBaseline, nameOf(baseline), nameOf(log))] : [],
    ),
  );
  const logs = study.rankings
    .flatMap(({ cells }) => cells)
    .map(({ log, summary }) => [
      nameOf(log),
      summary.weakestStep ? code(summary.weakestStep) : "none",
      figure(summary.cost.calls),
      figure(summary.cost.reused),
      code(basename(log)),
    ]);
  return [
    heading(1, "chaingrade: study"),
    ...studySummary(study),
    ...when(
      runs.some(({ summary }) => summary.endToEnd.total > 0),
      heading(2, "Charts"),
      ...charts,
      ratesChart("rates", runs, "Every cell", "On the documents that it is ranked by"),
      classesChart(runs),
    ),
    ...when(verdicts.length > 0, heading(2, "Each cell against the baseline"), ...verdicts),
    heading(2, "Logs"),
    paragraph(t`Each has its own report beside it. For any two in detail: ${code("chaingrade compare BASELINE LOG")}.`),
    table(["Set-up", "Weakest step", ">Calls", ">Reused", "Log"], logs),
  ];
}

function rankTable({ cells, baseline }: Ranking, nameOf: NameOf): Block {
  const rows = cells.map(({ rank, log, summary, versusBaseline: pair }) => {
    const verdict =
      pair?.verdict === "inconclusive" && pair.stepsRight.verdict !== "inconclusive"
        ? `${pair.stepsRight.verdict} on steps only`
        : pair && verdictCell(pair);
    return [String(rank), nameOf(log), ...runCells({ summary }), log === baseline ? "–" : (verdict ?? "")];
  });
  return table([">#", "Set-up", ...RUN_COLUMNS, "Against baseline"], rows);
}

function leader({ cells: [first, second], lead }: Ranking, nameOf: NameOf): Text {
  if (!first || !second || first.summary.endToEnd.total === 0) return strong("No cell has a graded document yet.");
  const { endToEnd } = first.summary;
  const [name, rival] = [nameOf(first.log), nameOf(second.log)];
  if (endToEnd.passed === 0) {
    const shown = lead?.stepsRight.verdict === "better" ? "is clear" : "is not shown to be more than chance";
    return t`${strong("No set-up passed a document.")} By steps right, ${name} ranks first, at ${percent(first.allSteps.rate)}. Its lead over ${rival} ${shown}.`;
  }
  const shown =
    lead?.verdict === "better"
      ? `It is shown to beat the next, ${rival}.`
      : `It is not shown to beat the next, ${rival}.`;
  return t`${strong(`${name} ranks first, at ${percent(endToEnd.rate)} end to end.`)} ${shown} The best of several rates reads high, so this one is optimistic: run the winner on another seed, or on other documents, before you quote it.`;
}

function target({ target: goal }: Study, { cells, cheapestAtTarget }: Ranking, nameOf: NameOf): Text | false {
  if (!goal) return false;
  const cell = cells.find(({ log }) => log === cheapestAtTarget);
  if (cell) {
    const { cost } = cell.summary;
    const words = `The cheapest set-up shown to reach ${percent(goal.rate)} is ${nameOf(cell.log)}:`;
    return t`${strong(words)} at least ${percent(cell.atLeast)} (Clopper–Pearson, allowing for every cell of the study), at ${figure(cost.perSuccess?.seconds, 1)} s a successful chain.`;
  }
  const takes =
    goal.documentsNeeded === null
      ? "No number of documents can show that."
      : `Showing it takes at least ${plural(goal.documentsNeeded, "document")}, all passing, in a study of this many cells.`;
  return t`${strong(`No set-up is shown to reach ${percent(goal.rate)}.`)} ${takes}`;
}
