import { binomialPmf, logFactorial, totalChance } from "./distributions.js";
import { ALPHA } from "./intervals.js";

/**
 * Exact sign-flip test (Fisher, 1935) on whole-number differences: the chance of a sum this low, and of
 * one this far from zero. On differences of ±1 it is McNemar's (1947) exact test.
 */
export function signFlip(differences: readonly number[]): { lower: number; twoSided: number } {
  const counts = new Map<number, number>();
  for (const d of differences) if (d !== 0) counts.set(Math.abs(d), (counts.get(Math.abs(d)) ?? 0) + 1);

  // chances[s]: the chance that the sizes that come up positive add to s.
  let chances = Float64Array.of(1);
  for (const [size, n] of counts) {
    const next = new Float64Array(chances.length + size * n);
    for (let k = 0; k <= n; k++) {
      const weight = binomialPmf(k, n, 0.5);
      if (weight === 0) continue;
      for (let s = 0; s < chances.length; s++) {
        next[s + k * size] = (next[s + k * size] ?? 0) + (chances[s] ?? 0) * weight;
      }
    }
    chances = next;
  }
  const atMost = (s: number): number => totalChance(chances.subarray(0, s + 1));
  const positive = differences.reduce((sum, d) => sum + Math.max(d, 0), 0);
  const negative = chances.length - 1 - positive;
  return { lower: atMost(positive), twoSided: Math.min(1, 2 * atMost(Math.min(positive, negative))) };
}

/** Holm (1979). Keeps the order of its input. */
export function holm(pValues: readonly number[]): number[] {
  const adjusted = [...pValues];
  let highest = 0;
  const ascending = pValues.map((p, index) => ({ p, index })).sort((a, b) => a.p - b.p);
  for (const [rank, { p, index }] of ascending.entries()) {
    highest = Math.max(highest, (pValues.length - rank) * p);
    adjusted[index] = Math.min(1, highest);
  }
  return adjusted;
}

/** The logarithm of the e-value against "the runs are equal": Robbins's (1970) mixture martingale. */
export function logEvidence(wins: number, losses: number): number {
  return (wins + losses) * Math.LN2 + logFactorial(wins) + logFactorial(losses) - logFactorial(wins + losses + 1);
}

/** By Ville's inequality this is wrong at most `alpha` of the time, however often it is asked. */
export function isDecided(wins: number, losses: number, alpha = ALPHA): boolean {
  return logEvidence(wins, losses) >= -Math.log(alpha);
}
