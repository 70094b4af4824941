import type { Signals } from "../../base/signals.js";
import { confidenceOf } from "../../base/signals.js";
import type { Accepted } from "../../stats/risk-control.js";
import { acceptanceCurve, auroc } from "../../stats/risk-control.js";
import type { Trial } from "../trials/trial.js";

/** How well the confidence tells right answers from wrong ones, among the documents that got an answer. */
export interface ConfidenceSummary {
  /** The chance that a right answer has more confidence than a wrong one. Chance alone gives 0.5. */
  auroc: number;
  /** From the strictest threshold. `accepted` and `wrong` count documents. */
  curve: Accepted[];
}

const MOST_POINTS = 100;

export const answeredAmong = (trials: readonly Trial[]): { signals?: Signals; isRight: boolean }[] =>
  trials.flatMap(({ result, signals }) => (result === "visible" ? [] : { signals, isRight: result === "passed" }));

/** Null where all answers have the same confidence, or are all right or all wrong. */
export function summarizeConfidence(trials: readonly Trial[]): ConfidenceSummary | null {
  const answers = answeredAmong(trials).map(({ signals, isRight }) => ({ confidence: confidenceOf(signals), isRight }));
  const [curve, area] = [acceptanceCurve(answers), auroc(answers)];
  if (area === null || curve.length < 2) return null;
  const step = Math.ceil(curve.length / MOST_POINTS);
  return { auroc: area, curve: curve.filter((_point, index) => (curve.length - 1 - index) % step === 0) };
}
