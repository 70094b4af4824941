import { count, oneTo } from "../base/lists.js";
import { binomialCdf } from "./distributions.js";
import { ALPHA } from "./intervals.js";

// Thresholds on a confidence, with a bound on the error among the answers that they accept.

export interface Scored {
  confidence: number;
  isRight: boolean;
}

export interface Accepted {
  threshold: number;
  accepted: number;
  wrong: number;
}

/** Each distinct threshold with what it accepts, from the strictest. */
export function acceptanceCurve(answers: readonly Scored[]): Accepted[] {
  const curve: Accepted[] = [];
  let wrong = 0;
  for (const [index, { confidence, isRight }] of answers.toSorted((a, b) => b.confidence - a.confidence).entries()) {
    wrong += Number(!isRight);
    if (curve.at(-1)?.threshold === confidence) curve.pop();
    curve.push({ threshold: confidence, accepted: index + 1, wrong });
  }
  return curve;
}

/** The chance that a right answer has more confidence than a wrong one, where a tie counts half. Null without both. */
export function auroc(answers: readonly Scored[]): number | null {
  let [before, pairs] = [{ accepted: 0, wrong: 0 }, 0];
  for (const point of acceptanceCurve(answers)) {
    const [rightAbove, rightSoFar] = [before.accepted - before.wrong, point.accepted - point.wrong];
    pairs += ((point.wrong - before.wrong) * (rightAbove + rightSoFar)) / 2;
    before = point;
  }
  const all = before.wrong * (before.accepted - before.wrong);
  return all > 0 ? pairs / all : null;
}

/** The exact binomial test of "more than `maxError` of the accepted answers are wrong". */
export const showsBound = (wrong: number, accepted: number, maxError: number): boolean =>
  accepted > 0 && binomialCdf(wrong, accepted, maxError) <= ALPHA;

/** The chance that the test passes on so many accepted answers, if this share of them is wrong. */
function powerOf(accepted: number, error: number, maxError: number): number {
  const mostWrong = oneTo(Math.floor(accepted * maxError) + 1).findLast((n) => showsBound(n - 1, accepted, maxError));
  return mostWrong === undefined ? 0 : binomialCdf(mostWrong - 1, accepted, error);
}

const MOST_CANDIDATES = 20;

/**
 * The thresholds to test, in their order. Testing stops at the first failure, and a strict threshold can fail merely for
 * accepting too few. So the first is the one most likely to pass, and laxer ones follow. `tuned` are the answers of
 * `documents` tuning documents, and `fresh` more will test them.
 */
export function candidateThresholds(
  tuned: readonly Scored[],
  documents: number,
  fresh: number,
  maxError: number,
): number[] {
  const step = Math.ceil(tuned.length / MOST_CANDIDATES);
  const curve = acceptanceCurve(tuned).filter((_point, index, all) => (all.length - 1 - index) % step === 0);
  // Few documents often show no error by luck, so each estimate starts from half a wrong answer.
  const powers = curve.map(({ accepted, wrong }) =>
    powerOf(Math.round((accepted * fresh) / documents), (wrong + 0.5) / (accepted + 1), maxError),
  );
  const thresholds = curve.slice(powers.lastIndexOf(Math.max(...powers))).map(({ threshold }) => threshold);
  // The lowest confidence of the tuning documents is no floor for the fresh ones.
  return [...new Set([...thresholds.slice(0, -1), 0])];
}

/**
 * Learn then Test (Angelopoulos et al., 2021), with a fixed sequence: the last threshold before the first that fails.
 * The chance that its true error is above `maxError` is at most 5%, whatever the confidence means.
 */
export function lastThatHolds(
  thresholds: readonly number[],
  answers: readonly Scored[],
  maxError: number,
): { shown?: Accepted; failed?: Accepted } {
  let shown: Accepted | undefined;
  for (const threshold of thresholds) {
    const above = answers.filter(({ confidence }) => confidence >= threshold);
    const point = { threshold, accepted: above.length, wrong: count(above, ({ isRight }) => !isRight) };
    if (!showsBound(point.wrong, point.accepted, maxError)) return { shown, failed: point };
    shown = point;
  }
  return { shown };
}

/** How many accepted answers show the bound, if this share of them is wrong. Null if no number within reach does. */
export function acceptedNeeded(error: number, maxError: number): number | null {
  for (let accepted = 1; error < maxError && accepted <= 100_000; accepted += Math.ceil(accepted / 200)) {
    if (showsBound(Math.round(error * accepted), accepted, maxError)) return accepted;
  }
  return null;
}
