// An agent's behaviour can depend on anything, so no hash can show that it is unchanged. A resume therefore runs it again on
// the logged replies, and checks that it still makes the logged requests and gets the logged grades.

import { setTimeout as sleep } from "node:timers/promises";
import { SetupError } from "../../../base/errors.js";
import { canonicalJson, sameJson } from "../../../base/json.js";
import { trialKey } from "../../../log/log-state.js";
import type { BlameRecord, CallRecord, TryRecord } from "../../../log/records.js";
import { InfraError } from "../../../models/model.js";
import { EarlierLog, NotLogged } from "../../../run/earlier-log.js";
import type { RecheckContext } from "../../../run/plan.js";
import { type CallRequest, hasSameSchemas, scratchLog } from "../../../run/replies.js";
import { type Job, schedule, Unfinished } from "../../../run/scheduler.js";
import { blameFor } from "./blame.js";
import { gradedTry, type MeasuredAgent } from "./tries.js";

/** Long enough for a clock that shows seconds to move on. */
const CLOCK_TICK_MILLISECONDS = 1100;

type FindCall = (request: CallRequest) => CallRecord | undefined;

export class AgentRecheck {
  private readonly earlier: EarlierLog;
  /** The agent has been seen to make other requests at each run, as it does with the time or a random id in a prompt. */
  private varies = false;

  constructor(
    private readonly agent: MeasuredAgent,
    path: string,
    private readonly check: RecheckContext,
  ) {
    this.earlier = new EarlierLog(path);
  }

  /** Says what the agent does differently from its log. No model is asked. */
  async findChange(): Promise<string | undefined> {
    const { plan, program } = this.agent;
    // A client that gave up on a slow reply would not do so on a logged one, so that try cannot be repeated.
    const tries = this.earlier.tries.filter(({ gaveUp }) => this.check.isFinished || !gaveUp);
    try {
      const change = await this.firstChange(tries, "documents checked", (tried, signal) =>
        this.changeInTry(tried, signal),
      );
      if (change || this.varies || !plan.settings.replay) return change;
      // Replays come last, as they do in a run, since an agent may keep state.
      const blamed = tries.filter((tried) => this.loggedBlame(tried));
      return await this.firstChange(blamed, "replays checked", (tried, signal) => this.changeInBlame(tried, signal));
    } finally {
      await program.close();
    }
  }

  /** Checks the tries, as many at once as the run allows, until one shows a change. */
  private async firstChange(
    tries: readonly TryRecord[],
    unit: string,
    changeIn: (tried: TryRecord, signal: AbortSignal) => Promise<string | undefined>,
  ): Promise<string | undefined> {
    const { watchdog, onProgress } = this.check;
    let found: string | undefined;
    let done = 0;
    const jobFor = (tried: TryRecord): Job[] => [
      async ({ signal }) => {
        if (found) return;
        const change = await changeIn(tried, signal).catch((error: unknown) => this.unloggedRequest(error));
        if (change) found ??= `on document ${this.earlier.log.nameOf(tried.document)} ${change}`;
        onProgress?.(++done, tries.length, unit);
      },
    ];
    await schedule(tries.map(jobFor), this.agent.plan.settings.concurrency, watchdog);
    if (!found && done < tries.length) throw new Unfinished();
    return found;
  }

  /** A request that the log has no reply to is a change. Any other error is thrown on. */
  private unloggedRequest(error: unknown): string {
    if (error instanceof NotLogged) return `the agent makes another request at ${error.unscored.step}`;
    if (!(error instanceof InfraError)) throw error;
    throw new SetupError(
      `${this.earlier.path} cannot be checked, since the server failed on the agent's request for embeddings or models (${error.message}). Check the server, and run the same command again.`,
    );
  }

  private async changeInTry(logged: TryRecord, signal: AbortSignal): Promise<string | undefined> {
    const first = await this.tryAgain(logged, signal);
    if (!sameJson(gradesOf(first), gradesOf(logged))) return "the agent's calls or its answer are graded differently";
    if (this.varies || sameJson(requestKeys(first), requestKeys(logged))) return undefined;
    // The requests differ slightly from the log. If a second run repeats them, the agent was edited. If not, they just vary.
    await sleep(CLOCK_TICK_MILLISECONDS);
    const second = await this.tryAgain(logged, signal);
    if (sameJson(requestKeys(first), requestKeys(second))) return "the agent makes other requests";
    this.varies = true;
    return undefined;
  }

  /** In an unfinished log a similar request will do, or an agent with a clock in its prompt could never be resumed. */
  private tryAgain(logged: TryRecord, signal: AbortSignal): Promise<TryRecord> {
    const fetch = this.earlier.replies(this.check.isFinished ? undefined : similarCalls(this.earlier, logged));
    return gradedTry(this.agent, { place: logged, log: scratchLog(), fetch, signal });
  }

  private async changeInBlame(tried: TryRecord, signal: AbortSignal): Promise<string | undefined> {
    const log = scratchLog(this.earlier.callsAt(tried).filter(({ replay }) => !replay));
    const { blamed } = await blameFor(this.agent, { place: tried, log, fetch: this.earlier.replies(), signal }, tried);
    return blamed === this.loggedBlame(tried)?.blamed ? undefined : "the replays blame another step";
  }

  private loggedBlame({ document, epoch }: TryRecord): BlameRecord | undefined {
    return this.earlier.log.blames.get(trialKey(document, epoch));
  }
}

/** For one run of a try: the same call, or else an unused one that differs only where a time or an id could stand. */
function similarCalls(earlier: EarlierLog, tried: TryRecord): FindCall {
  const keys = new Set<string | undefined>(requestKeys(tried));
  const unused = new Set(earlier.callsAt(tried).filter(({ key }) => keys.has(key)));
  return (request) => {
    const [nearest] = [...unused]
      .filter(({ step, role, n }) => step === request.step && role === request.role && n === request.n)
      .filter((logged) => hasSameSchemas(logged, request))
      .map((logged) => ({ logged, changed: changedWords(wordsOf(logged), wordsOf(request)) }))
      .filter(({ changed }) => Number.isFinite(changed))
      .sort((a, b) => a.changed - b.changed);
    const found = earlier.find(request) ?? nearest?.logged;
    if (found) unused.delete(found);
    return found;
  };
}

const wordsOf = ({ messages }: CallRequest): string[] => canonicalJson(messages).split(/\s|\\n/);

/** How many words differ. Infinity if a word differs that has a digit on neither side, which no time or id explains. */
function changedWords(logged: string[], now: string[]): number {
  if (logged.length !== now.length) return Infinity;
  const changed = logged.flatMap((word, index) => (word === now[index] ? [] : word + now[index]));
  return changed.every((pair) => /\d/.test(pair)) ? changed.length : Infinity;
}

const requestKeys = ({ calls }: TryRecord): string[] => calls.map(({ key }) => key).sort();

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
