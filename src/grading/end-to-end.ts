/** Where a document stands after a step. */
export interface Standing {
  stopped: boolean;
  /** A perfect agent that took over from here would reach the absolute truth. After the last step: this one did. */
  canPass: boolean;
}

export type Result = "passed" | "silent" | "visible";

export function resultOf(steps: readonly Standing[]): Result {
  if (steps.some(({ stopped }) => stopped)) return "visible";
  return steps.at(-1)?.canPass ? "passed" : "silent";
}

/** The index of the step that lost the document, or null if it passed. */
export function blameOf(steps: readonly Standing[]): number | null {
  return resultOf(steps) === "passed" ? null : steps.findIndex(({ stopped, canPass }) => stopped || !canPass);
}

export function survivesTo(steps: readonly Standing[], index: number): boolean {
  return resultOf(steps.slice(0, index + 1)) === "passed";
}
