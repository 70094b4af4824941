import { SetupError } from "../../base/errors.js";
import { count } from "../../base/lists.js";
import { isFailure, OUTCOMES } from "../../grade/outcome.js";
import { callsOf, LogState, type TrialRecords, trialKey } from "../../log/log-state.js";
import { readRecords } from "../../log/read-records.js";
import type { BlameRecord, CallRecord, LogRecord, RunRecord, VerdictRecord } from "../../log/records.js";
import { NearCopies } from "../summary/near-copies.js";
import { type FailedEnding, type Failure, failedEnding, failureOf } from "./failure.js";
import { answersIn } from "./graded-answers.js";
import { noteEnding, noteSigns, ReplySigns } from "./reply-signs.js";
import { breaksConstraint, gradeTrial, inPlannedOrder, SKIPPED, type Trial } from "./trial.js";
import { addUsage, type Usage, usageOf } from "./usage.js";

const KEPT_ENDINGS = 200;

/** A log's state, and all that its statistics are made from. Records are added one by one, as the log is read or written. */
export class RunLog extends LogState {
  readonly trials = new Map<string, Trial>();
  /** The earliest failure of each step and outcome, under the key `<step's index>/<outcome>`. */
  readonly failures = new Map<string, Failure>();
  /** How the earliest trials ended that failed with no step to blame. */
  readonly failedEndings: FailedEnding[] = [];
  /** The replays that looked for the blame of each failed trial. */
  readonly blames = new Map<string, BlameRecord>();
  replayUsage = addUsage([]);
  /** How each call starts that matched no step. */
  readonly openings: string[] = [];
  readonly verdicts: (VerdictRecord & { usage: Usage; unconstrained: boolean })[] = [];
  /** Transport retries of calls that were lost all the same. */
  lostRetries = 0;
  readonly signs = new ReplySigns();
  /** A generator's documents are independent draws, however alike they come out, so only listed ones are grouped. */
  readonly nearCopies = new NearCopies();
  /** Each step's system prompt, from the earliest document that has one. */
  readonly instructions = new Map<string, { document: number; text: string }>();

  constructor(
    header: RunRecord,
    /** In cents. */
    readonly tolerance = 0,
    /** Sees each trial's records as it completes, before they are dropped to save memory. */
    private readonly onTrial?: ReadOptions["onTrial"],
    private readonly comparable = true,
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
    if (record.type === "found") this.makeRoomForStep();
    if (record.type === "blame") this.addBlame(record);
    if (record.type === "try" || record.type === "blame") noteEnding(this.signs, record);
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

  /** How many failed trials still await the replays that find their blame. */
  get unblamed(): number {
    return count(this.trials, ([key, { blame }]) => blame === "unreplayed" && !this.blames.has(key));
  }

  private noteInstructions({ step, document, role, replay, messages: [first] }: CallRecord): void {
    const isEarlier = document < (this.instructions.get(step)?.document ?? Infinity);
    if (isEarlier && role === "worker" && !replay && first?.role === "system")
      this.instructions.set(step, { document, text: first.content });
  }

  /** The trials so far have skipped a step that has just been found. It goes before the last step, whose index changes. */
  private makeRoomForStep(): void {
    const index = this.header.steps.length - 2;
    for (const trial of this.trials.values()) {
      trial.steps.splice(index, 0, SKIPPED);
      if (trial.blame === index) trial.blame++;
    }
    for (const outcome of OUTCOMES) {
      const failure = this.failures.get(`${index}/${outcome}`);
      if (failure) this.failures.set(`${index + 1}/${outcome}`, failure).delete(`${index}/${outcome}`);
    }
  }

  private addTrial(records: TrialRecords): void {
    const trial = gradeTrial(records, this.header.steps, this.tolerance, this.comparable);
    this.trials.set(trialKey(trial.document, trial.epoch), trial);
    for (const [index, { outcome }] of trial.steps.entries()) {
      if (!isFailure(outcome)) continue;
      const first = this.failures.get(`${index}/${outcome}`);
      if (first && inPlannedOrder(first, trial) <= 0) continue;
      const failure = answersIn(records)
        .filter(({ step }) => step.step === this.header.steps[index])
        .map((answer) => failureOf(answer, this.tolerance))
        .find((one) => one.outcome === outcome);
      if (failure) this.failures.set(`${index}/${outcome}`, failure);
    }
    if (typeof trial.blame === "string") {
      this.failedEndings.push(failedEnding(records));
      this.failedEndings.sort(inPlannedOrder).splice(KEPT_ENDINGS);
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
  /** False skips the hashes that only a comparison with another log needs, which take a tenth of the reading time. */
  comparable?: boolean;
  onTrial?(records: TrialRecords, trial: Trial, log: RunLog): void;
  onRecord?(record: LogRecord): void;
}

export function loadLog(path: string, { tolerance = 0, comparable, onTrial, onRecord }: ReadOptions = {}): RunLog {
  if (!Number.isInteger(tolerance) || tolerance < 0) {
    throw new SetupError("--tolerance must be a whole number of cents, 0 or more.");
  }
  let log: RunLog | undefined;
  const reading = readRecords(path, (record) => {
    if (log) log.add(record);
    else if (record.type === "run") log = new RunLog(record, tolerance, onTrial, comparable);
    onRecord?.(record);
  });
  while (!reading.next().done);
  if (log) return log;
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
