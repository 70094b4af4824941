import { SetupError } from "../base/errors.js";
import { present } from "../base/lists.js";
import type { TrialRecords } from "../log/log-state.js";
import { trialKey } from "../log/log-state.js";
import type { DocumentRecord } from "../log/records.js";
import { loadRun, type RunLog } from "./run-log.js";
import type { Trial } from "./trial.js";

export interface Trace {
  log: RunLog;
  document: DocumentRecord;
  records: TrialRecords;
  /** Absent if the document is not finished. */
  trial?: Trial;
}

/** All that a log holds of one epoch of one document. */
export function traceOf(path: string, id: number, epoch: number): Trace {
  let document: DocumentRecord | undefined;
  let finished: TrialRecords | undefined;
  const log = loadRun(path, {
    onRecord(record) {
      if (record.type === "document" && record.id === id) document = record;
    },
    onTrial(records) {
      if (records.document === id && records.epoch === epoch) finished = records;
    },
  });
  const { docs, epochs } = log.planned;
  if (!document) {
    const why = id <= docs ? "the run has not reached it. Resume the run" : `choose a --doc-id from 1 to ${docs}`;
    throw new SetupError(`${path} has no document ${id}: ${why}.`);
  }
  if (epoch > epochs) throw new SetupError(`${path} has no epoch ${epoch}: choose an --epoch from 1 to ${epochs}.`);
  const records = finished ??
    log.unfinished.get(trialKey(id, epoch)) ?? { document: id, epoch, steps: [], calls: [], losses: 0 };
  return { log, document, records, trial: log.trials.get(trialKey(id, epoch)) };
}

/** Visits every try that a log has begun, finished ones first. Returns the whole log. */
export function forEachTrace(path: string, tolerance: number, visit: (trace: Trace) => void): RunLog {
  const documents = new Map<number, DocumentRecord>();
  const documentOf = ({ document }: TrialRecords): DocumentRecord => present(documents.get(document), "document");
  const log = loadRun(path, {
    tolerance,
    onRecord(record) {
      if (record.type === "document") documents.set(record.id, { ...record, truth: undefined });
    },
    onTrial: (records, trial, soFar) => visit({ log: soFar, document: documentOf(records), records, trial }),
  });
  for (const records of log.unfinished.values()) visit({ log, document: documentOf(records), records });
  return log;
}
