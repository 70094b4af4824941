// Brings a run up to a number of documents: what is left to do, and one job for each try of it.

import { sameJson } from "../base/json.js";
import { count, groupBy, oneTo, present, sum } from "../base/lists.js";
import { VERSION } from "../base/version.js";
import { keyOf, numbersOf } from "../documents/source.js";
import { trialKey } from "../log/log-state.js";
import type { StartRecord } from "../log/records.js";
import { InfraError } from "../models/model.js";
import { type EarlierLog, isFinishedIn, NotLogged } from "./earlier-log.js";
import { LostCall } from "./model-call.js";
import type { Grader, OpenRun, RunEach } from "./plan.js";
import { connectionsOf, type Place } from "./program.js";
import { type DocumentProgress, type OnProgress, ProgressCounter } from "./progress-counter.js";
import { fromModel } from "./replies.js";
import { type Job, schedule, wavesOf } from "./scheduler.js";
import type { Watchdog } from "./watchdog.js";

export interface AdvanceOptions {
  docs: number;
  watchdog: Watchdog;
  untilDecided?: StartRecord["untilDecided"];
  /** Every reply comes from this log, and none from a model. */
  earlier?: EarlierLog;
  onProgress?: OnProgress;
}

/** Runs the tries that are left, until the watchdog stops it. A run never shrinks below what its log already holds. */
export async function advance(run: OpenRun, asked: AdvanceOptions): Promise<void> {
  const { plan, journal, grader } = run;
  const { program, settings } = plan;
  const { watchdog, earlier, onProgress } = asked;
  const { docs, epochs } = plannedSize(run, asked.docs);
  const { log } = journal;
  const triesLeft = (document: number): Place[] =>
    oneTo(epochs).flatMap((epoch) => (isFinishedIn(log, { document, epoch }) ? [] : { document, epoch }));
  const recordsAt = ({ document, epoch }: Place) => log.unfinished.get(trialKey(document, epoch));
  const ids = (earlier?.ids ?? numbersOf(plan.source, docs)).filter((id) => triesLeft(id).length > 0);

  if (ids.length > 0 && !watchdog.stop) await program.warmUp(watchdog.signal);
  // A stopping rule is recorded only if it adds documents, since otherwise it did not decide the run's size.
  const untilDecided = docs > log.planned.docs ? asked.untilDecided : undefined;
  for (const start of earlier?.log.starts ?? []) journal.write(start);
  journal.write({ ...startRecord(run, docs), epochs, untilDecided, regraded: earlier && true });

  const unitsLeft = (place: Place): number =>
    program.progress.perDocument - count(recordsAt(place)?.steps ?? [], ({ by }) => by === "model");
  const allUnitsLeft = sum(ids.flatMap(triesLeft), unitsLeft);
  const counter = new ProgressCounter(program.progress, docs * epochs, allUnitsLeft, onProgress);
  const jobsOf = (id: number): Job[] =>
    triesLeft(id).map((place) => {
      const job = jobFor(run, asked, place, counter.track(unitsLeft(place)), (context) => grader.grade(context));
      return (context) => job(context).catch((error: unknown) => logLoss(run, asked, place, error));
    });
  // Documents that the server has failed on go last. Otherwise they could trip the breaker at every start.
  const byLosses = groupBy(ids, (id) => sum(triesLeft(id), (place) => recordsAt(place)?.losses ?? 0));
  function* waves(): Generator<Job[]> {
    for (const [, group] of [...byLosses].sort(([a], [b]) => a - b))
      yield* wavesOf(group, jobsOf, program, settings.concurrency);
  }
  try {
    await schedule(waves(), settings.concurrency, watchdog);
    if (!watchdog.stop) await grader.finish?.(journal, runEach(run, asked));
  } finally {
    await program.close();
  }
}

function plannedSize(
  { plan: { source, settings }, journal: { log } }: OpenRun,
  wanted: number,
): { docs: number; epochs: number } {
  const lost = [...log.unfinished.values()].filter(({ infra }) => infra);
  const settled = [...log.trials.values(), ...lost, ...[...log.audited].map((document) => ({ document, epoch: 1 }))];
  const positions = new Map(source.chosen?.numbers.map((id, index) => [id, index + 1]));
  return {
    docs: settled.reduce((most, { document }) => Math.max(most, positions.get(document) ?? document), wanted),
    epochs: settled.reduce((most, { epoch }) => Math.max(most, epoch), settings.epochs),
  };
}

function startRecord({ plan, journal }: OpenRun, docs: number): Omit<StartRecord, "epochs"> {
  const { program, source, settings, warnings, graderProbes } = plan;
  const { concurrency, timeout, maxTime, maxCalls, maxTotalTokens } = settings;
  const { host, serverVersion } = connectionsOf(program).find(({ info }) => info.server)?.info ?? {};
  const numbers = numbersOf(source, docs);
  const [first] = source.list ?? [];
  const keys = (first?.key ?? first?.name) === undefined ? undefined : numbers.map((id) => keyOf(source, id));
  const { log, group } = journal;
  return {
    type: "start",
    time: new Date().toISOString(),
    chaingrade: VERSION,
    docs,
    numbers: source.chosen && numbers,
    keys: sameJson(keys ?? log.keys, log.keys) ? undefined : keys,
    concurrency,
    host,
    serverVersion,
    timeout,
    maxTime,
    maxCalls,
    maxTotalTokens,
    group,
    warnings: warnings.length > 0 ? warnings : undefined,
    grader: sameJson(graderProbes, log.grader) ? undefined : graderProbes,
  };
}

function jobFor(
  { plan, journal }: OpenRun,
  { earlier }: AdvanceOptions,
  place: Place,
  progress: DocumentProgress,
  work: Grader["grade"],
): Job {
  return async ({ send, signal }) => {
    const fetch = earlier
      ? earlier.replies(undefined, (loss) => journal.write(loss))
      : fromModel({ program: plan.program, place, seed: plan.settings.seed, send }, plan.mock);
    await work({ place, log: journal, fetch, signal, progress });
    progress.finish();
  };
}

/** Records why a try could not get its replies. Any other error is thrown on. */
function logLoss(
  { plan, journal }: OpenRun,
  { earlier, watchdog }: AdvanceOptions,
  place: Place,
  error: unknown,
): void {
  if (error instanceof NotLogged) earlier?.unscored.push(error.unscored);
  if (!(error instanceof InfraError)) throw error;
  // A request that was only passed on to the server, such as one for embeddings, belongs to no call.
  if (!(error instanceof LostCall)) watchdog.lost(error);
  const lastStep = present(plan.header.steps.at(-1), "step");
  const tag = error instanceof LostCall ? error.tag : { ...place, step: lastStep, role: "worker" as const, n: 1 };
  const { reason, message, transportRetries } = error;
  journal.write({ type: "infra", ...tag, reason, message, transportRetries });
}

const ignoreLoss = (error: unknown) => (error instanceof InfraError ? undefined : Promise.reject(error));

function runEach(run: OpenRun, asked: AdvanceOptions): RunEach {
  return async (places, unit, work) => {
    if (places.length === 0) return;
    const counter = new ProgressCounter({ unit, perDocument: 1 }, places.length, places.length, asked.onProgress);
    const waves = places.map((place): Job[] => {
      const job = jobFor(run, asked, place, counter.track(), work);
      return [(context) => job(context).catch(ignoreLoss)];
    });
    await schedule(waves, run.plan.settings.concurrency, asked.watchdog);
  };
}
