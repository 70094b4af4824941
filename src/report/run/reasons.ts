// How reasons are named and linked, in a report and in the explorer alike.

import type { ReasonCount } from "../../analysis/summary/tally.js";
import type { Prose } from "../page/page.js";
import { code, counted, table } from "../page/page.js";
import type { View } from "../page/view.js";

interface NamedMistake {
  outcome: string;
  reason: string;
}

export const REASONS_OVERLAP =
  "A failure with several kinds of mistake counts under each, so the reasons can add up to more than the failures.";

export const reasonWithOutcome = ({ outcome, reason }: NamedMistake): string => `${reason} (${outcome})`;

/** A user's own comparison may give a wrong value the reason of a format error. The outcome then tells the two apart. */
export function reasonName(mistake: NamedMistake, others: readonly NamedMistake[]): string {
  const isShared = others.some(({ outcome, reason }) => reason === mistake.reason && outcome !== mistake.outcome);
  return isShared ? reasonWithOutcome(mistake) : mistake.reason;
}

/** The documents on which a step failed for this reason. Its outcome there may be another: that of an agent's worst call. */
export const viewOfReason = (step: string, name: string): View => ({ outcome: "failed", at: step, reason: name });

/** Each reason, with a count that links to its documents, and an example. */
export function reasonTable(reasons: readonly ReasonCount[], viewOf: (reason: string) => View): Prose {
  const rows = reasons.map(({ reason, count, example }) => [code(reason), counted(count, viewOf(reason)), example]);
  return table(["Reason", ">Documents", "Example"], rows);
}
