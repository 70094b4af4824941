import { fingerprint, isRecord, tryParseJson } from "../../base/json.js";
import { count, groupBy, present, sum } from "../../base/lists.js";
import { type Blame, blameOf, type Result, resultOf, type StepStatus } from "../../grade/end-to-end.js";
import {
  beyondTolerance,
  isFailure,
  type Outcome,
  reasonsOf,
  type StepOutcome,
  withTolerance,
} from "../../grade/outcome.js";
import { callsIn, callsOf, partsOf, type TrialRecords } from "../../log/log-state.js";
import type {
  CallRecord,
  LoggedAttempt,
  LoggedDifference,
  LoggedEnding,
  LoggedSample,
  StepRecord,
} from "../../log/records.js";
import { type Usage, usageOf } from "./usage.js";

export interface AttemptResult {
  outcome: StepOutcome;
  /** Of the worker's calls. A step that was fused into the one before has none of its own. */
  usage: Usage;
  dugOut: boolean;
  refused: boolean;
  next?: LoggedAttempt["next"];
  verdict?: { word: "pass" | "fail" | "unreadable"; usage: Usage };
  votes?: { outcome: StepOutcome; agreesWith?: number; usage: Usage }[];
  /** The model called a tool, or failed to. */
  atTools?: true;
  /** The tool calls that the gate denied. */
  denied?: NonNullable<LoggedSample["gate"]>;
}

/** One kind of mistake: a reason, and the class of failure that it belongs to. */
export interface Mistake {
  outcome: Outcome;
  reason: string;
}

export const mistakeKey = ({ outcome, reason }: { outcome: string; reason?: string }): string => `${outcome}/${reason}`;

export interface StepResult extends StepStatus {
  outcome: StepOutcome;
  /** Whether it counts as right in a rate. Null if it is in none, for want of a label or an answer. */
  right: boolean | null;
  /** Each kind of mistake that it made, once. At a step of an agent, those of all its calls. */
  mistakes: Mistake[];
  /** The measurable differences of a wrong value. */
  errors?: Pick<LoggedDifference, "size" | "unit">[];
  byCode: boolean;
  /** Answered in the calls of the step before. */
  fused: boolean;
  attempts: AttemptResult[];
  /** Replies that a server which honoured the request's format could not have sent. */
  unconstrained: number;
  /** Part of the answer passed for want of a truth. */
  ungraded: boolean;
  isBeyondCandidates?: true;
  /** A hash of the step's data and of the reply that was kept. */
  exchange: string;
  /** At a step of an agent: each of its calls. The step's outcome is that of the worst. */
  parts?: StepResult[];
}

/** One epoch of one document, graded, and without its texts: many thousands must fit in memory. */
export interface Trial {
  document: number;
  epoch: number;
  steps: StepResult[];
  result: Result;
  blame: Blame;
  /** For an agent: a hash of its result, and why it gave none. */
  ending?: { answer: string; stop?: LoggedEnding["stop"] };
}

const SKIPPED: StepResult = {
  ...{ outcome: "skipped", right: null, stopped: false, canPass: false, byCode: false, fused: false },
  ...{ mistakes: [], attempts: [], unconstrained: 0, ungraded: false, exchange: "" },
};

/** `names` are the run's steps. A try that is not complete has a result only for those that it has reached. */
export function gradeTrial(records: TrialRecords, names: readonly string[], tolerance: number): Trial {
  const { document, epoch, tried } = records;
  if (tried) {
    const parts = groupBy(partsOf(records), ({ step }) => step.step);
    const steps = names.map((name) =>
      worstOf(parts.get(name)?.map((part) => stepResultOf(part.step, part.records, tolerance)) ?? []),
    );
    const result = resultOfEnding(tried, tolerance);
    const ending = { answer: fingerprint(tried.answer, 12), stop: tried.stop };
    return { document, epoch, steps, result, blame: result === "passed" ? null : "unreplayed", ending };
  }
  const reached = records.steps.map((step) => stepResultOf(step, records, tolerance));
  const steps = records.isComplete ? names.map((_name, index) => reached[index] ?? SKIPPED) : reached;
  return { document, epoch, steps, result: resultOf(steps), blame: blameOf(steps) };
}

export function resultOfEnding({ stop, differences }: LoggedEnding, tolerance = 0): Result {
  return stop ? "visible" : beyondTolerance(differences, tolerance).length > 0 ? "silent" : "passed";
}

const WORST_FIRST: readonly StepOutcome[] = ["format_error", "tool_error", "wrong_value", "success", "unlabelled"];

function worstOf(parts: StepResult[]): StepResult {
  // Of equals the first by content, since parallel calls come in any order.
  const worstFirst = parts.toSorted(
    (a, b) => WORST_FIRST.indexOf(a.outcome) - WORST_FIRST.indexOf(b.outcome) || (a.exchange < b.exchange ? -1 : 1),
  );
  const [worst] = worstFirst;
  if (!worst) return SKIPPED;
  const rated = parts.filter(({ right }) => right !== null);
  const mistakes = worstFirst.flatMap((part) => part.mistakes);
  return {
    ...worst,
    mistakes: [...new Map(mistakes.map((mistake) => [mistakeKey(mistake), mistake])).values()],
    right: rated.length > 0 ? rated.every(({ right }) => right) : null,
    unconstrained: sum(parts, ({ unconstrained }) => unconstrained),
    exchange: fingerprint(parts.map(({ exchange }) => exchange).sort(), 12),
    parts,
  };
}

/** The answers that a step gave on one document: one, none if it was skipped, or in an agent one for each call. */
export const answersAt = (result: StepResult): StepResult[] =>
  result.parts ?? (result.outcome === "skipped" ? [] : [result]);

function stepResultOf(record: StepRecord, records: TrialRecords, tolerance: number): StepResult {
  const workerCalls = (sample: LoggedSample): CallRecord[] =>
    callsIn(sample).flatMap((n) => callsOf(records, record.step, "worker", n));
  const attempts = record.attempts.map((attempt) => {
    const { votes, verdict, next } = attempt;
    const samples = votes ?? [attempt];
    const result: AttemptResult = {
      outcome: withTolerance(attempt, tolerance).outcome,
      usage: usageOf(workerCalls(attempt)),
      dugOut: attempt.dugOut === true,
      refused: attempt.refusal !== undefined,
    };
    if (next) result.next = next;
    if (verdict) {
      result.verdict = { word: verdict.verdict, usage: usageOf(callsOf(records, record.step, "verifier", verdict.n)) };
    }
    if (votes) {
      result.votes = votes.map((v) => ({
        outcome: withTolerance(v, tolerance).outcome,
        agreesWith: v.agreesWith,
        usage: usageOf(workerCalls(v)),
      }));
    }
    const denied = samples.flatMap(({ gate = [] }) => gate.filter(({ decision }) => decision !== "allowed"));
    if (denied.length > 0) result.denied = denied;
    if (attempt.gate || attempt.outcome === "tool_error") result.atTools = true;
    return result;
  });
  const grade = withTolerance(present(record.attempts.at(-1), "attempt"), tolerance);
  const { outcome, differences } = grade;
  const samples = record.attempts.flatMap((attempt) => attempt.votes ?? [attempt]);
  const { step, fusedInto = step } = record;
  const { n, answer } = present(record.attempts.at(-1), "attempt");
  const [first, kept] = [1, n].map((call) => callsOf(records, fusedInto, "worker", call)[0]);
  const said = kept ? [kept.reply.text, kept.reply.toolCalls, kept.reply.stop] : answer;
  return {
    ungraded: record.ungraded !== undefined,
    isBeyondCandidates: record.beyondCandidates && true,
    exchange: fingerprint([step, first?.key, first?.messages.at(-1)?.content, said], 12),
    outcome,
    right: record.unlabelled ? null : outcome === "success",
    isUnlabelled: record.unlabelled,
    mistakes: isFailure(outcome) ? reasonsOf(grade).map((reason) => ({ outcome, reason })) : [],
    errors: differences?.filter(({ size }) => size !== null).map(({ size, unit }) => ({ size, unit })),
    stopped: record.stopped,
    canPass: record.outlook && beyondTolerance(record.outlook, tolerance).length === 0,
    byCode: record.by === "code",
    fused: record.fusedInto !== undefined,
    attempts,
    unconstrained:
      count(samples, (sample) => workerCalls(sample).some((call) => breaksConstraint(call, formatFaults(sample)))) +
      count(records.calls, (call) => call.step === record.step && call.role === "verifier" && breaksConstraint(call)),
  };
}

const formatFaults = (sample: LoggedSample): string[] => (sample.outcome === "wrong_value" ? [] : reasonsOf(sample));

/** The faults that any grammar for the schema rules out. */
const GRAMMAR_FAULTS = ["missing_field", "wrong_type", "unknown_value", "not_a_candidate"];

export function breaksConstraint({ constraint, reply, key }: CallRecord, reasons: readonly string[] = []): boolean {
  if (!constraint || reply.stop !== "stop") return false;
  return (
    !(key ? tryParseJson(reply.text) !== undefined : isRecord(tryParseJson(reply.text))) ||
    (constraint === "schema" && reasons.some((reason) => GRAMMAR_FAULTS.includes(reason)))
  );
}
