import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Connection } from "../answer/connection.js";
import { type ChatRequest, InfraError, type MeasuredReply } from "../models/model.js";
import type { Watchdog } from "./watchdog.js";

interface PendingCall {
  connection: Connection;
  request: ChatRequest;
  /** Within a wave, the lowest rank goes first. */
  rank: readonly number[];
}

/** Work that makes one call at a time. It is handed each reply, or thrown the InfraError that lost the call. */
export type Job<Result = void> = AsyncGenerator<PendingCall, Result, MeasuredReply>;

/** A part of a job that waits for nothing but replies, and so need not pay for promises. */
export type Calling<Result> = Generator<PendingCall, Result, MeasuredReply>;

/** Twice the concurrency, so that every slot has a call of the same step waiting. */
export function waveSize(concurrency: number): number {
  return 8 * Math.ceil(concurrency / 4);
}

/** The mock never waits, so without a pause no Ctrl-C or timer would be heard. */
const LONGEST_WITHOUT_PAUSE_MS = 50;

/**
 * Runs waves of jobs, at most `concurrency` calls at a time. One at a time, that is strictly one step across the
 * wave and then the next. With more, a slot that would stand idle takes the next step or wave early.
 */
export async function schedule(waves: Iterator<Job[]>, concurrency: number, watchdog: Watchdog): Promise<void> {
  const ready: { job: Job; call: PendingCall; wave: number }[] = [];
  const inFlight = new Set<Promise<void>>();
  const calls = new AbortController();
  const abort = (): void => calls.abort();
  setMaxListeners(0, calls.signal);
  watchdog.signal.addEventListener("abort", abort);
  const failures: unknown[] = [];
  const fail = (error: unknown): void => {
    if (!watchdog.excuses(error)) failures.push(error);
    abort();
  };

  const enqueue = (job: Job, wave: number, next: IteratorResult<PendingCall, void>): void => {
    if (next.done) return;
    const entry = { job, call: next.value, wave };
    const place = ready.findLastIndex(
      (other) => (other.wave - wave || compareRanks(other.call.rank, entry.call.rank)) <= 0,
    );
    ready.splice(place + 1, 0, entry);
  };

  const perform = async ({ job, call, wave }: (typeof ready)[number]): Promise<void> => {
    let reply: MeasuredReply;
    try {
      reply = await call.connection.chat(call.request, calls.signal);
    } catch (error) {
      // A call that was aborted is nobody's fault. The next start makes it again.
      if (calls.signal.aborted) return;
      if (!(error instanceof InfraError)) throw error;
      watchdog.lost(error);
      return enqueue(job, wave, await job.throw(error));
    }
    watchdog.answered(call.request, reply);
    enqueue(job, wave, await job.next(reply));
  };

  let wake = (): void => {};
  let lastPause = performance.now();
  try {
    for (let wave = 0, wavesLeft = true; !calls.signal.aborted && !watchdog.stop; ) {
      const hasSlot = inFlight.size < concurrency;
      const [next] = ready;
      if (hasSlot && next) {
        if (!watchdog.admits()) break;
        ready.shift();
        const task: Promise<void> = perform(next)
          .catch(fail)
          .then(() => {
            inFlight.delete(task);
            wake();
          });
        inFlight.add(task);
      } else if (hasSlot && wavesLeft) {
        const jobs = waves.next();
        wavesLeft = !jobs.done;
        wave++;
        for (const job of jobs.done ? [] : jobs.value) enqueue(job, wave, await job.next());
      } else if (inFlight.size > 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      } else {
        break;
      }
      if (performance.now() - lastPause > LONGEST_WITHOUT_PAUSE_MS) lastPause = await nextTurn(performance.now());
    }
  } catch (error) {
    fail(error);
  }
  await Promise.all(inFlight);
  watchdog.signal.removeEventListener("abort", abort);
  if (failures.length > 0) throw failures[0];
}

function compareRanks(a: readonly number[], b: readonly number[]): number {
  const index = a.findIndex((value, at) => value !== b[at]);
  return index === -1 ? 0 : (a[index] ?? 0) - (b[index] ?? 0);
}
