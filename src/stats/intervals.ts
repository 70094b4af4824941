import { bisect } from "./bisect.js";
import { binomialCdf } from "./distributions.js";

export type Interval = [lower: number, upper: number];

export const ALPHA = 0.05;
export const Z_95 = 1.959963984540054;

/** Wilson (1927). `k` and `n` may be fractions, as after a design effect. */
export function wilson(k: number, n: number, z = Z_95): Interval | null {
  if (n === 0) return null;
  const p = k / n;
  const centre = p + (z * z) / (2 * n);
  const half = z * Math.sqrt((p * (1 - p)) / n + (z * z) / (4 * n * n));
  const scale = 1 + (z * z) / n;
  return [k === 0 ? 0 : (centre - half) / scale, k === n ? 1 : (centre + half) / scale];
}

/** Clopper and Pearson (1934). Never covers less than it says, so it backs claims of "at least". */
export function clopperPearson(k: number, n: number, alpha = ALPHA): Interval | null {
  if (n === 0) return null;
  const whereCdfIs = (target: number, at: number): number => bisect((p) => binomialCdf(at, n, p) <= target);
  return [k === 0 ? 0 : whereCdfIs(1 - alpha / 2, k - 1), k === n ? 1 : whereCdfIs(alpha / 2, k)];
}

/** One document's trials (steps or epochs), and how many of them passed. */
interface Cluster {
  passes: number;
  trials: number;
}

/**
 * Wilson on Kish's (1965) effective sample size, for trials that share a document.
 * N is the number of trials, M their weighted mean for each document, and S the spread between documents. Adding M and 1
 * to the ratio assumes full correlation within a document until failures show otherwise.
 */
export function clusteredWilson(
  all: readonly Cluster[],
): { rate: number; effectiveSize: number; interval: Interval } | null {
  const clusters = all.filter(({ trials }) => trials > 0);
  const total = (value: (cluster: Cluster) => number): number => clusters.reduce((sum, c) => sum + value(c), 0);
  const n = clusters.length;
  const N = total((c) => c.trials);
  if (N === 0) return null;
  const rate = total((c) => c.passes) / N;
  const M = total((c) => c.trials ** 2) / N;
  const S = (n / (n - 1)) * total((c) => (c.passes - rate * c.trials) ** 2);
  const designEffect = n === 1 ? M : Math.min(M, Math.max(1, (S + M) / (N * rate * (1 - rate) + 1)));
  const effectiveSize = N / designEffect;
  const interval = wilson(rate * effectiveSize, effectiveSize);
  return interval && { rate, effectiveSize, interval };
}

/** Bonett and Price (2012), for per-document differences in [−1, 1], each worth 1/`designEffect` of a document. */
export function pairedDifference(
  differences: readonly number[],
  z = Z_95,
  designEffect = 1,
): { difference: number; interval: Interval } | null {
  if (differences.length === 0) return null;
  const total = differences.reduce((sum, d) => sum + d, 0);
  // The method adds one difference of 1 and one of −1.
  const size = differences.length / designEffect + 2;
  const mean = total / designEffect / size;
  const squares = differences.reduce((sum, d) => sum + (d - mean) ** 2, 0) / designEffect;
  const variance = (squares + (1 - mean) ** 2 + (-1 - mean) ** 2) / size;
  const half = z * Math.sqrt(variance / size);
  return { difference: total / differences.length, interval: [Math.max(-1, mean - half), Math.min(1, mean + half)] };
}
