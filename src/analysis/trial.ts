import { fingerprint, isRecord, tryParseJson } from "../base/json.js";
import { count, present } from "../base/lists.js";
import { blameOf, type Result, resultOf, type Standing } from "../grading/end-to-end.js";
import { beyondTolerance, type Outcome, withTolerance } from "../grading/outcome.js";
import { callsIn, callsOf, type TrialRecords } from "../log/log-state.js";
import type { CallRecord, LoggedAttempt, LoggedDifference, LoggedSample, StepRecord } from "../log/records.js";
import { type Usage, usageOf } from "./usage.js";

export interface AttemptResult {
  outcome: Outcome;
  /** Of the worker's calls. A step that was fused into the one before has none of its own. */
  usage: Usage;
  dugOut: boolean;
  refused: boolean;
  next?: LoggedAttempt["next"];
  verdict?: { word: "pass" | "fail" | "unreadable"; usage: Usage };
  votes?: { outcome: Outcome; agreesWith?: number; usage: Usage }[];
  /** The model called a tool, or failed to. */
  atTools?: true;
  /** The tool calls that the gate denied. */
  denied?: NonNullable<LoggedSample["gate"]>;
}

export interface StepResult extends Standing {
  outcome: Outcome;
  reason?: string;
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
  /** A hash of the step's data and of the reply that was kept. */
  exchange: string;
}

/** One epoch of one document, graded, and without its texts: many thousands must fit in memory. */
export interface Trial {
  document: number;
  epoch: number;
  steps: StepResult[];
  result: Result;
  blame: number | null;
}

export function gradeTrial(records: TrialRecords, tolerance: number): Trial {
  const steps = records.steps.map((step) => stepResultOf(step, records, tolerance));
  return { document: records.document, epoch: records.epoch, steps, result: resultOf(steps), blame: blameOf(steps) };
}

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
  const { outcome, reason, differences } = withTolerance(present(record.attempts.at(-1), "attempt"), tolerance);
  const samples = record.attempts.flatMap((attempt) => attempt.votes ?? [attempt]);
  const { step, fusedInto = step } = record;
  const { n, answer } = present(record.attempts.at(-1), "attempt");
  const [first, kept] = [1, n].map((call) => callsOf(records, fusedInto, "worker", call)[0]);
  const said = kept ? [kept.reply.text, kept.reply.toolCalls, kept.reply.stop] : answer;
  return {
    ungraded: record.ungraded !== undefined,
    exchange: fingerprint([step, first?.messages.at(-1)?.content, said], 12),
    outcome,
    reason,
    errors: differences?.filter(({ size }) => size !== null).map(({ size, unit }) => ({ size, unit })),
    stopped: record.stopped,
    canPass: beyondTolerance(record.outlook, tolerance).length === 0,
    byCode: record.by === "code",
    fused: record.fusedInto !== undefined,
    attempts,
    unconstrained:
      count(samples, (sample) => workerCalls(sample).some((call) => breaksConstraint(call, sample.reason))) +
      count(records.calls, (call) => call.step === record.step && call.role === "verifier" && breaksConstraint(call)),
  };
}

/** The faults that any grammar for the schema rules out. */
const GRAMMAR_FAULTS = ["missing_field", "wrong_type", "unknown_value"];

export function breaksConstraint({ constraint, reply }: CallRecord, reason = ""): boolean {
  if (!constraint || reply.stop !== "stop") return false;
  return !isRecord(tryParseJson(reply.text)) || (constraint === "schema" && GRAMMAR_FAULTS.includes(reason));
}
