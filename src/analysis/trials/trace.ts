import { SetupError } from "../../base/errors.js";
import { present } from "../../base/lists.js";
import { listed } from "../../base/words.js";
import type { TrialRecords } from "../../log/log-state.js";
import { trialKey } from "../../log/log-state.js";
import type { DocumentRecord } from "../../log/records.js";
import { programFacts } from "../../log/step-facts.js";
import { loadRun, type RunLog } from "./run-log.js";
import type { Trial } from "./trial.js";

export interface Trace {
  log: RunLog;
  document: DocumentRecord;
  records: TrialRecords;
  /** Absent if the document is not finished. */
  trial?: Trial;
}

/** All that a log holds of one epoch of one document, which is named by its number or by its own id. By default it is the first. */
export function traceOf(path: string, named: number | string | undefined, epoch: number): Trace {
  let wanted = named;
  let document: DocumentRecord | undefined;
  let finished: TrialRecords | undefined;
  const log = loadRun(path, {
    onRecord(record) {
      if (record.type === "start") wanted ??= record.numbers?.[0] ?? 1;
      if (record.type !== "document") return;
      if (typeof wanted === "number" ? record.id === wanted : (record.name ?? String(record.id)) === wanted)
        document = record;
    },
    onTrial(records) {
      if (records.document === document?.id && records.epoch === epoch) finished = records;
    },
  });
  const { docs, epochs } = log.planned;
  if (!document) {
    const planned = log.plannedKeys();
    const isPlanned = typeof wanted === "number" ? planned.has(wanted) : [...planned.values()].includes(wanted ?? "");
    const choice =
      typeof wanted === "number" && !log.header.identity.chosen
        ? `choose a --doc-id from 1 to ${docs}`
        : `give --doc an id such as ${listed(
            [...planned.keys()].slice(0, 3).map((id) => log.nameOf(id)),
            "or",
          )}`;
    throw new SetupError(
      `${path} has no document ${wanted ?? 1}: ${isPlanned ? "the run has not reached it. Resume the run" : choice}.`,
    );
  }
  const { id } = document;
  if (epoch > epochs) throw new SetupError(`${path} has no epoch ${epoch}: choose an --epoch from 1 to ${epochs}.`);
  const records = finished ??
    log.unfinished.get(trialKey(id, epoch)) ?? { document: id, epoch, steps: [], calls: [], losses: 0 };
  return { log, document, records, trial: log.trials.get(trialKey(id, epoch)) };
}

/** Visits every try that a log has begun, finished ones first. Returns the whole log. */
export function forEachTrace(path: string, tolerance: number, visit: (trace: Trace) => void): RunLog {
  const documents = new Map<number, DocumentRecord>();
  const documentOf = ({ document }: TrialRecords): DocumentRecord => present(documents.get(document), "document");
  // Where replays find the blame, it is logged after all the trials, so such a log is read once beforehand.
  let whole: RunLog | undefined;
  const log = loadRun(path, {
    tolerance,
    onRecord(record) {
      if (record.type === "document") documents.set(record.id, { ...record, truth: undefined });
    },
    onTrial(records, trial, soFar) {
      if (!programFacts(soFar.header).hasFixedOrder) whole ??= loadRun(path, { tolerance });
      const blamed = whole?.trials.get(trialKey(trial.document, trial.epoch));
      visit({ log: whole ?? soFar, document: documentOf(records), records, trial: blamed ?? trial });
    },
  });
  for (const records of log.unfinished.values()) visit({ log, document: documentOf(records), records });
  return log;
}
