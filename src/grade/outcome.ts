/** How an answer can turn out. An infrastructure error is not among them: it leaves no answer. */
export const OUTCOMES = ["success", "format_error", "tool_error", "wrong_value"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** An answer that there is no truth for is `unlabelled`, and a step that gave none is `skipped`. Neither is in a rate. */
export type StepOutcome = Outcome | "unlabelled" | "skipped";

export const isFailure = (outcome: StepOutcome): outcome is Exclude<Outcome, "success"> =>
  outcome === "wrong_value" || isVisible(outcome);

/** Code can see it, without the truth. */
export const isVisible = (outcome: StepOutcome): boolean => outcome === "format_error" || outcome === "tool_error";

interface Sized {
  reason: string;
  size: number | null;
  unit?: string;
}

export interface Grade<Difference extends Sized> {
  outcome: Outcome | "unlabelled";
  /** The first of its reasons. */
  reason?: string;
  /** Every reason of a format or tool error that has more than one. */
  reasons?: string[];
  differences?: Difference[];
}

/** Each kind of mistake in an answer, once. An answer that did not fail has none. */
export function reasonsOf({ outcome, reason, reasons, differences }: Grade<Sized>): string[] {
  if (!isFailure(outcome)) return [];
  if (differences?.length) return [...new Set(differences.map((difference) => difference.reason))];
  return reasons ?? [reason ?? outcome];
}

/** A well-formed answer is right when nothing sets it apart from the conditional truth. */
export function gradeDifferences<Difference extends Sized>(differences: Difference[]): Grade<Difference> {
  const [first] = differences;
  return first ? { outcome: "wrong_value", reason: first.reason, differences } : { outcome: "success" };
}

/** The differences that a tolerance does not forgive. It widens each comparison of money, and no other. */
export function beyondTolerance<Difference extends Sized>(
  differences: readonly Difference[],
  cents: number,
): Difference[] {
  return differences.filter(
    ({ unit, size }) => unit !== "money" || size === null || cents === 0 || Math.round(size * 100) > cents,
  );
}

export function withTolerance<Difference extends Sized>(grade: Grade<Difference>, cents: number): Grade<Difference> {
  return grade.outcome === "wrong_value" ? gradeDifferences(beyondTolerance(grade.differences ?? [], cents)) : grade;
}
