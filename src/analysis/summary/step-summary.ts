import { count, groupBy, present } from "../../base/lists.js";
import { survivesTo } from "../../grade/end-to-end.js";
import { isFailure, OUTCOMES, type Outcome, type StepOutcome } from "../../grade/outcome.js";
import type { InfraRecord, RunRecord } from "../../log/records.js";
import { modelAt, programFacts, usesAt } from "../../log/step-facts.js";
import type { Interval } from "../../stats/intervals.js";
import { answersAmong, type Mistake, mistakeKey, type StepResult, type Trial } from "../trials/trial.js";
import type { Cost } from "../trials/usage.js";
import { type Rate, rateOver } from "./rate.js";
import { commonestFirst, tally } from "./tally.js";

export interface StepSummary extends Record<Outcome, number> {
  name: string;
  /** The model that answered it. Null where code did. */
  model: string | null;
  /** Documents on which it answered well but has no label, and on which it gave no answer at all. */
  unlabelled: number;
  skipped: number;
  /** The documents that are in its rate, because it has a label there, and those among them that it got right. */
  rated: { right: number; total: number };
  /** The outcome of each answer. They differ from the counts above in an agent, where a step may make many calls. */
  byCall: Record<Outcome | "unlabelled", number>;
  /** In an agent: the calls with a format or tool error that it got over, and those with one that ended a document. */
  errors: { recovered: number; fatal: number };
  /** The answers whose first reply had an error that a mitigation mended. */
  repaired: number;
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
  /** Kept answers that stood in prose or in a code fence, and so had to be extracted ("dug out") from the reply. */
  dugOut: number;
  /** Answers of which a part passed only because there was no truth to compare it with. */
  ungraded: number;
  /** Under `ground`: documents on which a right value was not among the candidates. */
  beyondCandidates: number;
  /** The share of documents that can still pass after this step. It has no data where labels cannot tell. */
  survival: Rate;
  /** The documents on which it made each kind of mistake. One failure can count under several. */
  reasons: (Mistake & { count: number })[];
  errorSizes: { unit: "money" | "days" | "number"; count: number; smallest: number; median: number; largest: number }[];
  cost: Cost;
  /** The mitigations that could apply to this step, and that the run does not use on it. */
  untried: string[];
}

export const stepAt = (trial: Trial, index: number): StepResult => present(trial.steps[index], "step");
export const isRight = ({ outcome }: { outcome: StepOutcome }): boolean => outcome === "success";

export const isRated = ({ right }: StepResult): boolean => right !== null;

/** This step lost the document, and no other failed. */
export function isSoleFault({ blame, steps }: Trial, index: number): boolean {
  return (
    blame === index && steps.every((step, other) => other === index || (!isFailure(step.outcome) && !step.stopped))
  );
}

/** The share of these steps that were right, among those that have a label. They come grouped by document. */
export function rateOfSteps(documents: readonly (readonly StepResult[])[], designEffect = 1): Rate {
  return rateOver(
    documents.map((results) => results.filter(isRated)),
    ({ right }) => right,
    designEffect,
  );
}

/** The steps that lost a document, from the one that lost most. */
export const byBlame = (steps: readonly StepSummary[]): StepSummary[] =>
  steps.filter(({ blamed }) => blamed > 0).sort((a, b) => b.blamed - a.blamed);

function countOutcomes(results: readonly StepResult[]): Record<StepOutcome, number> {
  const counts = { success: 0, format_error: 0, tool_error: 0, wrong_value: 0, unlabelled: 0, skipped: 0 };
  for (const { outcome } of results) counts[outcome]++;
  return counts;
}

export function summarizeStep(
  header: RunRecord,
  index: number,
  { documents, trials }: { documents: Trial[][]; trials: Trial[] },
  lost: InfraRecord[],
  { calls, promptTokens, outputTokens, seconds }: Cost,
  designEffect: number,
): StepSummary {
  const name = present(header.steps[index], "step");

  const results = trials.map((trial) => stepAt(trial, index));
  const failed = results.filter(({ outcome }) => isFailure(outcome));
  const answers = answersAmong(results);
  const { skipped: _none, ...byCall } = countOutcomes(answers);
  const isSurvivalKnown =
    programFacts(header).hasFixedOrder &&
    trials.every(({ steps, blame }) => steps[index]?.canPass !== null && typeof blame !== "string");
  const blamed = trials.filter((trial) => trial.blame === index);
  const byDocument = documents.map((epochs) => epochs.map((trial) => stepAt(trial, index)));
  const { count: right, total, rate, interval } = rateOfSteps(byDocument, designEffect);
  return {
    name,
    model: modelAt(header, name)?.name ?? null,
    ...countOutcomes(results),
    rated: { right, total },
    byCall,
    errors: {
      recovered: count(answers, ({ recovered }) => recovered),
      fatal: count(answers, ({ recovered }) => recovered === false),
    },
    repaired: count(answers, ({ attempts }) => attempts.at(-1)?.repaired),
    infra_error: count(lost, ({ step }) => step === name),
    blamed: blamed.length,
    soleFault: count(blamed, (trial) => isSoleFault(trial, index)),
    stopped: count(results, ({ stopped }) => stopped),
    rate,
    interval,
    byCode: results.some(({ byCode }) => byCode),
    dugOut: count(answers, ({ attempts }) => attempts.at(-1)?.dugOut),
    ungraded: count(results, ({ ungraded }) => ungraded),
    beyondCandidates: count(results, ({ isBeyondCandidates }) => isBeyondCandidates),
    survival: rateOver(isSurvivalKnown ? documents : [], ({ steps }) => survivesTo(steps, index), designEffect),
    reasons: countReasons(failed),
    errorSizes: sizesOf(failed),
    cost: { calls, promptTokens, outputTokens, seconds },
    untried: header.applicable[name]?.filter((mitigation) => !usesAt(header, mitigation, name)) ?? [],
  };
}

function countReasons(failed: StepResult[]): StepSummary["reasons"] {
  const mistakes = failed.flatMap((result) => result.mistakes);
  return tally(mistakes, mistakeKey).sort(
    (a, b) => commonestFirst(a, b) || OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome),
  );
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
