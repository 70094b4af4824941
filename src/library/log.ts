import { type Comparison, compareRuns } from "../analysis/compare/comparison.js";
import { type Summary, summarize as summarizeLog } from "../analysis/summary/summary.js";
import { documentStates } from "../analysis/trials/graded-documents.js";
import { loadRun, type RunLog } from "../analysis/trials/run-log.js";
import { SetupError } from "../base/errors.js";
import { blamedName, type Result } from "../grade/end-to-end.js";
import { isFailure, type Outcome } from "../grade/outcome.js";

/** A run, from `run` or `readLog`, to hand to `summarize` or `compare`. */
export interface Log {
  /** Each epoch of each graded document, in order. */
  readonly results: readonly {
    document: number;
    /** Its own id, if it has one. */
    id?: string;
    epoch: number;
    result: Result;
    /** The step that lost the document, or "unlabelled" where no label shows which did. */
    blamed: string | null;
    /** A step that was skipped, or that answered well and has no label, is left out. */
    outcomes: Record<string, Outcome>;
  }[];
}

// The full log is kept out of the public type, so that it can change without breaking users.
const fullLogs = new WeakMap<Log, RunLog>();

export function wrap(inner: RunLog): Log {
  const { steps: names } = inner.header;
  const results = [...documentStates(inner).graded.values()].flat().map(({ document, epoch, result, blame, steps }) => {
    const outcomes = Object.fromEntries(
      steps.flatMap(({ outcome }, index) =>
        outcome === "success" || isFailure(outcome) ? [[names[index], outcome]] : [],
      ),
    );
    const id = inner.documents.get(document)?.name;
    return { document, ...(id !== undefined && { id }), epoch, result, blamed: blamedName(blame, names), outcomes };
  });
  const log = { results };
  fullLogs.set(log, inner);
  return log;
}

function unwrap(log: Log): RunLog {
  const inner = fullLogs.get(log);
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
