import type { Comparison, Pair } from "../../analysis/compare/comparison.js";
import type { Shifts } from "../../analysis/compare/shifts.js";
import { hasUnratedSteps } from "../../analysis/summary/summary.js";
import { tokensOf } from "../../analysis/trials/usage.js";
import { groupBy, present } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import { OUTCOMES } from "../../grade/outcome.js";
import { captionOf, classesChart, movesChart, type NamedRun, ratesChart } from "../charts/comparison-charts.js";
import { figure, NO_DATA, points, signed, someIds } from "../page/figures.js";
import {
  type Block,
  code,
  counted,
  heading,
  linked,
  list,
  type Page,
  paragraph,
  type Text,
  t,
  table,
  when,
} from "../page/page.js";
import { type View, viewOfRuns } from "../page/view.js";
import { runsProvenance } from "../run/provenance.js";
import { cautions } from "../run/run-headline.js";
import { changesBlocks } from "./changes-section.js";
import { pairedRows, scopeWords } from "./paired-table.js";
import { RUN_COLUMNS, runCells, runNotes } from "./run-table.js";
import { namesOf, significance, verdictBlocks, verdictCell } from "./verdict-words.js";

/** The runs under their names, and as their tests see them. `scope` says what the tests leave out. */
function layOut({ runs: summaries, pairs }: Comparison, files: readonly string[]) {
  const names = namesOf(summaries, files);
  const runs = summaries.map((summary, index) => ({ summary, name: names[index] ?? "", view: viewOfRuns(index) }));
  const baseline = present(runs[0], "baseline");
  const candidates = pairs.map((pair, index) => ({ pair, run: present(runs[index + 1], "run") }));
  const scope = [...new Set(candidates.flatMap(({ pair, run }) => scopeWords(pair, baseline, run)))];
  return { runs, baseline, candidates, rows: pairedRows(baseline, candidates), scope };
}

/** What `compare` prints, and what its report opens with. */
export function comparisonSummary(comparison: Comparison, files: readonly string[]): Block[] {
  const { runs, baseline, candidates, rows, scope } = layOut(comparison, files);
  return [
    ...cautions(comparison.runs.map(({ run }) => run)),
    ...candidates.flatMap(({ pair, run }, index) => [
      ...changesBlocks(pair.changes, candidates.length > 1 ? run.name : undefined),
      ...verdictBlocks(pair, baseline.name, run.name, viewOfRuns(0, index + 1)),
      paragraph(...(pair.unpaired ? [] : ownEffects(baseline, run))),
    ]),
    table(
      ["Run", ...RUN_COLUMNS],
      rows.map((row) => [linked(row.name, row.run.view), ...runCells(row)]),
    ),
    ...runNotes(runs, scope),
  ];
}

/** What a mitigation that only the candidate has did to the very answers that it replaced, free of the noise between runs. */
function ownEffects(baseline: NamedRun, { summary, view }: NamedRun): Text[] {
  const added = summary.effects.filter(
    ({ mitigation }) => !baseline.summary.effects.some((effect) => effect.mitigation === mitigation),
  );
  return added.map(({ mitigation, fixed, broke, hid }) => {
    const link = (n: number, what: string): Text => counted(n, { ...view, event: `${mitigation}.${what}` });
    return t`${code(mitigation)} itself fixed ${link(fixed, "fixed")} of the answers that it replaced, broke ${link(broke, "broke")}, and made ${link(hid, "hid")} silent.`;
  });
}

export function comparisonReport(comparison: Comparison, files: readonly string[]): Page {
  const { runs, baseline, candidates, rows, scope } = layOut(comparison, files);
  const covered =
    scope.length > 0 ? "On the documents and steps that they share" : "Each run on all its graded documents";
  const caption = captionOf(runs, "The runs side by side", `${covered}, with 95% intervals`);
  const costs = rows.map(({ name, summary, run }) => {
    const price = summary.cost.perSuccess;
    const perSuccess = [figure(price?.calls, 1), figure(price && tokensOf(price)), figure(price?.seconds, 1)];
    return [name, figure(run.summary.cost.calls), ...perSuccess];
  });
  return [
    heading(1, "chaingrade: comparison"),
    ...comparisonSummary(comparison, files),
    ...(runs.some(({ summary }) => summary.endToEnd.total > 0)
      ? [ratesChart(caption, rows, "model_right"), classesChart(runs)]
      : []),
    heading(2, "Cost per successful chain"),
    table(["Run", ">All calls", ">Calls per success", ">Tokens per success", ">Seconds per success"], costs),
    ...candidates.flatMap(({ pair, run }, index) =>
      pair.documents > 0 && !pair.disputed?.endToEnd ? details(pair, index + 1, baseline, run) : [],
    ),
    ...runsProvenance(runs, files),
  ];
}

const UNRATED_STEPS =
  "So is each document on which either run skipped the step or has no label for it. In the verdict on all steps, that counts as a tie.";

function details(pair: Pair, number: number, baseline: NamedRun, candidate: NamedRun): Block[] {
  const both = viewOfRuns(0, number);
  const hasUnrated = [baseline, candidate].some(({ summary }) => hasUnratedSteps(summary));
  const steps = pair.steps.map((step) => [
    code(step.name),
    counted(step.wins, { ...both, change: "better", at: step.name }),
    counted(step.losses, { ...both, change: "worse", at: step.name }),
    step.difference === null ? NO_DATA : points(step.difference),
    significance(step),
    verdictCell(step),
  ]);
  return [
    heading(2, `${candidate.name} against ${baseline.name}`),
    { ...movesChart(`moves-${number}`, baseline, candidate, pair, both), inPlace: true },
    table(
      ["Step", ">Became right", ">Became wrong", ">Points", "Exact test, Holm-adjusted over steps", "Verdict"],
      steps,
    ),
    ...when(steps.length > 0, paragraph("Steps done by code in either run are left out.", hasUnrated && UNRATED_STEPS)),
    ...(pair.shifts ? shifts(pair.shifts, both) : []),
    heading(3, "Documents that flipped"),
    ...flipped(pair, both),
  ];
}

function shifts({ outcomes, fixed, broke, hid, lessons }: Shifts, both: View): Block[] {
  const row = (name: string, { baseline, candidate }: Shifts["outcomes"]["success"], like: View): Text[] => [
    name,
    counted(baseline, { ...both, ...like, change: "graded", side: "A" }),
    counted(candidate, { ...both, ...like, change: "graded", side: "B" }),
    signed(candidate - baseline),
  ];
  const rows = OUTCOMES.map((outcome) => row(outcome, outcomes[outcome], { outcome }));
  if (lessons) {
    rows.push(row("with a mistake that a lesson names", lessons.repeats, { outcome: "taught" }));
    rows.push(row("with a mistake that no lesson names", lessons.others, { outcome: "untaught" }));
  }
  return [
    heading(3, "How the failure classes shifted"),
    paragraph(
      t`On the paired documents, ${counted(fixed, { ...both, change: "fixed" }, plural(fixed, "step"))} became right, ${counted(broke, { ...both, change: "broke" })} became wrong or were stopped, and ${counted(hid, { ...both, change: "hid" }, plural(hid, "error"))} that code could see became silent.`,
      "These are differences between two runs, so they include chance, and later steps whose input changed.",
      lessons &&
        "A step with both kinds of mistake is in both of the last two rows, so those can add up to more than the failures.",
    ),
    table(["Steps", ">Baseline", ">Candidate", ">Change"], rows),
  ];
}

function flipped({ flipped: all }: Pair, both: View): Block[] {
  if (all.length === 0) return [paragraph("None.")];
  const groups = [...groupBy(all, ({ change, blamed }) => `${change}/${blamed}`)].sort(([a], [b]) => (a < b ? -1 : 1));
  const items = groups.map(([, group]) => {
    const { change, blamed } = present(group[0], "document");
    const step = blamed === null || blamed === "unlabelled" ? {} : { outcome: "blamed", at: blamed };
    const ids = someIds(group.map(({ id, document }) => id ?? document));
    return t`${change === "better" ? "Won; the baseline lost them" : "Lost"} at ${code(blamed ?? "?")}: ${linked(ids, { ...both, ...step, result: change === "better" ? "won" : "lost" })}`;
  });
  return [list(items)];
}
