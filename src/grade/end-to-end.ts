/** Where a document stands after a step. */
export interface StepStatus {
  stopped: boolean;
  /**
   * A perfect agent that took over from here would reach the absolute truth. After the last step: this one did. Null
   * where that cannot be known, because a perfect agent could not finish.
   */
  canPass: boolean | null;
  /** There is no right answer to hold the step's own against. */
  isUnlabelled?: boolean;
  right?: boolean | null;
}

export type Result = "passed" | "silent" | "visible";

/**
 * The index of the step that lost a document, or null if it passed. `unlabelled`: no label shows which step it was.
 * `unreplayed`: an agent's document whose replays have not been made, or could not tell.
 */
export type Blame = number | "unlabelled" | "unreplayed" | null;

export function resultOf(steps: readonly StepStatus[]): Result {
  if (steps.some(({ stopped }) => stopped)) return "visible";
  return steps.at(-1)?.canPass ? "passed" : "silent";
}

export function blameOf(steps: readonly StepStatus[]): Blame {
  if (resultOf(steps) === "passed") return null;
  const index = steps.findIndex(({ stopped, canPass }) => stopped || canPass === false);
  const [before, step] = [steps[index - 1], steps[index]];
  // The only step is right, so the chain's own expect() disagrees with that step's.
  if (steps.length === 1 && step?.right && !step.stopped) return "unlabelled";
  // A step is blamed only if the document is known to have been able to pass just before it.
  return step?.stopped || !(step?.isUnlabelled || before?.canPass === null) ? index : "unlabelled";
}

/** The step's name, or `unlabelled`. Null if the document passed, or no replay has named one. */
export function blamedName(blame: Blame, steps: readonly string[]): string | null {
  return typeof blame === "number" ? (steps[blame] ?? null) : blame === "unlabelled" ? blame : null;
}

export function survivesTo(steps: readonly StepStatus[], index: number): boolean {
  return resultOf(steps.slice(0, index + 1)) === "passed";
}
