// Each cell of a study against its baseline: the tests in a table, and what qualifies them, once.
import type { Pair } from "../analysis/comparison.js";
import type { Study } from "../analysis/ranking.js";
import { groupBy } from "../base/lists.js";
import { listed } from "../base/words.js";
import type { RunOf } from "./charts/comparison-charts.js";
import { figure, NO_DATA, points } from "./figures.js";
import { type Block, code, counted, heading, linked, paragraph, plain, type Text, t, table, when } from "./page.js";
import { caveatsOf, significance, verdictCell } from "./verdict-words.js";

const COLUMNS = [
  "Set-up",
  ">Won",
  ">Lost",
  ">Points (95% interval)",
  "Exact test",
  "Verdict",
  ">Steps right, points",
  "On steps",
];

const estimate = ({ difference, interval }: Pair["stepsRight"]): string =>
  difference === null || !interval ? NO_DATA : `${points(difference)} (${interval.map(points).join(" to ")})`;

export function testsSection({ rankings }: Study, runOf: RunOf): Block[] {
  const groups = rankings.map(({ cells, baseline }) => ({
    baseline: runOf(baseline),
    tested: cells.flatMap(({ log, versusBaseline: pair }) => (pair ? [{ ...runOf(log), pair }] : [])),
  }));
  const tables = groups.flatMap(({ baseline, tested }) => {
    const rows = tested.map(({ name, view, pair }): Text[] => {
      const both = { run: baseline.view.run, beside: view.run };
      return [
        pair.unpaired ? name : linked(name, both),
        counted(pair.wins, { ...both, result: "won" }),
        counted(pair.losses, { ...both, result: "lost" }),
        ...[
          estimate(pair),
          significance(pair),
          verdictCell(pair),
          estimate(pair.stepsRight),
          verdictCell(pair.stepsRight),
        ],
      ];
    });
    return when(rows.length > 0, heading(2, `Each cell against ${baseline.name}`), table(COLUMNS, rows));
  });
  const tested = groups.flatMap((group) => group.tested);
  const caveats = tested.flatMap(({ name, pair }) => caveatsOf(pair).map((text) => ({ name, text })));
  const needed = Math.max(0, ...tested.map(({ pair }) => (pair.sequential ? 0 : (pair.documentsNeeded ?? 0))));
  return [
    ...tables,
    ...when(
      needed > 0,
      paragraph(
        t`Inconclusive does not mean equal. Finding a gap of 10 points takes up to about ${figure(needed)} documents here. Fix that number beforehand, or use ${code("--until-decided")}: extending a run until it is significant is not valid.`,
      ),
    ),
    ...[...groupBy(caveats, ({ text }) => plain(text)).values()].map((own) =>
      paragraph(`${listed(own.map(({ name }) => name))}:`, own[0]?.text),
    ),
  ];
}
