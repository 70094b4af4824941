import { hypergeometricPmf } from "./distributions.js";

/** Chances below this are dropped, which keeps the test quick on many thousands of documents. */
const NEGLIGIBLE = 1e-40;

/** The exact chance of at least `clean` faultless documents of `n`, if each step's failures fell at random. */
export function clusteringTest(n: number, failuresPerStep: readonly number[], clean: number): number {
  // The chance of each number of documents that are still faultless after the steps so far.
  let chances = new Map([[n, 1]]);
  for (const failures of failuresPerStep) {
    const next = new Map<number, number>();
    for (const [left, chance] of chances) {
      const mode = Math.floor(((failures + 1) * (left + 1)) / (n + 2));
      for (const direction of [1, -1]) {
        for (let hit = direction === 1 ? mode : mode - 1; ; hit += direction) {
          const weight = chance * hypergeometricPmf(hit, n, left, failures);
          if (weight < NEGLIGIBLE) break;
          next.set(left - hit, (next.get(left - hit) ?? 0) + weight);
        }
      }
    }
    chances = next;
  }
  const tail = [...chances].reduce((sum, [left, chance]) => sum + (left >= clean ? chance : 0), 0);
  return Math.min(1, tail);
}
