const logFactorials = [0];

export function logFactorial(n: number): number {
  for (let k = logFactorials.length; k <= n; k++) logFactorials.push((logFactorials[k - 1] ?? 0) + Math.log(k));
  return logFactorials[n] ?? Number.NaN;
}

export function logChoose(n: number, k: number): number {
  return k < 0 || k > n ? -Infinity : logFactorial(n) - logFactorial(k) - logFactorial(n - k);
}

/** In logarithms, so that far tails keep their precision. */
export function binomialPmf(k: number, n: number, p: number): number {
  if (p <= 0) return k === 0 ? 1 : 0;
  if (p >= 1) return k === n ? 1 : 0;
  return Math.exp(logChoose(n, k) + k * Math.log(p) + (n - k) * Math.log1p(-p));
}

export function binomialCdf(k: number, n: number, p: number): number {
  if (k >= n) return 1;
  let total = 0;
  for (let i = 0; i <= k; i++) total += binomialPmf(i, n, p);
  return Math.min(1, total);
}

/** The chance of `k` marked items in `draws` from `n`, of which `marked` are marked. */
export function hypergeometricPmf(k: number, n: number, marked: number, draws: number): number {
  return Math.exp(logChoose(marked, k) + logChoose(n - marked, draws - k) - logChoose(n, draws));
}

/** The chance of at most `k` events, each with a chance of its own. */
export function poissonBinomialCdf(k: number, chances: readonly number[]): number {
  const counts = new Float64Array(k + 1).fill(1, 0, 1);
  for (const p of chances) {
    for (let i = k; i >= 0; i--) counts[i] = (counts[i] ?? 0) * (1 - p) + (counts[i - 1] ?? 0) * p;
  }
  return totalChance(counts);
}

/** Rounding can push a sum of chances just past 1. */
export function totalChance(chances: Float64Array): number {
  const total = chances.reduce((sum, chance) => sum + chance, 0);
  return Math.min(1, total);
}
