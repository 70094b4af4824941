import { textHash } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { MisplacedRecord } from "./read-records.js";
import type {
  CallRecord,
  DocumentRecord,
  GraderProbes,
  InfraRecord,
  LoggedSample,
  LogRecord,
  RunRecord,
  StartRecord,
  StepRecord,
  VerdictRecord,
} from "./records.js";

/** All that a log holds of one epoch of one document. */
export interface TrialRecords {
  document: number;
  epoch: number;
  steps: StepRecord[];
  calls: CallRecord[];
  /** The fault that ended it, unless a resume has gone on since. */
  infra?: InfraRecord;
  /** How often the infrastructure has lost it. */
  losses: number;
}

interface DocumentKeys {
  pairKey: string;
  textHash: string;
  /** The absolute truth of the last step. */
  expected: unknown;
}

export const trialKey = (document: number, epoch: number): string => `${document}/${epoch}`;
export const keysOf = ({ pairKey, text, expected }: DocumentRecord): DocumentKeys => ({
  pairKey,
  textHash: textHash(text),
  expected,
});

export function callsOf(
  { calls }: Pick<TrialRecords, "calls">,
  step: string,
  role: CallRecord["role"],
  n: number | undefined,
): CallRecord[] {
  return calls.filter((call) => call.step === step && call.role === role && call.n === n);
}

/** The `n` of each worker's call that went into a sample. */
export function callsIn({ n, calls, votes }: LoggedSample & { votes?: LoggedSample[] }): number[] {
  return calls ?? votes?.flatMap(callsIn) ?? (n === undefined ? [] : [n]);
}

/**
 * Where a run stands, which is all that a resume needs. It refuses a record that cannot come next. A trial keeps its
 * records only until it is complete, so memory grows slowly with the number of documents.
 */
export class LogState {
  readonly starts: StartRecord[] = [];
  readonly documents = new Map<number, DocumentKeys>();
  readonly finished = new Set<string>();
  readonly unfinished = new Map<string, TrialRecords>();
  readonly audited = new Set<number>();

  constructor(readonly header: RunRecord) {}

  get planned(): { docs: number; epochs: number } {
    return this.starts.at(-1) ?? { docs: 0, epochs: 1 };
  }

  /** Undefined in a log of release 0.1.0. */
  get grader(): GraderProbes | undefined {
    return this.starts.findLast(({ grader }) => grader)?.grader;
  }

  /** Returns the records of the trial that this one belongs to, if it belongs to one. */
  add(record: LogRecord): TrialRecords | undefined {
    if (record.type === "run") throw new MisplacedRecord("a second run starts here, but a log holds one");
    if (record.type === "start") {
      if (record.docs > LIMITS.docs || record.epochs > LIMITS.epochs)
        throw new MisplacedRecord("it plans more than a run can hold");
      this.starts.push(record);
    } else if (record.type === "document") this.documents.set(record.id, keysOf(record));
    else if (record.type === "audited") {
      this.audited.add(record.document);
      this.unfinished.delete(trialKey(record.document, 1));
    } else return this.addToTrial(record);
    return undefined;
  }

  private addToTrial(record: CallRecord | StepRecord | InfraRecord | VerdictRecord): TrialRecords {
    const { document, epoch, step } = record;
    const key = trialKey(document, epoch);
    if (document > this.planned.docs || epoch > this.planned.epochs) {
      throw new MisplacedRecord(`no start record before it plans document ${document}, epoch ${epoch}`);
    }
    if (!this.documents.has(document)) {
      throw new MisplacedRecord(`the record of document ${document} is missing before it`);
    }
    const records = this.unfinished.get(key) ?? { document, epoch, steps: [], calls: [], losses: 0 };
    const due = this.finished.has(key) ? undefined : this.header.steps[records.steps.length];
    if (!this.header.identity.audit && step !== due) {
      throw new MisplacedRecord(
        `document ${document} is ${due ? `at step ${due}` : "complete"} here, so a line is missing or repeated`,
      );
    }
    this.unfinished.set(key, records);
    records.infra = record.type === "infra" ? record : undefined;

    const has = (role: CallRecord["role"], n: number, caller = step): boolean =>
      callsOf(records, caller, role, n).length > 0;
    if (record.type === "infra") records.losses++;
    else if (record.type === "call") {
      if (has(record.role, record.n)) throw new MisplacedRecord("it repeats an earlier call");
      records.calls.push(record);
    } else if (record.type === "verdict") {
      if (!has("verifier", record.n)) throw new MisplacedRecord("its call is missing before it");
    } else {
      const hasCalls = record.attempts.every(
        (attempt) =>
          (!attempt.verdict || has("verifier", attempt.verdict.n, record.fusedInto)) &&
          callsIn(attempt).every((n) => has("worker", n, record.fusedInto)),
      );
      if (!hasCalls) throw new MisplacedRecord("a call that it grades is missing before it");
      if (records.steps.push(record) === this.header.steps.length) {
        this.unfinished.delete(key);
        this.finished.add(key);
      }
    }
    return records;
  }
}
