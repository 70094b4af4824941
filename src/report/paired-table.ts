// Runs that are tested against each other, shown on just the documents and steps that the tests cover.
import type { Pair } from "../analysis/comparison.js";
import type { Figures } from "../analysis/side-by-side.js";
import { sameJson } from "../base/json.js";
import { listed, plural } from "../base/words.js";
import type { Named, RunRow } from "./charts/comparison-charts.js";

interface PairedRow extends RunRow {
  run: Named;
}

const isWhole = ({ summary }: Named, { endToEnd, stepsRight }: Figures): boolean =>
  endToEnd.total === summary.endToEnd.total && stepsRight.total === summary.stepsRight.total;

function rowOf(run: Named, paired: Figures | undefined): PairedRow {
  if (!paired || isWhole(run, paired)) return { ...run, run };
  const hasEveryDocument = paired.endToEnd.total === run.summary.endToEnd.total;
  const endToEnd = hasEveryDocument ? run.summary.endToEnd : paired.endToEnd;
  return { name: run.name, summary: { ...paired, endToEnd }, run };
}

/** The baseline and each candidate. The baseline comes again above a candidate with which it shares something else. */
export function pairedRows(baseline: Named, candidates: readonly { run: Named; pair: Pair }[]): PairedRow[] {
  const baselines = candidates.map(({ pair }) => rowOf(baseline, pair.sideBySide?.baseline));
  const isAlike = (a: PairedRow, b: PairedRow | undefined): boolean => sameJson(a.summary, b?.summary);
  const hasOneBaseline = baselines.every((row) => isAlike(row, baselines[0]));
  return candidates.flatMap(({ run, pair }, index) => {
    const own = rowOf(baseline, pair.sideBySide?.baseline);
    const above = hasOneBaseline ? own : { ...own, name: `${own.name} beside ${run.name}` };
    return [...(isAlike(own, baselines[index - 1]) ? [] : [above]), rowOf(run, pair.sideBySide?.candidate)];
  });
}

/** What a pair's rows cover, where that is less than the two whole runs. */
export function scopeWords({ sideBySide, documents, steps }: Pair, baseline: Named, candidate: Named): string[] {
  if (!sideBySide) return [];
  const { endToEnd, stepsRight } = sideBySide.candidate;
  const summaries = [baseline.summary, candidate.summary];
  const both = `both ${baseline.name} and ${candidate.name}`;
  const ties = endToEnd.total * steps.length - stepsRight.total;
  return [
    summaries.some((summary) => summary.documents.graded > documents) &&
      `The figures cover the ${plural(documents, "document")} that ${both} have graded.`,
    steps.length > 0 &&
      summaries.some((summary) => summary.steps.filter(({ byCode }) => !byCode).length > steps.length) &&
      `Steps right covers what a model did in ${both}: ${listed(steps.map(({ name }) => name))}.`,
    ties > 0 &&
      `Where either run skipped a step or has no label for it (${plural(ties, "time")}), the step is in neither rate, and counts as a tie in their difference.`,
  ].filter((sentence) => sentence !== false);
}
