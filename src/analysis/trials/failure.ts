import { reasonsOf, type StepOutcome, withTolerance } from "../../grade/outcome.js";
import { callsOf, type TrialRecords } from "../../log/log-state.js";
import type { CallRecord, LoggedDifference, LoggedEnding } from "../../log/records.js";
import type { GradedAnswer } from "./graded-answers.js";
import { endingOf, lastAttempt } from "./graded-answers.js";

/** One failed step, in full. */
export interface Failure {
  document: number;
  epoch: number;
  step: string;
  outcome: StepOutcome;
  reasons: string[];
  message?: string;
  /** The document's part of the prompt. */
  asked: string;
  reply: string;
  expected: unknown;
  differences: LoggedDifference[];
}

/** A failed document that no step is blamed for. */
export interface FailedEnding extends LoggedEnding {
  document: number;
  epoch: number;
  /** The model's last reply. */
  reply: string;
}

export function failedEnding(records: TrialRecords): FailedEnding {
  const { document, epoch, calls } = records;
  const last = calls.findLast(({ role }) => role === "worker");
  const { stop, differences } = endingOf(records);
  return { document, epoch, stop, differences, reply: last ? replyText(last.reply) : "" };
}

export function replyText({ text, toolCalls }: Pick<CallRecord["reply"], "text" | "toolCalls">): string {
  const calls = toolCalls?.map((call) => `native call: ${call.name} ${JSON.stringify(call.arguments ?? {})}`) ?? [];
  return [text, ...calls].filter(Boolean).join("\n");
}

export function failureOf({ step: record, records }: GradedAnswer, tolerance: number): Failure {
  const { document, epoch, step, fusedInto, expected } = record;
  const attempt = lastAttempt(record);
  const grade = withTolerance(attempt, tolerance);
  const { outcome, differences = [] } = grade;
  const [first] = callsOf(records, fusedInto ?? step, "worker", 1);
  const [kept] = callsOf(records, fusedInto ?? step, "worker", attempt.n);
  const asked = first?.messages.at(-1)?.content ?? "";
  const reply = kept ? replyText(kept.reply) : "";
  const reasons = reasonsOf(grade);
  return { document, epoch, step, outcome, reasons, message: attempt.message, asked, reply, expected, differences };
}
