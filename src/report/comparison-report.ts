import type { Comparison, Pair } from "../analysis/comparison.js";
import type { Shifts } from "../analysis/shifts.js";
import { groupBy, present } from "../base/lists.js";
import { plural } from "../base/words.js";
import { OUTCOMES } from "../grading/outcome.js";
import { classesChart, movesChart, type Named, ratesChart } from "./charts/comparison-charts.js";
import { figure, NO_DATA, points, signed, someIds } from "./figures.js";
import { type Block, code, heading, list, type Page, paragraph, t, table, when } from "./page.js";
import { cautions } from "./run-headline.js";
import { RUN_COLUMNS, runCells, runNotes } from "./run-table.js";
import { namesOf, significance, verdictBlocks, verdictCell } from "./verdict-words.js";

function named({ runs }: Comparison, files: readonly string[]): Named[] {
  const names = namesOf(runs, files);
  return runs.map((summary, index) => ({ summary, name: names[index] ?? "" }));
}

/** What `compare` prints, and what its report opens with. */
export function comparisonSummary(comparison: Comparison, files: readonly string[]): Block[] {
  const runs = named(comparison, files);
  const [baseline = "", ...candidates] = runs.map(({ name }) => name);
  return [
    ...cautions(comparison.runs.map(({ run }) => run)),
    ...comparison.pairs.flatMap((pair, index) => verdictBlocks(pair, baseline, candidates[index] ?? "")),
    table(
      ["Run", ...RUN_COLUMNS],
      runs.map((run) => [run.name, ...runCells(run)]),
    ),
    ...runNotes(runs),
  ];
}

export function comparisonReport(comparison: Comparison, files: readonly string[]): Page {
  const runs = named(comparison, files);
  const baseline = present(runs[0], "baseline");
  const costs = runs.map(({ name, summary: { cost } }) => {
    const { perSuccess: per } = cost;
    return [
      name,
      figure(cost.calls),
      figure(per?.calls, 1),
      figure(per && per.promptTokens + per.outputTokens),
      figure(per?.seconds, 1),
    ];
  });
  return [
    heading(1, "chaingrade: comparison"),
    ...comparisonSummary(comparison, files),
    ...(runs.some(({ summary }) => summary.endToEnd.total > 0)
      ? [ratesChart("rates", runs, "The runs side by side", "Each run on all its graded documents"), classesChart(runs)]
      : []),
    heading(2, "Cost per successful chain"),
    table(["Run", ">All calls", ">Calls per success", ">Tokens per success", ">Seconds per success"], costs),
    ...comparison.pairs.flatMap((pair, index) =>
      pair.documents > 0 && !pair.disputed?.endToEnd
        ? details(pair, index + 1, baseline, present(runs[index + 1], "run"))
        : [],
    ),
  ];
}

function details(pair: Pair, number: number, baseline: Named, candidate: Named): Block[] {
  const steps = pair.steps.map((step) => [
    code(step.name),
    figure(step.wins),
    figure(step.losses),
    step.difference === null ? NO_DATA : points(step.difference),
    significance(step),
    verdictCell(step),
  ]);
  return [
    heading(2, `${candidate.name} against ${baseline.name}`),
    movesChart(`moves-${number}`, baseline, candidate, pair),
    ...when(
      steps.length > 0,
      table(["Step", ">Fixed", ">Broke", ">Points", "Exact test, Holm-adjusted over steps", "Verdict"], steps),
      paragraph(
        "Steps done by code in either run are left out.",
        [baseline, candidate].some(({ summary }) =>
          summary.steps.some(({ rated }) => rated.total < summary.endToEnd.total),
        ) &&
          "So is each document on which either run skipped the step or has no label for it. In the verdict on all steps, that counts as a tie.",
      ),
    ),
    ...(pair.shifts ? shifts(pair.shifts) : []),
    heading(3, "Documents that flipped"),
    ...flipped(pair),
  ];
}

function shifts({ outcomes, fixed, broke, hid, lessons }: Shifts): Block[] {
  const row = (name: string, { baseline, candidate }: Shifts["outcomes"]["success"]): string[] => [
    name,
    figure(baseline),
    figure(candidate),
    signed(candidate - baseline),
  ];
  const lessonRows = lessons
    ? [row("failures that a lesson names", lessons.repeats), row("other failures", lessons.others)]
    : [];
  return [
    heading(3, "How the failure classes shifted"),
    paragraph(
      `On the paired documents it fixed ${plural(fixed, "step")}, broke ${figure(broke)}, and turned ${plural(hid, "error")} that code could see into silent wrong values.`,
    ),
    table(
      ["Steps", ">Baseline", ">Candidate", ">Change"],
      [...OUTCOMES.map((outcome) => row(outcome, outcomes[outcome])), ...lessonRows],
    ),
  ];
}

function flipped({ flipped: all }: Pair): Block[] {
  if (all.length === 0) return [paragraph("None.")];
  const groups = [...groupBy(all, ({ change, blamed }) => `${change}/${blamed}`)].sort(([a], [b]) => (a < b ? -1 : 1));
  const items = groups.map(([, group]) => {
    const { change, blamed } = present(group[0], "document");
    return t`${change === "better" ? "Won; the baseline lost them" : "Lost"} at ${code(blamed ?? "?")}: ${someIds(group.map(({ id, document }) => id ?? document))}`;
  });
  return [list(items)];
}
