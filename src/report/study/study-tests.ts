// Each cell of a study against its baseline: the tests in a table, and what qualifies them, once.
import type { Pair } from "../../analysis/compare/comparison.js";
import type { Ranking, Study } from "../../analysis/compare/ranking.js";
import { groupBy } from "../../base/lists.js";
import { listed } from "../../base/words.js";
import type { RunOf } from "../charts/comparison-charts.js";
import { caveatsOf, significance, verdictCell } from "../compare/verdict-words.js";
import { figure, NO_DATA, percent, points } from "../page/figures.js";
import {
  type Block,
  code,
  counted,
  heading,
  linked,
  paragraph,
  plain,
  type Text,
  t,
  table,
  when,
} from "../page/page.js";

const DOCUMENT_COLUMNS = ["Set-up", ">Won", ">Lost", ">Passed", ">Points (95% interval)", "Exact test", "Verdict"];
const STEP_COLUMNS = ["Set-up", ">Steps right", ">Points (95% interval)", "On steps"];

const estimate = ({ difference, interval }: Pair["stepsRight"]): string =>
  difference === null || !interval ? NO_DATA : `${points(difference)} (${interval.map(points).join(" to ")})`;

/** The baseline's rate and the cell's, on the documents and steps that their difference is taken over. */
const bothRates = ({ sideBySide }: Pair, measure: "endToEnd" | "stepsRight"): string =>
  sideBySide
    ? `${percent(sideBySide.baseline[measure].rate)} → ${percent(sideBySide.candidate[measure].rate)}`
    : NO_DATA;

export const titleOf = ({ hard }: Ranking): string => (hard ? "Hard documents" : "Clean documents");

export function testsSection({ rankings }: Study, runOf: RunOf): Block[] {
  const groups = rankings.map((ranking) => ({
    title: rankings.length > 1 ? `${titleOf(ranking)}: each cell` : "Each cell",
    baseline: runOf(ranking.baseline),
    tested: ranking.cells.flatMap(({ log, versusBaseline: pair }) => (pair ? [{ ...runOf(log), pair }] : [])),
  }));
  const tables = groups.flatMap(({ title, baseline, tested }) => {
    const rows = tested.map(({ name, view, pair }): Text[] => {
      const both = { run: baseline.view.run, beside: view.run };
      return [
        pair.unpaired ? name : linked(name, both),
        counted(pair.wins, { ...both, result: "won" }),
        counted(pair.losses, { ...both, result: "lost" }),
        bothRates(pair, "endToEnd"),
        estimate(pair),
        significance(pair),
        verdictCell(pair),
      ];
    });
    const stepRows = tested.map(({ name, pair }) => [
      name,
      bothRates(pair, "stepsRight"),
      estimate(pair.stepsRight),
      verdictCell(pair.stepsRight),
    ]);
    return when(
      rows.length > 0,
      heading(2, `${title} against ${baseline.name}`),
      table(DOCUMENT_COLUMNS, rows),
      table(STEP_COLUMNS, stepRows),
    );
  });
  const tested = groups.flatMap((group) => group.tested);
  const caveats = tested.flatMap(({ name, pair }) => caveatsOf(pair).map((text) => ({ name, text })));
  const needed = Math.max(0, ...tested.map(({ pair }) => (pair.sequential ? 0 : (pair.documentsNeeded ?? 0))));
  return [
    ...tables,
    paragraph(
      tables.length > 0 &&
        "An arrow goes from the baseline's rate to the cell's, on the documents that both have and the steps that a model did in both.",
    ),
    paragraph(
      needed > 0 &&
        t`Inconclusive does not mean equal. Finding a gap of 10 points takes up to about ${figure(needed)} documents here. Fix that number beforehand, or use ${code("--until-decided")}: extending a run until it is significant is not valid.`,
    ),
    ...[...groupBy(caveats, ({ text }) => plain(text)).values()].map((own) =>
      paragraph(`${listed(own.map(({ name }) => name))}:`, own[0]?.text),
    ),
  ];
}
