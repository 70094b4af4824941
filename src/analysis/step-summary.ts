import { count, groupBy, present } from "../base/lists.js";
import { survivesTo } from "../grading/end-to-end.js";
import { OUTCOMES, type Outcome } from "../grading/outcome.js";
import type { InfraRecord, RunRecord } from "../log/records.js";
import { modelAt } from "../log/step-facts.js";
import type { Interval } from "../stats/intervals.js";
import { type Rate, rateOver } from "./rate.js";
import type { StepResult, Trial } from "./trial.js";
import { addUsage, type Cost, type Usage } from "./usage.js";

export interface StepSummary extends Record<Outcome, number> {
  name: string;
  /** The model that answered it. Null where code did. */
  model: string | null;
  /** Documents that the infrastructure lost at this step. They are in no rate. */
  infra_error: number;
  /** Documents that this step lost. */
  blamed: number;
  /** Of those, the ones on which every other step was right. */
  soleFault: number;
  stopped: number;
  rate: number | null;
  interval: Interval | null;
  byCode: boolean;
  /** Kept answers that stood in prose or a code fence. */
  dugOut: number;
  /** Answers of which a part passed for want of a truth. */
  ungraded: number;
  /** The share of documents that can still pass after this step. */
  survival: Rate;
  reasons: { outcome: Outcome; reason: string; count: number }[];
  errorSizes: { unit: "money" | "days" | "number"; count: number; smallest: number; median: number; largest: number }[];
  cost: Cost;
  /** The mitigations that could apply to this step, and that the run does not use on it. */
  untried: string[];
}

export const stepAt = (trial: Trial, index: number): StepResult => present(trial.steps[index], "step");
export const isRight = ({ outcome }: { outcome: Outcome }): boolean => outcome === "success";

export function usageOfStep({ attempts }: StepResult): Usage {
  return addUsage(attempts.flatMap(({ usage, verdict }) => [usage, verdict?.usage]));
}

export function summarizeStep(
  header: RunRecord,
  index: number,
  documents: Trial[][],
  lost: InfraRecord[],
  usage: Usage,
): StepSummary {
  const name = present(header.steps[index], "step");
  const trials = documents.flat();
  const results = trials.map((trial) => stepAt(trial, index));
  const outcomes = (outcome: Outcome): number => count(results, (result) => result.outcome === outcome);
  const blamed = trials.filter((trial) => trial.blame === index);
  const { rate, interval } = rateOver(documents, (trial) => isRight(stepAt(trial, index)));
  return {
    name,
    model: modelAt(header, name)?.name ?? null,
    success: outcomes("success"),
    format_error: outcomes("format_error"),
    tool_error: outcomes("tool_error"),
    wrong_value: outcomes("wrong_value"),
    infra_error: count(lost, ({ step }) => step === name),
    blamed: blamed.length,
    soleFault: count(blamed, ({ steps }) =>
      steps.every((step, other) => other === index || (isRight(step) && !step.stopped)),
    ),
    stopped: count(results, ({ stopped }) => stopped),
    rate,
    interval,
    byCode: results.some(({ byCode }) => byCode),
    dugOut: count(results, ({ attempts }) => attempts.at(-1)?.dugOut),
    ungraded: count(results, ({ ungraded }) => ungraded),
    survival: rateOver(documents, ({ steps }) => survivesTo(steps, index)),
    reasons: reasonsOf(results),
    errorSizes: sizesOf(results),
    cost: {
      calls: usage.calls,
      promptTokens: usage.promptTokens,
      outputTokens: usage.outputTokens,
      seconds: usage.seconds,
    },
    untried: header.applicable[name]?.filter((mitigation) => !header.mitigations[mitigation]?.includes(name)) ?? [],
  };
}

function reasonsOf(results: StepResult[]): StepSummary["reasons"] {
  return OUTCOMES.filter((outcome) => outcome !== "success")
    .flatMap((outcome) => {
      const groups = groupBy(
        results.filter((result) => result.outcome === outcome),
        ({ reason }) => reason ?? outcome,
      );
      return [...groups].map(([reason, group]) => ({ outcome, reason, count: group.length }));
    })
    .sort((a, b) => b.count - a.count);
}

function sizesOf(results: StepResult[]): StepSummary["errorSizes"] {
  const groups = groupBy(
    results.flatMap(({ errors = [] }) => errors),
    ({ unit }) => unit ?? ("number" as const),
  );
  return [...groups].map(([unit, errors]) => {
    const sizes = errors.map(({ size }) => size ?? 0).sort((a, b) => a - b);
    const at = (index: number): number => sizes.at(index) ?? 0;
    const median = at(Math.floor((sizes.length - 1) / 2)) / 2 + at(Math.floor(sizes.length / 2)) / 2;
    return { unit, count: sizes.length, smallest: at(0), median, largest: at(-1) };
  });
}
