import { type Comparison, compareRuns } from "../analysis/comparison.js";
import { documentStates } from "../analysis/graded-documents.js";
import { loadRun, type RunLog } from "../analysis/run-log.js";
import { type Summary, summarize as summarizeLog } from "../analysis/summary.js";
import { SetupError } from "../base/errors.js";
import type { Result } from "../grading/end-to-end.js";
import type { Outcome } from "../grading/outcome.js";

/** A run, from `run` or `readLog`, to hand to `summarize` or `compare`. */
export interface Log {
  /** Each epoch of each graded document, in order. */
  readonly results: readonly {
    document: number;
    epoch: number;
    result: Result;
    /** The step that lost the document. */
    blamed: string | null;
    outcomes: Record<string, Outcome>;
  }[];
}

// A Log's insides stay out of its type, so that they are free to change.
const insides = new WeakMap<Log, RunLog>();

export function wrap(inner: RunLog): Log {
  const { steps: names } = inner.header;
  const results = [...documentStates(inner).graded.values()].flat().map(({ document, epoch, result, blame, steps }) => {
    const outcomes = Object.fromEntries(steps.map(({ outcome }, index) => [names[index], outcome]));
    return { document, epoch, result, blamed: names[blame ?? -1] ?? null, outcomes };
  });
  const log = { results };
  insides.set(log, inner);
  return log;
}

function unwrap(log: Log): RunLog {
  const inner = insides.get(log);
  if (!inner) throw new SetupError("That is not a log. Pass what `await run(…)` or `await readLog(path)` returned.");
  return inner;
}

/** With `tolerance`, amounts within that many cents count as right. */
export async function readLog(path: string, { tolerance }: { tolerance?: number } = {}): Promise<Log> {
  return wrap(loadRun(path, { tolerance }));
}

/** What `chaingrade report --json` prints. */
export function summarize(log: Log): Summary {
  return summarizeLog(unwrap(log));
}

/** What `chaingrade compare --json` prints. */
export function compare(baseline: Log, ...candidates: Log[]): Comparison {
  return compareRuns([baseline, ...candidates].map(unwrap));
}
