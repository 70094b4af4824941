// Runs that are tested against each other, shown on just the documents and steps that the tests cover.

import type { Pair } from "../../analysis/compare/comparison.js";
import type { RunFigures } from "../../analysis/compare/side-by-side.js";
import { sentences } from "../../analysis/wording.js";
import { sameJson } from "../../base/json.js";
import { listed, plural } from "../../base/words.js";
import type { NamedRun, RunRow } from "../charts/comparison-charts.js";
import type { View } from "../page/view.js";

interface PairedRow extends RunRow {
  run: NamedRun;
}

const isWhole = ({ summary }: NamedRun, { endToEnd, stepsRight }: RunFigures): boolean =>
  endToEnd.total === summary.endToEnd.total && stepsRight.total === summary.stepsRight.total;

/** `sharedPasses` lists the run's passes among the documents of the pair. */
function rowOf(run: NamedRun, paired: RunFigures | undefined, sharedPasses: View | undefined): PairedRow {
  if (!paired || isWhole(run, paired)) return { ...run, run };
  const { name, summary, view } = run;
  return paired.endToEnd.total === summary.endToEnd.total
    ? { name, run, summary: { ...paired, endToEnd: summary.endToEnd }, passed: { ...view, result: "passed" } }
    : { name, run, summary: paired, passed: sharedPasses };
}

function rowsOf(baseline: NamedRun, candidate: NamedRun, { sideBySide }: Pair): Record<"above" | "below", PairedRow> {
  // The explorer pairs try with try, so it can list the shared passes only where both runs have as many epochs.
  const canList = baseline.summary.run.epochs === candidate.summary.run.epochs;
  const listing = (result: string): View | undefined =>
    canList ? { run: baseline.view.run, beside: candidate.view.run, result } : undefined;
  return {
    above: rowOf(baseline, sideBySide?.baseline, listing("passed_a")),
    below: rowOf(candidate, sideBySide?.candidate, listing("passed_b")),
  };
}

/** The baseline and each candidate. The baseline comes again above a candidate with which it shares something else. */
export function pairedRows(baseline: NamedRun, candidates: readonly { run: NamedRun; pair: Pair }[]): PairedRow[] {
  const pairs = candidates.map(({ run, pair }) => rowsOf(baseline, run, pair));
  const isAlike = (a: PairedRow, b: PairedRow | undefined): boolean => sameJson(a.summary, b?.summary);
  const hasOneBaseline = pairs.every(({ above }) => isAlike(above, pairs[0]?.above));
  return pairs.flatMap(({ above, below }, index) => {
    if (isAlike(above, pairs[index - 1]?.above)) return [below];
    return [hasOneBaseline ? above : { ...above, name: `${above.name} beside ${below.name}` }, below];
  });
}

/** What a pair's rows cover, where that is less than the two whole runs. */
export function scopeWords({ sideBySide, documents, steps }: Pair, baseline: NamedRun, candidate: NamedRun): string[] {
  if (!sideBySide) return [];
  const { endToEnd, stepsRight } = sideBySide.candidate;
  const summaries = [baseline.summary, candidate.summary];
  const both = `both ${baseline.name} and ${candidate.name}`;
  const ties = endToEnd.total * steps.length - stepsRight.total;
  return sentences(
    summaries.some((summary) => summary.documents.graded > documents) &&
      `The figures cover the ${plural(documents, "document")} that ${both} have graded.`,
    steps.length > 0 &&
      summaries.some((summary) => summary.steps.filter(({ byCode }) => !byCode).length > steps.length) &&
      `Steps right covers what a model did in ${both}: ${listed(steps.map(({ name }) => name))}.`,
    ties > 0 &&
      `Where either run skipped a step or has no label for it (${plural(ties, "time")}), the step is in neither rate, and counts as a tie in their difference.`,
  );
}
