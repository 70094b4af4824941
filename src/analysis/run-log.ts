import { SetupError } from "../base/errors.js";
import { fingerprint } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { MisplacedRecord, readRecords } from "../log/read-records.js";
import type {
  CallRecord,
  DocumentRecord,
  GraderProbes,
  InfraRecord,
  LogRecord,
  RunRecord,
  StartRecord,
  StepRecord,
  VerdictRecord,
} from "../log/records.js";
import { type Failure, failureAt } from "./failure.js";
import { noSigns, noteSigns } from "./reply-signs.js";
import { breaksConstraint, callsOf, gradeTrial, type Trial, type TrialRecords } from "./trial.js";
import { type Usage, usageOf } from "./usage.js";

interface DocumentKeys {
  pairKey: string;
  textHash: string;
  /** The absolute truth of the last step. */
  expected: unknown;
}

export const trialKey = (document: number, epoch: number): string => `${document}/${epoch}`;
export const isDoneByCode = ({ mitigations }: RunRecord, step: string): boolean =>
  mitigations.code?.includes(step) ?? false;
export const textHash = (text: string): string => fingerprint(text.trim(), 12);
export const keysOf = ({ pairKey, text, expected }: DocumentRecord): DocumentKeys => ({
  pairKey,
  textHash: textHash(text),
  expected,
});

/**
 * A log, folded as it is read or written. A trial keeps its records only until it is complete, so memory
 * grows slowly with the number of documents.
 */
export class RunLog {
  readonly starts: StartRecord[] = [];
  readonly documents = new Map<number, DocumentKeys>();
  readonly trials = new Map<string, Trial>();
  readonly unfinished = new Map<string, TrialRecords>();
  /** The first failure of each step and outcome. */
  readonly failures = new Map<string, Failure>();
  readonly verdicts: (VerdictRecord & { usage: Usage; unconstrained: boolean })[] = [];
  readonly audited = new Set<number>();
  /** Transport retries of calls that were lost all the same. */
  lostRetries = 0;
  readonly signs = noSigns();

  constructor(
    readonly header: RunRecord,
    /** In cents. */
    readonly tolerance = 0,
    /** Sees each trial's records as it completes, before they are let go. */
    private readonly onTrial?: ReadOptions["onTrial"],
  ) {}

  get planned(): { docs: number; epochs: number } {
    return this.starts.at(-1) ?? { docs: 0, epochs: 1 };
  }

  /** Undefined in a log of release 0.1.0. */
  get grader(): GraderProbes | undefined {
    return this.starts.findLast(({ grader }) => grader)?.grader;
  }

  add(record: LogRecord): void {
    if (record.type === "run") throw new MisplacedRecord("a second run starts here, but a log holds one");
    if (record.type === "start") this.addStart(record);
    else if (record.type === "document") {
      this.documents.set(record.id, keysOf(record));
    } else if (record.type === "audited") this.addAudited(record.document);
    else this.addToTrial(record);
  }

  private addStart(record: StartRecord): void {
    if (record.docs > LIMITS.docs || record.epochs > LIMITS.epochs) {
      throw new MisplacedRecord("it plans more than a run can hold");
    }
    this.starts.push(record);
  }

  private addAudited(document: number): void {
    this.audited.add(document);
    this.unfinished.delete(trialKey(document, 1));
  }

  private addToTrial(record: CallRecord | StepRecord | InfraRecord | VerdictRecord): void {
    const { document, epoch, step } = record;
    const key = trialKey(document, epoch);
    if (document > this.planned.docs || epoch > this.planned.epochs) {
      throw new MisplacedRecord(`no start record before it plans document ${document}, epoch ${epoch}`);
    }
    if (!this.documents.has(document)) {
      throw new MisplacedRecord(`the record of document ${document} is missing before it`);
    }
    const records = this.unfinished.get(key) ?? { document, epoch, steps: [], calls: [], losses: 0 };
    const due = this.trials.has(key) ? undefined : this.header.steps[records.steps.length];
    if (!this.header.identity.audit && step !== due) {
      throw new MisplacedRecord(
        `document ${document} is ${due ? `at step ${due}` : "complete"} here, so a line is missing or repeated`,
      );
    }
    this.unfinished.set(key, records);
    records.infra = undefined;

    if (record.type === "infra") {
      records.infra = record;
      records.losses++;
      this.lostRetries += record.transportRetries;
    } else if (record.type === "call") {
      if (callsOf(records, step, record.role, record.n).length > 0) {
        throw new MisplacedRecord("it repeats an earlier call");
      }
      records.calls.push(record);
      noteSigns(this.signs, record, this.header.identity);
    } else if (record.type === "verdict") {
      const calls = callsOf(records, step, "verifier", record.n);
      if (calls.length === 0) throw new MisplacedRecord("its call is missing before it");
      this.verdicts.push({
        ...record,
        usage: usageOf(calls),
        unconstrained: calls.some((call) => breaksConstraint(call)),
      });
      records.calls = records.calls.filter((call) => !calls.includes(call));
    } else {
      this.addStep(record, records);
    }
  }

  private addStep(record: StepRecord, records: TrialRecords): void {
    const lacks = (role: CallRecord["role"], n?: number): boolean =>
      n !== undefined && callsOf(records, record.fusedInto ?? record.step, role, n).length === 0;
    if (
      record.attempts.some(
        (a) => lacks("verifier", a.verdict?.n) || (a.votes ?? [a]).some(({ n }) => lacks("worker", n)),
      )
    ) {
      throw new MisplacedRecord("a call that it grades is missing before it");
    }
    records.steps.push(record);
    if (records.steps.length < this.header.steps.length) return;

    const trial = gradeTrial(records, this.tolerance);
    const key = trialKey(trial.document, trial.epoch);
    this.unfinished.delete(key);
    this.trials.set(key, trial);
    for (const [index, { outcome }] of trial.steps.entries()) {
      const first = this.failures.get(`${index}/${outcome}`);
      const isFirst = !first || (trial.document - first.document || trial.epoch - first.epoch) < 0;
      if (outcome !== "success" && isFirst) {
        this.failures.set(`${index}/${outcome}`, failureAt(records, index, this.tolerance));
      }
    }
    this.onTrial?.(records, trial, this);
  }
}

interface ReadOptions {
  /** Re-grades: amounts within this many cents count as right. */
  tolerance?: number;
  onTrial?(records: TrialRecords, trial: Trial, log: RunLog): void;
  onRecord?(record: LogRecord): void;
}

/** Reads a file that may not have its first record yet. */
export function foldLog(path: string, { tolerance = 0, onTrial, onRecord }: ReadOptions = {}) {
  if (!Number.isInteger(tolerance) || tolerance < 0) {
    throw new SetupError("--tolerance must be a whole number of cents, 0 or more.");
  }
  let log: RunLog | undefined;
  const end = readRecords(path, (record) => {
    if (log) log.add(record);
    else if (record.type === "run") log = new RunLog(record, tolerance, onTrial);
    onRecord?.(record);
  });
  return { log, end };
}

export function loadLog(path: string, options?: ReadOptions): RunLog {
  const { log } = foldLog(path, options);
  if (!log) {
    throw new SetupError(`${path} holds no run: it is empty, or ends in its first line. Run the experiment again.`);
  }
  return log;
}

/** As `loadLog`, for the commands that an audit's log is of no use to. */
export function loadRun(path: string, options?: ReadOptions): RunLog {
  const log = loadLog(path, options);
  if (log.header.identity.audit) {
    throw new SetupError(`${path} is an audit, not a run of the chain. Read it with: chaingrade report`);
  }
  return log;
}
