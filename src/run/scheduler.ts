// Decides which call goes to the server next, for every command.

import { setMaxListeners } from "node:events";
import type { Connection } from "../answer/connection.js";
import { chunks, present } from "../base/lists.js";
import { type ChatRequest, InfraError, type MeasuredReply } from "../models/model.js";
import type { Program } from "./program.js";
import type { Watchdog } from "./watchdog.js";

interface PendingCall {
  connection: Connection;
  request: ChatRequest;
  /** Within a wave, the lowest rank goes first. */
  rank: readonly number[];
}

export interface JobContext {
  /** Rejects with the InfraError that lost the call, or with Unfinished if the work is stopped first. */
  send(call: PendingCall): Promise<MeasuredReply>;
  signal: AbortSignal;
}

export type Job = (context: JobContext) => Promise<void>;

/** Ends a job without a result and without a failure. The job is done again when the run is resumed. */
export class Unfinished extends Error {}

/** A wave has at least twice as many documents as there are slots, so that no slot waits for a call of the same step. */
export const waveSize = (concurrency: number): number => 8 * Math.ceil(concurrency / 4);

/** The jobs of some documents, in the waves in which a program wants them started. */
export function* wavesOf<Item>(
  documents: readonly Item[],
  jobsOf: (document: Item) => Job[],
  { runsInWaves }: Pick<Program, "runsInWaves">,
  concurrency: number,
): Generator<Job[]> {
  for (const group of chunks(documents, waveSize(concurrency))) {
    const jobs = group.flatMap(jobsOf);
    yield* runsInWaves ? [jobs] : chunks(jobs, 1);
  }
}

/** Runs the jobs to their end, or until the watchdog stops them. The first job that throws ends the others. */
export async function schedule(waves: Iterable<Job[]>, concurrency: number, watchdog: Watchdog): Promise<void> {
  await new Scheduler(waves[Symbol.iterator](), concurrency, watchdog).run();
}

interface RunningJob {
  wave: number;
  /** Its calls that are queued or in flight. */
  calls: number;
}

interface QueuedCall extends PendingCall {
  job: RunningJob;
  resolve(reply: MeasuredReply): void;
  reject(error: unknown): void;
}

/** The mock never yields to the event loop, so without a pause neither Ctrl-C nor a timer would be handled. */
const LONGEST_WITHOUT_PAUSE_MS = 50;

/**
 * There are `concurrency` slots. A call in flight takes one, and so does a job that is running its own code, because its
 * next call may outrank those in the queue. With one slot, a wave therefore takes strictly one step after the other. With
 * more, a slot that would stand idle takes the next step or wave early.
 */
class Scheduler {
  private readonly queue: QueuedCall[] = [];
  private readonly controller = new AbortController();
  private readonly failures: unknown[] = [];
  private unstarted: Job[] = [];
  private wave = 0;
  private runningJobs = 0;
  private takenSlots = 0;
  /** Undefined during a pause. */
  private lastPause: number | undefined = performance.now();
  private finish = (): void => {};

  constructor(
    private readonly waves: Iterator<Job[]>,
    private readonly concurrency: number,
    private readonly watchdog: Watchdog,
  ) {
    setMaxListeners(0, this.controller.signal);
  }

  async run(): Promise<void> {
    this.watchdog.signal.addEventListener("abort", this.abort);
    await new Promise<void>((resolve) => {
      this.finish = resolve;
      this.fillSlots();
    });
    this.watchdog.signal.removeEventListener("abort", this.abort);
    if (this.failures.length > 0) throw this.failures[0];
  }

  private readonly abort = (): void => {
    this.controller.abort(new Unfinished());
    this.fillSlots();
  };

  private get isStopped(): boolean {
    return this.controller.signal.aborted || this.watchdog.stop !== undefined;
  }

  private fillSlots(): void {
    if (this.lastPause === undefined) return;
    if (performance.now() - this.lastPause > LONGEST_WITHOUT_PAUSE_MS) {
      this.pause();
      return;
    }
    while (!this.isStopped && this.takenSlots < this.concurrency && this.startNext());
    if (this.isStopped) for (const { reject } of this.queue.splice(0)) reject(new Unfinished());
    if (this.runningJobs === 0) this.finish();
  }

  private pause(): void {
    this.lastPause = undefined;
    setImmediate(() => {
      this.lastPause = performance.now();
      this.fillSlots();
    });
  }

  /** Starts the wave's next job, or else the first queued call, or else the next wave. Returns false if nothing is left. */
  private startNext(): boolean {
    const job = this.unstarted.shift();
    if (job) {
      void this.runJob(job);
    } else if (this.queue.length > 0) {
      if (this.watchdog.admits()) void this.perform(present(this.queue.shift(), "call"));
    } else {
      const { done, value: jobs } = this.waves.next();
      if (done) return false;
      this.unstarted = [...jobs];
      this.wave++;
    }
    return true;
  }

  private async runJob(work: Job): Promise<void> {
    const job = { wave: this.wave, calls: 0 };
    const { signal } = this.controller;
    this.runningJobs++;
    this.takenSlots++;
    try {
      // A job that sent a call at once would re-enter `fillSlots`.
      await Promise.resolve();
      await work({ send: (call) => this.enqueue(call, job), signal });
    } catch (error) {
      if (!(error instanceof Unfinished)) {
        if (!this.watchdog.excuses(error)) this.failures.push(error);
        this.abort();
      }
    }
    this.runningJobs--;
    this.takenSlots--;
    this.fillSlots();
  }

  private enqueue({ connection, request, rank }: PendingCall, job: RunningJob): Promise<MeasuredReply> {
    return new Promise((resolve, reject) => {
      const before = this.queue.findLastIndex(
        (other) => (other.job.wave - job.wave || compareRanks(other.rank, rank)) <= 0,
      );
      this.queue.splice(before + 1, 0, { connection, request, rank, job, resolve, reject });
      if (job.calls++ === 0) this.takenSlots--;
      this.fillSlots();
    });
  }

  private async perform({ connection, request, job, resolve, reject }: QueuedCall): Promise<void> {
    const { signal } = this.controller;
    this.takenSlots++;
    try {
      const reply = await connection.chat(request, signal);
      this.watchdog.answered(request, reply);
      resolve(reply);
    } catch (error) {
      if (error instanceof InfraError && !signal.aborted) this.watchdog.lost(error);
      reject(signal.aborted ? new Unfinished() : error);
    }
    // After its last call the job keeps the slot, since it now runs its own code again.
    if (--job.calls === 0) return;
    this.takenSlots--;
    this.fillSlots();
  }
}

function compareRanks(a: readonly number[], b: readonly number[]): number {
  const index = a.findIndex((value, at) => value !== b[at]);
  return index === -1 ? 0 : (a[index] ?? 0) - (b[index] ?? 0);
}
