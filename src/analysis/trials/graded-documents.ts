import { oneTo } from "../../base/lists.js";
import { trialKey } from "../../log/log-state.js";
import type { InfraRecord } from "../../log/records.js";
import type { RunLog } from "./run-log.js";
import type { Trial } from "./trial.js";

interface DocumentStates {
  /** The trials of each document that has all its epochs, in the planned order. Only these enter a rate. */
  graded: Map<number, Trial[]>;
  /** The fault that holds up each document that the infrastructure lost. */
  lost: InfraRecord[];
}

export function documentStates(log: RunLog, docs = log.planned.docs): DocumentStates {
  const states: DocumentStates = { graded: new Map(), lost: [] };
  const epochs = oneTo(log.planned.epochs);
  for (const id of log.plannedNumbers(docs)) {
    const keys = epochs.map((epoch) => trialKey(id, epoch));
    const trials = keys.map((key) => log.trials.get(key));
    const fault = keys.map((key) => log.unfinished.get(key)?.infra).find(Boolean);
    if (trials.every((trial) => trial !== undefined)) states.graded.set(id, trials);
    else if (fault) states.lost.push(fault);
  }
  return states;
}
