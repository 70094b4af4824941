// No list of files can hold all that decides what an agent does. So a resume runs the agent again on the logged replies,
// and sees whether it still makes the logged requests and gets the logged grades.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { loadLog } from "../../../analysis/trials/run-log.js";
import { SetupError } from "../../../base/errors.js";
import { canonicalJson, sameJson } from "../../../base/json.js";
import { oneTo, present } from "../../../base/lists.js";
import { startEndpoint } from "../../../endpoint/server.js";
import type { BlameRecord, TryRecord } from "../../../log/records.js";
import type { Journal } from "../../../run/journal.js";
import { type Check, CheckStopped } from "../../../run/outdated.js";
import { weightsChange } from "../../../run/weights.js";
import { launcherOf } from "../advance.js";
import { definitionFault } from "../draft.js";
import { KnownCalls } from "../known-calls.js";
import { type FindCall, sameCallIn, similarCallsIn } from "../logged-calls.js";
import { modelCalls, Unfinished } from "../model-calls.js";
import type { AgentPlan } from "../plan.js";
import { blameFor } from "./blame.js";
import { type Bench, gradedTry } from "./tries.js";

type Host = Pick<Bench, "endpoint" | "launcher">;

/** Long enough for a clock that shows seconds to move on. */
const CLOCK_TICK_MILLISECONDS = 1100;

/** Says what the agent does differently from its log, or how a model that it names has changed. No model is asked. */
export async function findAgentChange(plan: AgentPlan, journal: Journal, check: Check): Promise<string | undefined> {
  // The agent goes first, since it may have stopped using a model that the server no longer has.
  const change = await new AgentRecheck(plan, journal, check).run();
  if (change) return change;
  for (const logged of journal.ownModels.values()) {
    const { name, info } = await plan.models.own(logged.name);
    const changed = weightsChange(logged, { name, ...info });
    if (changed) return changed;
  }
  return undefined;
}

class AgentRecheck {
  private readonly calls = new KnownCalls(true);
  private readonly tries: TryRecord[] = [];
  /** Aborts at the first change, which settles the matter. */
  private readonly settled = new AbortController();
  private readonly signal: AbortSignal;
  /** The agent has been seen to make other requests at each run, as it does with the time or a random id in a prompt. */
  private varies = false;

  constructor(
    private readonly plan: AgentPlan,
    private readonly journal: Journal,
    private readonly check: Check,
  ) {
    this.signal = AbortSignal.any([check.watchdog.signal, this.settled.signal]);
    setMaxListeners(0, this.signal);
    loadLog(present(journal.path, "log"), {
      onRecord: (record) => {
        this.calls.take(record);
        // A client that gave up on a slow reply would not do so on a logged one, so that try cannot be repeated.
        if (record.type === "try" && (check.isFinished || !record.gaveUp)) this.tries.push(record);
      },
    });
  }

  async run(): Promise<string | undefined> {
    if (this.tries.length === 0) return undefined;
    const host = { endpoint: await startEndpoint(), launcher: await launcherOf(this.plan) };
    try {
      const change = await this.firstChange(this.tries, "documents checked", (tried) => this.changeInTry(host, tried));
      if (change || this.varies || !this.plan.settings.replay) return change;
      // Replays come last, as they do in a run, since an agent may keep state.
      const blames = [...this.journal.log.blames.values()];
      return await this.firstChange(blames, "replays checked", (blame) => this.changeInBlame(host, blame));
    } finally {
      host.launcher.close();
      host.endpoint.close();
    }
  }

  /** Checks the records, as many at once as the run allows, until one shows a change. */
  private async firstChange<Logged extends TryRecord | BlameRecord>(
    records: readonly Logged[],
    unit: string,
    changeIn: (record: Logged) => Promise<string | undefined>,
  ): Promise<string | undefined> {
    const { watchdog, onProgress } = this.check;
    const queue = records.values();
    let found: string | undefined;
    let fault: unknown;
    let done = 0;
    const worker = async (): Promise<void> => {
      for (const record of queue) {
        try {
          const change = await changeIn(record).catch((error: unknown) => this.unloggedRequest(error));
          if (change) found ??= `on document ${this.journal.log.nameOf(record.document)} ${change}`;
        } catch (error) {
          if (this.signal.aborted || watchdog.excuses(error)) throw new CheckStopped();
          fault ??= definitionFault(this.plan.source.get(record.document), error);
        }
        if (found || fault) return this.settled.abort();
        onProgress?.(++done, records.length, unit);
      }
    };
    const workers = await Promise.allSettled(oneTo(this.plan.settings.concurrency).map(worker));
    if (fault) throw fault;
    if (!found && workers.some(({ status }) => status === "rejected")) throw new CheckStopped();
    return found;
  }

  /** A request that the log has no reply to is a change. Any other error is thrown on. */
  private unloggedRequest(error: unknown): string {
    if (!(error instanceof Unfinished && error.cause)) throw error;
    if ("unscoredAt" in error.cause) return `the agent makes another request at ${error.cause.unscoredAt}`;
    throw new SetupError(
      `${this.journal.path} cannot be checked, since the server failed on the agent's request for embeddings or models (${error.cause.message}). Check the server, and run the same command again.`,
    );
  }

  private async changeInTry(host: Host, logged: TryRecord): Promise<string | undefined> {
    const first = await this.tryAgain(host, logged);
    if (!sameJson(gradesOf(first), gradesOf(logged))) return "the agent's calls or its answer are graded differently";
    if (this.varies || sameJson(keysOf(first), keysOf(logged))) return undefined;
    // Its requests are only similar to the logged ones. That is an edit, unless they are different again at the next run.
    await sleep(CLOCK_TICK_MILLISECONDS, undefined, { signal: this.signal });
    const second = await this.tryAgain(host, logged);
    if (sameJson(keysOf(first), keysOf(second))) return "the agent makes other requests";
    this.varies = true;
    return undefined;
  }

  /** In an unfinished log a similar request will do, or an agent with a clock in its prompt could never be resumed. */
  private tryAgain(host: Host, logged: TryRecord): Promise<TryRecord> {
    const find = this.check.isFinished ? sameCallIn(this.calls) : similarCallsIn(this.calls, logged);
    return gradedTry(this.benchOn(host, find), this.plan.source.get(logged.document), logged.epoch);
  }

  private async changeInBlame(host: Host, logged: BlameRecord): Promise<string | undefined> {
    const tried = this.tries.find(({ document, epoch }) => document === logged.document && epoch === logged.epoch);
    if (!tried) return undefined;
    const bench = this.benchOn(host, sameCallIn(this.calls));
    for (const call of this.calls.at(tried).values()) if (!call.replay) bench.known.take(call);
    const { blamed } = await blameFor(bench, this.plan.source.get(tried.document), tried);
    return blamed === logged.blamed ? undefined : "the replays blame another step";
  }

  /** Every reply comes from the log, and nothing is written to it. */
  private benchOn(host: Host, earlier: FindCall): Bench {
    const { plan, signal } = this;
    const known = new KnownCalls();
    const { watchdog } = this.check;
    const model = modelCalls({ plan, known, earlier, watchdog, signal, write: (record) => known.take(record) });
    return { ...host, plan, known, model, signal };
  }
}

const keysOf = ({ calls }: TryRecord): string[] => calls.map(({ key }) => key).sort();

/**
 * All of a try that a figure rests on. Calls that are made together arrive in any order. The parts of an answer that are
 * not graded, and the words of an error, may hold the time or an id.
 */
function gradesOf({ calls, stop, differences }: TryRecord): unknown {
  const graded = calls.map(({ step, expected, attempts }) => [step, expected, attempts.map(({ outcome }) => outcome)]);
  return {
    calls: graded.map((call) => canonicalJson(call)).sort(),
    stop: stop?.reason,
    differences: differences.map(({ field, expected, given }) => [field, expected, given]),
  };
}
