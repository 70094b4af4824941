import { SetupError } from "../../base/errors.js";
import { count } from "../../base/lists.js";
import { isFailure } from "../../grade/outcome.js";
import { callsOf, LogState, partsOf, type TrialRecords, trialKey } from "../../log/log-state.js";
import { readRecords } from "../../log/read-records.js";
import type { BlameRecord, CallRecord, LogRecord, RunRecord, VerdictRecord } from "../../log/records.js";
import { NearCopies } from "../summary/near-copies.js";
import { type FailedEnding, type Failure, failedEnding, failureAt } from "./failure.js";
import { noSigns, noteSigns, noteTry } from "./reply-signs.js";
import { breaksConstraint, gradeTrial, type Trial } from "./trial.js";
import { addUsage, type Usage, usageOf } from "./usage.js";

const KEPT_ENDINGS = 200;

/** A log's state, and beside it what statistics are made from. It is folded as the log is read or written. */
export class RunLog extends LogState {
  readonly trials = new Map<string, Trial>();
  /** The first failure of each step and outcome. */
  readonly failures = new Map<string, Failure>();
  /** How each failed try of an agent, or of a chain with unlabelled steps, ended. Only the first few are kept. */
  readonly failedEndings: FailedEnding[] = [];
  /** For an agent: each failed try's replays, what their calls cost, and how each call under `other` starts. */
  readonly blames = new Map<string, BlameRecord>();
  replayUsage = addUsage([]);
  readonly openings: string[] = [];
  readonly verdicts: (VerdictRecord & { usage: Usage; unconstrained: boolean })[] = [];
  /** Transport retries of calls that were lost all the same. */
  lostRetries = 0;
  readonly signs = noSigns();
  /** A generator's documents are independent draws, however alike they come out, so only listed ones are grouped. */
  readonly nearCopies = new NearCopies();
  /** Each step's system prompt, from the earliest document that has one. */
  readonly instructions = new Map<string, { document: number; text: string }>();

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
    if (record.type === "document" && this.header.identity.documents !== null) this.nearCopies.add(record);
    if (record.type === "infra") this.lostRetries += record.transportRetries;
    if (record.type === "call" && record.replay) this.replayUsage = addUsage([this.replayUsage, usageOf([record])]);
    else if (record.type === "call") noteSigns(this.signs, record, this.header);
    if (record.type === "call") this.noteInstructions(record);
    if (record.type === "blame") this.addBlame(record);
    if (record.type === "try" || record.type === "blame") noteTry(this.signs, record);
    if (record.type === "try") this.openings.push(...record.calls.flatMap(({ opening }) => opening ?? []));
    if (record.type === "verdict" && records) {
      const calls = callsOf(records, record.step, "verifier", record.n);
      this.verdicts.push({
        ...record,
        usage: usageOf(calls),
        unconstrained: calls.some((call) => breaksConstraint(call)),
      });
      records.calls = records.calls.filter((call) => !calls.includes(call));
    }
    if (records?.isComplete) this.addTrial(records);
    return records;
  }

  /** An agent's failed tries that have not been replayed. */
  get unblamed(): number {
    return count(this.trials, ([key, { blame }]) => blame === "unreplayed" && !this.blames.has(key));
  }

  private noteInstructions({ step, document, role, replay, messages: [first] }: CallRecord): void {
    const isEarlier = document < (this.instructions.get(step)?.document ?? Infinity);
    if (isEarlier && role === "worker" && !replay && first?.role === "system")
      this.instructions.set(step, { document, text: first.content });
  }

  private addTrial(records: TrialRecords): void {
    const trial = gradeTrial(records, this.header.steps, this.tolerance);
    this.trials.set(trialKey(trial.document, trial.epoch), trial);
    for (const [index, { outcome }] of trial.steps.entries()) {
      const first = this.failures.get(`${index}/${outcome}`);
      const isFirst = !first || (trial.document - first.document || trial.epoch - first.epoch) < 0;
      if (!isFailure(outcome) || !isFirst) continue;
      const failures = records.tried
        ? partsOf(records).map((part) => failureAt(part.records, 0, this.tolerance))
        : [failureAt(records, index, this.tolerance)];
      const own = failures.find((one) => one.step === this.header.steps[index] && one.outcome === outcome);
      if (own) this.failures.set(`${index}/${outcome}`, own);
    }
    if (typeof trial.blame === "string") {
      this.failedEndings.push(failedEnding(records));
      this.failedEndings.sort((a, b) => a.document - b.document || a.epoch - b.epoch).splice(KEPT_ENDINGS);
    }
    this.onTrial?.(records, trial, this);
  }

  private addBlame(record: BlameRecord): void {
    const key = trialKey(record.document, record.epoch);
    const trial = this.trials.get(key);
    this.blames.set(key, record);
    if (!trial || trial.blame === null || record.blamed === null) return;
    const index = this.header.steps.indexOf(record.blamed);
    trial.blame = index < 0 ? "unlabelled" : index;
  }
}

interface ReadOptions {
  /** Amounts within this many cents count as right. */
  tolerance?: number;
  onTrial?(records: TrialRecords, trial: Trial, log: RunLog): void;
  onRecord?(record: LogRecord): void;
}

/** Folds records into a log, which is there once its first record is. */
export function logBuilder({ tolerance = 0, onTrial, onRecord }: ReadOptions = {}) {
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
  const folder = logBuilder(options);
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
