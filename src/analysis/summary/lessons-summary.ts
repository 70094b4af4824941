import { sum } from "../../base/lists.js";
import type { RunRecord } from "../../log/records.js";
import { share } from "./rate.js";
import type { StepSummary } from "./step-summary.js";

/** "Before" is what the lessons file says of the runs that it was learnt from. */
export interface LessonsSummary {
  patterns: { step: string; pattern: string; before: number | null; after: number | null }[];
  /** Mistakes, for each graded document, that a lesson names, and that none does. A step counts once for each reason. */
  repeatsBefore: number | null;
  repeatsAfter: number | null;
  otherFailures: number | null;
}

export function lessonsOf(
  lessons: NonNullable<RunRecord["lessons"]>,
  steps: StepSummary[],
  trials: number,
): LessonsSummary {
  const failuresOf = (step: string, pattern: string): number =>
    sum(steps.find(({ name }) => name === step)?.reasons ?? [], (found) =>
      found.reason === pattern ? found.count : 0,
    );
  const patterns = lessons.flatMap(({ step, pattern, failures = 0, of = 0 }) =>
    pattern === undefined
      ? []
      : [{ step, pattern, before: share(failures, of), after: share(failuresOf(step, pattern), trials) }],
  );
  const repeats = sum(patterns, ({ step, pattern }) => failuresOf(step, pattern));
  const failures = sum(steps, ({ reasons }) => sum(reasons, (found) => found.count));
  const isKnown = patterns.length > 0 && patterns.every(({ before }) => before !== null);
  return {
    patterns,
    repeatsBefore: isKnown ? sum(patterns, ({ before }) => before ?? 0) : null,
    repeatsAfter: share(repeats, trials),
    otherFailures: share(failures - repeats, trials),
  };
}
