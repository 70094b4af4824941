import { canonicalJson } from "../../base/json.js";
import { withTolerance } from "../../grade/outcome.js";
import { type TrialRecords, trialKey } from "../../log/log-state.js";
import { modelAt } from "../../log/step-facts.js";
import { factsOf } from "../summary/summary.js";
import { answersIn, lastAttempt } from "./graded-answers.js";
import { documentStates } from "./graded-documents.js";
import type { RunLog } from "./run-log.js";
import { answersAt, inPlannedOrder, type Trial } from "./trial.js";

export const STEP_COLUMNS = [
  "model",
  "mitigation",
  "hard",
  "simulated",
  "document",
  "epoch",
  "result",
  "step",
  "outcome",
  "reason",
  "stopped",
  "blamed",
  "by",
  "attempts",
  "calls",
  "prompt_tokens",
  "output_tokens",
  "seconds",
  "largest_error",
  "message",
  "expected",
  "given",
  "answered_by",
  "id",
  "reasons",
] as const;

export type StepRow = Partial<Record<(typeof STEP_COLUMNS)[number], string | number | boolean>> & {
  document: number;
  epoch: number;
};

/** A row for each answer, so a step that made several calls has several. */
export function rowsOfTrial(
  records: TrialRecords,
  trial: Trial,
  names: readonly string[],
  tolerance: number,
): StepRow[] {
  const results = trial.steps.map((result) => answersAt(result).values());
  return answersIn(records).flatMap(({ step: record }) => {
    const { step, by, attempts, expected } = record;
    const last = lastAttempt(record);
    const result = results[names.indexOf(step)]?.next().value;
    if (!result) return [];
    const { calls, promptTokens, outputTokens, seconds } = result.usage;
    const sizes = withTolerance(last, tolerance).differences?.flatMap(({ size }) => size ?? []) ?? [];
    return {
      document: trial.document,
      epoch: trial.epoch,
      result: trial.result,
      step,
      outcome: result.outcome,
      reason: result.mistakes[0]?.reason,
      reasons: result.mistakes.map(({ reason }) => reason).join(", "),
      stopped: result.stopped,
      by,
      attempts: attempts.length,
      calls,
      prompt_tokens: promptTokens,
      output_tokens: outputTokens,
      seconds,
      largest_error: sizes.sort((a, b) => b - a)[0],
      message: last.message,
      expected: result.isUnlabelled ? undefined : canonicalJson(expected),
      given: last.answer === undefined ? undefined : canonicalJson(last.answer),
    };
  });
}

/** The rows that the report's rates count, and one for each document that the infrastructure lost, in order. */
export function tableOfSteps(log: RunLog, rows: readonly StepRow[]): StepRow[] {
  const { graded, lost } = documentStates(log);
  const { model, mitigation, hard, simulated } = factsOf(log);
  const faults = lost.map(({ document, epoch, step, reason, message }) => ({
    document,
    epoch,
    step,
    outcome: "infra_error",
    reason,
    reasons: reason,
    message,
  }));
  return [...rows.filter(({ document }) => graded.has(document)), ...faults].sort(inPlannedOrder).map((row) => ({
    model,
    mitigation,
    hard,
    simulated,
    ...row,
    id: log.nameOf(row.document),
    blamed: !("result" in row)
      ? undefined
      : log.trials.get(trialKey(row.document, row.epoch))?.blame === log.header.steps.indexOf(String(row.step)),
    answered_by: modelAt(log.header, String(row.step))?.name ?? "code",
  }));
}
