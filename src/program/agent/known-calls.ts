import { resultOfEnding } from "../../analysis/trials/trial.js";
import { trialKey } from "../../log/log-state.js";
import type { CallRecord, LogRecord, TryRecord } from "../../log/records.js";

/** One try of one document. */
export interface Place {
  document: number;
  epoch: number;
}

export const callId = ({ key, role, n }: Pick<CallRecord, "key" | "role" | "n">): string => `${key}/${role}/${n}`;

/** The logged calls that an agent may make again: those of a try that is unfinished, or has failed and is not blamed yet. */
export class KnownCalls {
  /** The failed tries that are waiting for their replays. */
  readonly unblamed = new Map<string, TryRecord>();
  private readonly calls = new Map<string, Map<string, CallRecord>>();

  /** `keepsAll`: a regrade or a recheck makes every call again. */
  constructor(private readonly keepsAll = false) {}

  take(record: LogRecord): void {
    if (record.type !== "call" && record.type !== "try" && record.type !== "blame") return;
    const key = trialKey(record.document, record.epoch);
    if (record.type === "call") this.calls.set(key, (this.calls.get(key) ?? new Map()).set(callId(record), record));
    else if (record.type === "try" && resultOfEnding(record) !== "passed") this.unblamed.set(key, record);
    else if (!this.keepsAll) for (const kept of [this.calls, this.unblamed]) kept.delete(key);
  }

  clear(): void {
    this.calls.clear();
    this.unblamed.clear();
  }

  at({ document, epoch }: Place): ReadonlyMap<string, CallRecord> {
    return this.calls.get(trialKey(document, epoch)) ?? new Map();
  }
}
