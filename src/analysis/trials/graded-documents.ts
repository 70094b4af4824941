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
    const trials = epochs.flatMap((epoch) => log.trials.get(trialKey(id, epoch)) ?? []);
    if (trials.length === epochs.length) states.graded.set(id, trials);
    else
      states.lost.push(...epochs.flatMap((epoch) => log.unfinished.get(trialKey(id, epoch))?.infra ?? []).slice(0, 1));
  }
  return states;
}
