import { fingerprint, isRecord, tryParseJson } from "../../base/json.js";
import { count, groupBy, sum } from "../../base/lists.js";
import type { Signals } from "../../base/signals.js";
import { combined } from "../../base/signals.js";
import { type Blame, blameOf, type Result, resultOf, type StepStatus } from "../../grade/end-to-end.js";
import {
  beyondTolerance,
  isFailure,
  type Outcome,
  reasonsOf,
  type StepOutcome,
  withTolerance,
} from "../../grade/outcome.js";
import { callsIn, callsOf, type TrialRecords } from "../../log/log-state.js";
import type {
  CallRecord,
  LoggedAttempt,
  LoggedDifference,
  LoggedEnding,
  LoggedSample,
  StepRecord,
} from "../../log/records.js";
import type { GradedAnswer } from "./graded-answers.js";
import { answersIn, lastAttempt } from "./graded-answers.js";
import { addUsage, type Usage, usageOf } from "./usage.js";

export interface AttemptResult {
  outcome: StepOutcome;
  /** Of the worker's calls. A step that was fused into the one before has none of its own. */
  usage: Usage;
  /** The answer stood in prose or in a code fence, and had to be extracted. */
  dugOut: boolean;
  repaired?: LoggedSample["repaired"];
  /** The guard refused the answer. */
  refused: boolean;
  next?: LoggedAttempt["next"];
  verdict?: { word: "pass" | "fail" | "unreadable"; usage: Usage };
  votes?: { outcome: StepOutcome; agreesWith?: number; usage: Usage }[];
  /** The model called a tool, or failed to. */
  atTools: boolean;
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
  /** AnsweredText in the calls of the step before. */
  fused: boolean;
  attempts: AttemptResult[];
  /** Replies that a server which honoured the request's format could not have sent. */
  unconstrained: number;
  /** Part of the answer passed for want of a truth. */
  ungraded: boolean;
  /** Under `ground`: a right value was not among the candidates. */
  isBeyondCandidates?: true;
  /** Of all its attempts and their verdicts. */
  usage: Usage;
  /** A hash of the step's input and of the reply that was kept. Equal hashes must get equal grades. */
  exchange?: string;
  /** For an error in an agent's call: whether the agent got over it. */
  recovered?: boolean;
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
  signals?: Signals;
  /** For an agent: a hash of its result, why it gave none, and the step of its last call. */
  ending?: { answer: string; stop?: LoggedEnding["stop"]; lastStep?: string };
}

export const hasPassed = ({ result }: Trial): boolean => result === "passed";

export function inPlannedOrder(a: Pick<Trial, "document" | "epoch">, b: typeof a): number {
  return a.document - b.document || a.epoch - b.epoch;
}

export const SKIPPED: StepResult = {
  outcome: "skipped",
  right: null,
  stopped: false,
  canPass: false,
  byCode: false,
  fused: false,
  mistakes: [],
  attempts: [],
  unconstrained: 0,
  ungraded: false,
  usage: addUsage([]),
  exchange: "",
};

/** `names` are the run's steps. A try that is not complete has a result only for those that it has reached. */
export function gradeTrial(
  records: TrialRecords,
  names: readonly string[],
  tolerance: number,
  comparable = true,
): Trial {
  const { document, epoch, tried } = records;
  const answers = answersIn(records);
  const signals = combined(answers.map(({ step }) => step.signals));
  // A program whose steps have no fixed order logs its own ending, and only replays can find its blame.
  if (tried) {
    const byStep = groupBy(answers, ({ step }) => step.step);
    const steps = names.map((name) =>
      worstOf(byStep.get(name)?.map((answer) => resultOfAnswer(answer, tolerance, true)) ?? []),
    );
    const result = resultOfEnding(tried, tolerance);
    const ending = { answer: fingerprint(tried.answer, 12), stop: tried.stop, lastStep: tried.calls.at(-1)?.step };
    return { document, epoch, steps, result, blame: result === "passed" ? null : "unreplayed", signals, ending };
  }
  const reached = answers.map((answer) => resultOfAnswer(answer, tolerance, comparable));
  const steps = records.isComplete ? names.map((_name, index) => reached[index] ?? SKIPPED) : reached;
  return { document, epoch, steps, result: resultOf(steps), blame: blameOf(steps), signals };
}

export function resultOfEnding({ stop, differences }: LoggedEnding, tolerance = 0): Result {
  return stop ? "visible" : beyondTolerance(differences, tolerance).length > 0 ? "silent" : "passed";
}

const WORST_FIRST: readonly StepOutcome[] = ["format_error", "tool_error", "wrong_value", "success", "unlabelled"];

function worstOf(parts: StepResult[]): StepResult {
  // Parallel calls come in any order. Sorting by content keeps that order out of ties and of sums of floats.
  const byContent = parts.toSorted((a, b) => ((a.exchange ?? "") < (b.exchange ?? "") ? -1 : 1));
  const worstFirst = byContent.toSorted((a, b) => WORST_FIRST.indexOf(a.outcome) - WORST_FIRST.indexOf(b.outcome));
  const [worst] = worstFirst;
  if (!worst) return SKIPPED;
  const rated = parts.filter(({ right }) => right !== null);
  const mistakes = worstFirst.flatMap((part) => part.mistakes);
  return {
    ...worst,
    mistakes: [...new Map(mistakes.map((mistake) => [mistakeKey(mistake), mistake])).values()],
    right: rated.length > 0 ? rated.every(({ right }) => right) : null,
    unconstrained: sum(parts, ({ unconstrained }) => unconstrained),
    usage: addUsage(byContent.map(({ usage }) => usage)),
    exchange: fingerprint(
      byContent.map(({ exchange }) => exchange),
      12,
    ),
    parts,
  };
}

/** The answers that a step gave on one document: one, none if it was skipped, or in an agent one for each call. */
export const answersAt = (result: StepResult): StepResult[] =>
  result.parts ?? (result.outcome === "skipped" ? [] : [result]);

/** The answers of many steps. It is a loop because `flatMap` is several times slower, which shows on a large log. */
export function answersAmong(results: readonly StepResult[]): StepResult[] {
  const answers: StepResult[] = [];
  for (const result of results) for (const answer of answersAt(result)) answers.push(answer);
  return answers;
}

function resultOfAnswer(
  { step: record, records, recovered }: GradedAnswer,
  tolerance: number,
  withHash: boolean,
): StepResult {
  const { step } = record;
  const calls = records.calls.filter((call) => call.step === step);
  const attempts = record.attempts.map((attempt) => resultOfAttempt(attempt, calls, tolerance));
  const grade = withTolerance(lastAttempt(record), tolerance);
  const { outcome, differences } = grade;

  return {
    recovered,
    ungraded: record.ungraded !== undefined,
    isBeyondCandidates: record.beyondCandidates && true,
    exchange: withHash ? hashOfExchange(record, records) : undefined,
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
    usage: usageOfAttempts(attempts),
    unconstrained: calls.some(({ constraint }) => constraint) ? countUnconstrained(record, calls) : 0,
  };
}

function hashOfExchange(record: StepRecord, records: TrialRecords): string {
  const { step, fusedInto = step } = record;
  const { n, answer } = lastAttempt(record);
  const [first, kept] = [1, n].map((call) => callsOf(records, fusedInto, "worker", call)[0]);
  const said = kept ? [kept.reply.text, kept.reply.toolCalls, kept.reply.stop] : answer;
  return fingerprint([step, first?.key, first?.messages.at(-1)?.content, said], 12);
}

function usageOfAttempts(attempts: readonly AttemptResult[]): Usage {
  const [only] = attempts;
  // Most steps take one attempt, and sharing its usage saves memory in a large log.
  if (attempts.length === 1 && only && !only.verdict) return only.usage;
  return addUsage(attempts.flatMap(({ usage, verdict }) => [usage, verdict?.usage]));
}

/** Among the calls of a step, the worker's calls that went into one sample. */
function workerCalls(sample: LoggedSample, calls: readonly CallRecord[]): CallRecord[] {
  const find = (n: number) => calls.find((call) => call.role === "worker" && call.n === n);
  return callsIn(sample)
    .map(find)
    .filter((call) => call !== undefined);
}

function resultOfAttempt(attempt: LoggedAttempt, calls: readonly CallRecord[], tolerance: number): AttemptResult {
  const { votes, verdict, next, gate } = attempt;
  const gated = votes?.flatMap((vote) => vote.gate ?? []) ?? gate;
  return {
    outcome: withTolerance(attempt, tolerance).outcome,
    usage: usageOf(workerCalls(attempt, calls)),
    dugOut: attempt.dugOut === true,
    repaired: attempt.repaired,
    refused: attempt.refusal !== undefined,
    next,
    verdict: verdict && {
      word: verdict.verdict,
      usage: usageOf(calls.filter(({ role, n }) => role === "verifier" && n === verdict.n)),
    },
    votes: votes?.map((vote) => ({
      outcome: withTolerance(vote, tolerance).outcome,
      agreesWith: vote.agreesWith,
      usage: usageOf(workerCalls(vote, calls)),
    })),
    atTools: gate !== undefined || attempt.outcome === "tool_error",
    denied: gated?.filter(({ decision }) => decision !== "allowed"),
  };
}

function countUnconstrained({ attempts }: StepRecord, calls: readonly CallRecord[]): number {
  const samples = attempts.flatMap((attempt) => attempt.votes ?? [attempt]);
  return (
    count(samples, (sample) =>
      workerCalls(sample, calls).some((call) => breaksConstraint(call, formatFaults(sample))),
    ) + count(calls, (call) => call.role === "verifier" && breaksConstraint(call))
  );
}

const formatFaults = (sample: LoggedSample): string[] => (sample.outcome === "wrong_value" ? [] : reasonsOf(sample));

/** The faults that any grammar for the schema rules out. */
const GRAMMAR_FAULTS = ["missing_field", "wrong_type", "unknown_value", "not_a_candidate"];

export function breaksConstraint({ constraint, reply, key }: CallRecord, reasons: readonly string[] = []): boolean {
  if (!constraint || reply.stop !== "stop") return false;
  const value = tryParseJson(reply.text);
  // A call with a key is the program's own request, which may ask for any JSON. chaingrade always asks for an object.
  const isJson = key ? value !== undefined : isRecord(value);
  return !isJson || (constraint === "schema" && reasons.some((reason) => GRAMMAR_FAULTS.includes(reason)));
}
