import { sum } from "../../base/lists.js";

/** Turns scores into probabilities. */
export function softmax(scores: readonly number[]): number[] {
  const highest = scores.reduce((a, b) => Math.max(a, b), -Infinity);
  const raised = scores.map((score) => Math.exp(score - highest));
  const total = sum(raised, (one) => one);
  return raised.map((one) => one / total);
}
