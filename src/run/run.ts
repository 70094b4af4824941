// The one way in for a run, whether of a chain or of an agent. What only agents need is loaded only for them.
import type { RunLog } from "../analysis/trials/run-log.js";
import type { LogRecord } from "../log/records.js";
import type { AgentInputs } from "../program/agent/draft.js";
import { KnownCalls } from "../program/agent/known-calls.js";
import type { AgentPlan } from "../program/agent/plan.js";
import { ChainChanges } from "../program/chain/grade/chain-changes.js";
import { recheckTrial } from "../program/chain/grade/trial-job.js";
import { type Advance, advanceChain, type OnProgress } from "./advance.js";
import { Journal } from "./journal.js";
import { type CheckedRun, restartOutdated } from "./outdated.js";
import { type Plan, planChain, type RunInputs } from "./plan.js";
import { isAsLogged, type Recheck } from "./resume.js";
import type { RunSettings } from "./settings.js";
import type { Watchdog } from "./watchdog.js";

/** What is measured, with the flags that load it. */
export type Subject = Pick<RunInputs, "chain" | "chainFlags"> | Pick<AgentInputs, "agent" | "chainFlags">;
export type AnyPlan = Plan | AgentPlan;

export async function planRun(inputs: RunInputs | AgentInputs, settings: RunSettings): Promise<AnyPlan> {
  return "agent" in inputs
    ? (await import("../program/agent/plan.js")).planAgent(inputs, settings)
    : planChain(inputs, settings);
}

/** A run whose log is open. It is checked with `restartOutdated` before it advances. */
export interface OpenRun extends CheckedRun {
  advance(asked: Advance): Promise<void>;
}

/** Takes the log's lock and reads what is there, which `onRecord` sees. Changes nothing. */
export async function openRun(
  plan: AnyPlan,
  path: string | undefined,
  onRecord?: (record: LogRecord) => void,
): Promise<OpenRun> {
  if (!("agent" in plan)) {
    const changes = new ChainChanges(plan);
    const journal = await Journal.open(plan, path, { onRecord, recheck: recheckTrial(plan, changes) });
    return {
      journal,
      findChange: async ({ isFinished }) => (isFinished ? changes.find() : undefined),
      advance: (asked) => advanceChain(plan, journal, asked),
    };
  }
  const known = new KnownCalls();
  const recheck: Recheck = async ({ document }, log, stale) => {
    if (!isAsLogged(plan.agent, plan.source.get(document), log))
      throw stale(`document ${log.nameOf(document)} is not the one in the log`);
  };
  const journal = await Journal.open(plan, path, {
    recheck,
    onRecord(record) {
      known.take(record);
      onRecord?.(record);
    },
  });
  const { advanceAgent } = await import("../program/agent/advance.js");
  return {
    journal,
    findChange: async (check) =>
      (await import("../program/agent/grade/recheck.js")).findAgentChange(plan, journal, check),
    advance(asked) {
      // A log that was set aside has taken its calls with it.
      if (journal.log.starts.length === 0) known.clear();
      return advanceAgent(plan, journal, known, asked);
    },
  };
}

/** Runs a plan to its end, or until the watchdog stops it. A log that is already at `path` is resumed, if it is current. */
export async function runPlan(
  plan: AnyPlan,
  path: string | undefined,
  watchdog: Watchdog,
  onProgress?: OnProgress,
  onNotice?: (notice: string) => void,
): Promise<RunLog> {
  const run = await openRun(plan, path);
  try {
    await restartOutdated([run], {
      watchdog,
      goesOn: run.journal.isExtended,
      onNotice,
      onProgress: (_run, ...counts) => onProgress?.(...counts),
    });
    await run.advance({ docs: plan.docs, watchdog, onProgress });
    return run.journal.log;
  } finally {
    run.journal.close();
  }
}
