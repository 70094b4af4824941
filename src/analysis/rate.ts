import { count, sum } from "../base/lists.js";
import { clusteredWilson, type Interval } from "../stats/intervals.js";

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

/** The share of cases that pass a test. Cases come grouped by document, which is the sampling unit. */
export function rateOver<T>(documents: readonly (readonly T[])[], test: (item: T) => unknown): Rate {
  const clusters = documents.map((cases) => ({ passes: count(cases, test), trials: cases.length }));
  const pooled = clusteredWilson(clusters);
  return {
    count: sum(clusters, ({ passes }) => passes),
    total: sum(clusters, ({ trials }) => trials),
    rate: pooled?.rate ?? null,
    interval: pooled?.interval ?? null,
  };
}
