import { logChoose } from "./distributions.js";

/** pass^k (Yao et al., 2024): the chance that k epochs of a document all pass, averaged over documents. */
export function passK(passes: readonly number[], epochs: number, k: number): number | null {
  if (k > epochs || passes.length === 0) return null;
  return passes.reduce((sum, c) => sum + Math.exp(logChoose(c, k) - logChoose(epochs, k)), 0) / passes.length;
}
