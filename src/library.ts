import type { z } from "zod";
import { type Comparison, compareRuns } from "./analysis/comparison.js";
import { documentStates } from "./analysis/graded-documents.js";
import { loadRun, type RunLog } from "./analysis/run-log.js";
import { type Summary, summarize as summarizeLog } from "./analysis/summary.js";
import { SetupError } from "./base/errors.js";
import { parseSettings } from "./base/settings.js";
import type { Chain } from "./chain/define-chain.js";
import { type Mock, planRun } from "./evaluation/plan.js";
import { runPlan } from "./evaluation/run.js";
import { mockSettings, runSettings } from "./evaluation/settings.js";
import { Watchdog } from "./execution/watchdog.js";
import { expenseChain } from "./expense/chain.js";
import type { Result } from "./grading/end-to-end.js";
import type { Outcome } from "./grading/outcome.js";
import type { Model } from "./models/model.js";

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

function wrap(inner: RunLog): Log {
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

const librarySettings = runSettings.omit({ timeout: true });

/** The other options are the flags of `chaingrade run`, in camel case. */
export interface RunOptions extends z.input<typeof librarySettings> {
  /** The default is the expense chain. */
  chain?: Chain;
  model: Model | Mock;
  verifier?: Model;
  /** A log file to write, or to resume. Without it, nothing is written and every call is made. */
  out?: string;
  /** A folder in which to share calls between runs. Without it, none is shared. */
  cache?: string;
  /** Stops the run. What is graded so far is still returned. */
  signal?: AbortSignal;
}

export async function run({ chain: own, model, verifier, out, cache, signal, ...options }: RunOptions): Promise<Log> {
  const unknown = Object.keys(options).find((key) => !(key in librarySettings.shape));
  if (unknown) throw new SetupError(`run() has no option "${unknown}". Check its spelling.`);
  if (
    typeof model !== "object" ||
    !("mock" in model || (typeof model.chat === "function" && typeof model.name === "string"))
  ) {
    throw new SetupError(
      "run() needs a model: ollama({ model }), openai({ model, host }), mock(), or your own { name, chat }.",
    );
  }
  const settings = parseSettings(librarySettings, options);
  const chain = own ?? expenseChain();
  const watchdog = new Watchdog(settings, signal);
  const chainFlags = own === undefined ? [] : ["--chain", "FILE"];
  try {
    const inputs = {
      chain,
      model,
      verifier,
      cache,
      watchdog,
      chainFlags,
      signal: signal ?? new AbortController().signal,
    };
    const plan = await planRun(inputs, settings);
    return wrap(await runPlan(plan, out, watchdog));
  } finally {
    watchdog.dismiss();
  }
}

/** The oracle: perfect unless faults are injected. Its figures are marked as simulated. */
export function mock(options: z.input<typeof mockSettings> = {}): Mock {
  return { mock: parseSettings(mockSettings, options) };
}

/** `tolerance` re-grades: amounts within that many cents count as right. */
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
