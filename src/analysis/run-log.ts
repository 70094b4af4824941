import { SetupError } from "../base/errors.js";
import { callsOf, LogState, type TrialRecords, trialKey } from "../log/log-state.js";
import { readRecords } from "../log/read-records.js";
import type { LogRecord, RunRecord, VerdictRecord } from "../log/records.js";
import { type Failure, failureAt } from "./failure.js";
import { noSigns, noteSigns } from "./reply-signs.js";
import { breaksConstraint, gradeTrial, type Trial } from "./trial.js";
import { type Usage, usageOf } from "./usage.js";

/** A log's state, and beside it what statistics are made from. It is folded as the log is read or written. */
export class RunLog extends LogState {
  readonly trials = new Map<string, Trial>();
  /** The first failure of each step and outcome. */
  readonly failures = new Map<string, Failure>();
  readonly verdicts: (VerdictRecord & { usage: Usage; unconstrained: boolean })[] = [];
  /** Transport retries of calls that were lost all the same. */
  lostRetries = 0;
  readonly signs = noSigns();

  constructor(
    header: RunRecord,
    /** In cents. */
    readonly tolerance = 0,
    /** Sees each trial's records as it completes, before they are let go. */
    private readonly onTrial?: ReadOptions["onTrial"],
  ) {
    super(header);
  }

  override add(record: LogRecord): TrialRecords | undefined {
    const records = super.add(record);
    if (record.type === "infra") this.lostRetries += record.transportRetries;
    if (record.type === "call") noteSigns(this.signs, record, this.header);
    if (record.type === "verdict" && records) {
      const calls = callsOf(records, record.step, "verifier", record.n);
      this.verdicts.push({
        ...record,
        usage: usageOf(calls),
        unconstrained: calls.some((call) => breaksConstraint(call)),
      });
      records.calls = records.calls.filter((call) => !calls.includes(call));
    }
    if (record.type === "step" && records?.steps.length === this.header.steps.length) this.addTrial(records);
    return records;
  }

  private addTrial(records: TrialRecords): void {
    const trial = gradeTrial(records, this.tolerance);
    this.trials.set(trialKey(trial.document, trial.epoch), trial);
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
  /** Amounts within this many cents count as right. */
  tolerance?: number;
  onTrial?(records: TrialRecords, trial: Trial, log: RunLog): void;
  onRecord?(record: LogRecord): void;
}

/** Folds records into a log, which is there once its first record is. */
export function logFolder({ tolerance = 0, onTrial, onRecord }: ReadOptions = {}) {
  if (!Number.isInteger(tolerance) || tolerance < 0) {
    throw new SetupError("--tolerance must be a whole number of cents, 0 or more.");
  }
  const folder = {
    log: undefined as RunLog | undefined,
    take(record: LogRecord): void {
      if (folder.log) folder.log.add(record);
      else if (record.type === "run") folder.log = new RunLog(record, tolerance, onTrial);
      onRecord?.(record);
    },
  };
  return folder;
}

export function loadLog(path: string, options?: ReadOptions): RunLog {
  const folder = logFolder(options);
  for (const reading = readRecords(path, folder.take); !reading.next().done; );
  if (folder.log) return folder.log;
  throw new SetupError(`${path} holds no run: it is empty, or ends in its first line. Run the experiment again.`);
}

/** As `loadLog`, for the commands that an audit's log is of no use to. */
export function loadRun(path: string, options?: ReadOptions): RunLog {
  const log = loadLog(path, options);
  if (log.header.identity.audit) {
    throw new SetupError(`${path} is an audit, not a run of the chain. Read it with: chaingrade report`);
  }
  return log;
}
