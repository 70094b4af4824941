// How reasons are named and linked, in a report and in the explorer alike.
import type { View } from "../page/view.js";

interface Mistake {
  outcome: string;
  reason: string;
}

export const REASONS_OVERLAP =
  "A failure with several kinds of mistake counts under each, so the reasons can add up to more than the failures.";

export const reasonWithOutcome = ({ outcome, reason }: Mistake): string => `${reason} (${outcome})`;

/** A user's own comparison may give a wrong value the reason of a format error. The outcome then tells the two apart. */
export function reasonName(mistake: Mistake, others: readonly Mistake[]): string {
  const isShared = others.some(({ outcome, reason }) => reason === mistake.reason && outcome !== mistake.outcome);
  return isShared ? reasonWithOutcome(mistake) : mistake.reason;
}

/** The documents on which a step failed for this reason. Its outcome there may be another: that of an agent's worst call. */
export const viewOfReason = (step: string, name: string): View => ({ outcome: "failed", at: step, reason: name });
