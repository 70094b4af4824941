import { count, sum } from "../../base/lists.js";
import { clusteredWilson, type Interval, wilson } from "../../stats/intervals.js";

/** With no data, the rate and its 95% interval are null. */
export interface Rate {
  count: number;
  total: number;
  rate: number | null;
  interval: Interval | null;
}

export function share(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}

/**
 * The share of cases that pass a test. Cases come grouped by document, which is the sampling unit.
 * `designEffect` widens the interval where documents are near copies of each other.
 */
export function rateOver<T>(documents: readonly (readonly T[])[], test: (item: T) => unknown, designEffect = 1): Rate {
  const clusters = documents.map((cases) => ({ passes: count(cases, test), trials: cases.length }));
  const pooled = clusteredWilson(clusters);
  const size = (pooled?.effectiveSize ?? 0) / designEffect;
  return {
    count: sum(clusters, ({ passes }) => passes),
    total: sum(clusters, ({ trials }) => trials),
    rate: pooled?.rate ?? null,
    interval: pooled && wilson(pooled.rate * size, size),
  };
}
