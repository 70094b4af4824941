import { basename } from "node:path";
import type { Pair } from "../../analysis/compare/comparison.js";
import { isComplete, type Summary } from "../../analysis/summary/summary.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import { count, groupBy } from "../../base/lists.js";
import { listed, plural } from "../../base/words.js";
import { clopperPearson } from "../../stats/intervals.js";
import { pairedRows, scopeWords } from "../compare/paired-table.js";
import { RUN_COLUMNS, runCells, runNotes } from "../compare/run-table.js";
import { verdictBlocks } from "../compare/verdict-words.js";
import { kindOf } from "../kinds/index.js";
import { figure, givenPercent, percent, percentBeside } from "../page/figures.js";
import type { Inline } from "../page/page.js";
import {
  type Block,
  code,
  counted,
  heading,
  linked,
  type Page,
  paragraph,
  strong,
  t,
  table,
  verbatim,
  warning,
  when,
} from "../page/page.js";
import { viewOfRuns } from "../page/view.js";
import { meaningsOf } from "../run/mitigation-sections.js";
import { provenanceSection } from "../run/provenance.js";
import { cautions, lostAt } from "../run/run-headline.js";
import { confidenceSection } from "../run/run-report.js";
import { setupSection } from "../run/setup-section.js";
import type { SearchFacts } from "./optimize-advice.js";
import { adviceAfterMiss } from "./optimize-advice.js";
import { doubtfulSection, reviewWords } from "./optimize-data.js";
import { mitigationsOf, optionText, racesSection, wasTried } from "./optimize-races.js";

export interface OptimizeFacts extends SearchFacts {
  result: {
    search: { calls: number; seconds: number };
    confirmed: Summary;
    baseline: Summary;
    reached: boolean;
    review?: Parameters<typeof reviewWords>[0];
    nearestRow?: { passed: number; total: number } | null;
    doubtfulLabels?: Parameters<typeof doubtfulSection>[0];
  };

  runs: Record<"confirmed" | "baseline", { log: RunLog; path: string }>;
  /** The confirmed run against the bare chain. */
  pair: Pair;
  target: number;

  warnings: readonly string[];
  applyCommand: string;
}

const kindName = ({ run }: Summary): string => kindOf(run).name.toLowerCase();

/** "The model granite3.3:2b answers a and b. Code does c." */
function whoAnswers({ steps }: Summary): string[] {
  const groups = [...groupBy(steps, ({ model }) => model)].sort(([a], [b]) => Number(!a) - Number(!b));
  return groups.map(([model, own]) => {
    const names = groups.length > 1 ? listed(own.map(({ name }) => name)) : "every step";
    return model ? `The model ${model} answers ${names}.` : `Code does ${names}.`;
  });
}

function headline(facts: OptimizeFacts): Block[] {
  const { confirmed, reached } = facts.result;
  const { passed, silent, total, rate, atLeast, atMost } = confirmed.endToEnd;
  if (atLeast === null) return [paragraph(strong("The set-up is found, but no fresh document has been graded yet."))];
  const answered = passed + silent;
  const { graded, planned } = confirmed.documents;
  return [
    warning(
      graded < planned &&
        `Not confirmed yet: only ${figure(graded)} of ${plural(planned, "fresh document")} are graded, and the interval allows for the others all failing or all passing. The same command goes on.`,
    ),
    paragraph(
      t`${counted(passed, { result: "passed" }, strong(`${figure(passed)} of ${plural(total, "fresh document")} passed: ${percent(rate)}`))} (95% interval ${percentBeside(atLeast, facts.target)} to ${percent(atMost)}).`,
      `The target of ${givenPercent(facts.target)} is ${reached ? "reached" : "not shown"}, since ${reached ? "none" : "some"} of that exact interval lies below it.`,
      ...whoAnswers(confirmed),
    ),
    paragraph(
      answered > 0 &&
        t`Of ${plural(answered, "answered document")}, ${counted(silent, { result: "silent" })} failed silently. The rate of silent failures is at most ${percent(clopperPearson(silent, answered)?.[1])}.`,
      ...(reached ? [] : adviceAfterMiss(confirmed, facts)),
    ),
  ];
}

/** With no label a wrong answer is blamed on no step, so a count of 0 would clear one that may be at fault. */
function lostWhenConfirmed(name: string, { steps }: Summary): Inline {
  const { blamed = 0, unlabelled = 0 } = steps.find((step) => step.name === name) ?? {};
  return blamed === 0 && unlabelled > 0 ? "–" : lostAt({ name, blamed });
}

function overview(facts: OptimizeFacts): Block[] {
  const { result, races, warnings } = facts;
  const { silent, visible } = result.confirmed.endToEnd;
  const rows = races.map(({ name, documents, entrants, winner }) => [
    name === null ? "every step" : code(name),
    optionText(winner, races),
    figure(count(entrants, wasTried)),
    `${winner.losses}/${documents}`,
    name === null ? figure(silent + visible) : lostWhenConfirmed(name, result.confirmed),
  ]);
  return [
    ...cautions([result.confirmed.run]),
    ...headline(facts),
    reviewWords(result.review ?? null, result.confirmed.endToEnd.total),
    ...warnings.map(warning),
    table(["Step", "Gets", ">Options tried", ">Lost in the search", ">Lost when confirmed"], rows),
    meaningsOf(races.flatMap(({ winner }) => mitigationsOf(winner))),
  ];
}

function howToApply({ result: { search, confirmed }, applyCommand }: OptimizeFacts): Block[] {
  return [
    paragraph(
      `The search took ${plural(search.calls, "call")} and ${figure(search.seconds)} s of ${confirmed.run.simulated ? "simulated" : "model"} time. ${isComplete(confirmed) ? "To" : "Once it is confirmed, to"} ${kindOf(confirmed.run).howToShip}:`,
    ),
    verbatim(applyCommand),
  ];
}

/** A reader takes two rates side by side for a gain, so the test of their difference follows them. */
function againstBare({ result, pair }: OptimizeFacts): Block[] {
  const { passed = 0, total = 0 } = result.nearestRow ?? {};
  const optimized = { name: "optimized", summary: result.confirmed, view: viewOfRuns(0) };
  const bare = { name: "bare", summary: result.baseline, view: viewOfRuns(1) };
  // The confirmed rate has one interval, which is in the headline.
  const withoutInterval = <Cell>(cells: readonly Cell[]): Cell[] =>
    cells.toSpliced(RUN_COLUMNS.indexOf(">95% interval"), 1);
  const rows = pairedRows(bare, [{ run: optimized, pair }]).map((row) => [
    linked(row.name, row.run.view),
    ...withoutInterval(runCells(row)),
  ]);
  return [
    table(["Run", ...withoutInterval(RUN_COLUMNS)], rows),
    ...runNotes(
      [optimized, bare],
      [
        `The bare ${kindName(result.baseline)} is ${result.baseline.run.model} with no mitigation.`,
        ...scopeWords(pair, bare, optimized),
      ],
    ),
    ...verdictBlocks(pair, bare.name, optimized.name, viewOfRuns(1, 0)),
    paragraph(
      passed > 0 &&
        `With no model, the labels of the most similar row pass ${figure(passed)} of those ${plural(total, "fresh document")}.`,
    ),
  ];
}

/** What `optimize` prints. */
export function optimizeSummary(facts: OptimizeFacts): Block[] {
  return [
    ...overview(facts),
    ...againstBare(facts),
    ...doubtfulSection(facts.result.doubtfulLabels ?? [], 5),
    ...howToApply(facts),
  ];
}

export function optimizeReport(facts: OptimizeFacts): Page {
  const { confirmed, baseline } = facts.runs;
  const { chain, model } = facts.result.confirmed.run;
  return [
    heading(1, `chaingrade: optimize ${chain} with ${model}`),
    ...overview(facts),
    ...howToApply(facts),
    heading(2, `Against the bare ${kindName(facts.result.baseline)}`),
    ...againstBare(facts),
    ...confidenceSection(facts.result.confirmed),
    ...when(
      facts.result.doubtfulLabels?.length,
      heading(2, "Doubtful labels"),
      ...doubtfulSection(facts.result.doubtfulLabels ?? [], 200),
    ),
    ...racesSection(facts.races, facts.countSlips, facts.result.confirmed.run),
    ...setupSection(confirmed.log),
    ...provenanceSection(confirmed.log),
    paragraph(
      t`That is the confirmation, whose log is ${code(basename(confirmed.path))}. The bare run's is ${code(basename(baseline.path))}.`,
    ),
  ];
}
