import { warmUp } from "../answer/requests.js";
import { chunks, count, groupBy, oneTo, sum } from "../base/lists.js";
import { numbersOf } from "../documents/source.js";
import { trialKey } from "../log/log-state.js";
import type { StartRecord } from "../log/records.js";
import { isDoneByCode } from "../log/step-facts.js";
import { trialJob } from "../program/chain/grade/trial-job.js";
import type { Journal } from "./journal.js";
import type { Plan, Planned } from "./plan.js";
import { type Job, schedule, waveSize } from "./schedule.js";
import type { Watchdog } from "./watchdog.js";

/** Steps, or in an audit or an agent's run documents, of the whole run. Steps done by code take no time, and are not counted. */
export type OnProgress = (done: number, total: number, unit?: string) => void;

export interface Advance {
  docs: number;
  watchdog: Watchdog;
  untilDecided?: StartRecord["untilDecided"];
  onProgress?: OnProgress;
}

/** What is left of a run of `docs` documents. It never plans less than is graded or lost already. */
export function workLeft({ source, settings }: Planned, { log }: Journal, asked: Advance) {
  const settled = [...log.trials.values(), ...[...log.unfinished.values()].filter(({ infra }) => infra)];
  const places = source.chosen && new Map(source.chosen.numbers.map((id, index) => [id, index + 1]));
  const docs = settled.reduce((most, { document }) => Math.max(most, places?.get(document) ?? document), asked.docs);
  const epochs = settled.reduce((most, { epoch }) => Math.max(most, epoch), settings.epochs);
  const epochsLeft = (id: number): number[] => oneTo(epochs).filter((epoch) => !log.trials.has(trialKey(id, epoch)));
  const recordsOf = (id: number) => epochsLeft(id).map((epoch) => log.unfinished.get(trialKey(id, epoch)));
  // Documents that the server has failed on go last. Otherwise they could trip the breaker at every start.
  const losses = (id: number): number => sum(recordsOf(id), (records) => records?.losses ?? 0);
  const ids = numbersOf(source, docs)
    .filter((id) => epochsLeft(id).length > 0)
    .sort((a, b) => losses(a) - losses(b));
  // A log that already has these documents owes its size to no stopping rule.
  const untilDecided = docs > log.planned.docs ? asked.untilDecided : undefined;
  return { extent: { docs, epochs, untilDecided }, ids, epochsLeft, recordsOf, losses };
}

/** Brings a chain's run up to `docs` documents, or as far as the watchdog allows. */
export async function advanceChain(plan: Plan, journal: Journal, asked: Advance): Promise<void> {
  const { watchdog, onProgress } = asked;
  const { extent, ids, epochsLeft, recordsOf, losses } = workLeft(plan, journal, asked);
  // A model that cannot load must fail before the file is touched.
  if (ids.length > 0 && !watchdog.stop) await warmUp(plan.stages, watchdog.signal);
  journal.start(extent);
  const asks = (step: string): boolean => !isDoneByCode(plan.header, step);
  const stepsAfter = (logged: number): number => count(plan.header.steps.slice(logged), asks);
  const total = extent.docs * extent.epochs * stepsAfter(0);
  let done = total - sum(ids.flatMap(recordsOf), (records) => stepsAfter(records?.steps.length ?? 0));
  onProgress?.(done, total);

  const onStep = (step: string): void => {
    if (asks(step)) onProgress?.(++done, total);
  };
  function* waves(): Generator<Job[]> {
    for (const group of groupBy(ids, losses).values()) {
      for (const wave of chunks(group, waveSize(plan.settings.concurrency))) {
        yield wave.flatMap((id) => epochsLeft(id).map((epoch) => trialJob(plan, journal, id, epoch, onStep)));
      }
    }
  }
  await schedule(waves(), plan.settings.concurrency, watchdog);
}
