import { setMaxListeners } from "node:events";
import { fingerprint } from "../base/json.js";
import { InfraError } from "../models/model.js";
import { comparableRequest } from "../models/with-cache.js";
import type { Job, JobContext } from "../run/scheduler.js";
import { schedule, Unfinished } from "../run/scheduler.js";
import type { Watchdog } from "../run/watchdog.js";

// Runs the tries of a search, and counts what they cost.

/** The search was stopped, or the infrastructure lost a call. The same command goes on from its stored replies. */
export class SearchStopped extends Error {}

export interface TryCost {
  calls: number;
  tokens: number;
  seconds: number;
}

export class Trials {
  /** Each request counts once, however many options make it, and whether or not it was stored. */
  readonly cost: TryCost = { calls: 0, tokens: 0, seconds: 0 };
  private readonly countedRequests = new Set<string>();

  constructor(private readonly watchdog: Watchdog) {
    // Each try in flight listens to this signal, and Node would warn of a leak at the eleventh.
    setMaxListeners(0, watchdog.signal);
  }

  /** Once `over` has aborted, the work can make no further call. */
  async run<Result>(work: (context: JobContext) => Promise<Result>, over?: AbortSignal): Promise<[Result, TryCost]> {
    const cost: TryCost = { calls: 0, tokens: 0, seconds: 0 };
    const results: Result[] = [];
    const job: Job = async ({ send, signal }) => {
      const counting: JobContext["send"] = async (call) => {
        if (over?.aborted) throw new Unfinished();
        const reply = await send(call);
        const key = fingerprint([call.connection.name, comparableRequest(call.request)]);
        for (const tally of this.countedRequests.has(key) ? [cost] : [cost, this.cost]) {
          tally.calls++;
          tally.tokens += (reply.promptTokens ?? 0) + (reply.outputTokens ?? 0);
          tally.seconds += reply.seconds;
        }
        this.countedRequests.add(key);
        return reply;
      };
      results.push(await work({ send: counting, signal }));
    };
    await schedule([[job]], 1, this.watchdog).catch((error) => {
      throw error instanceof InfraError ? new SearchStopped(error.message) : error;
    });
    for (const result of results) return [result, cost];
    throw new SearchStopped();
  }
}
