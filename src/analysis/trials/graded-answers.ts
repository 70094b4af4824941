// A chain logs a record for each step, and an agent one record for its whole trial. This gives both one form.
import { present } from "../../base/lists.js";
import { partsOf, type TrialRecords } from "../../log/log-state.js";
import type { LoggedAttempt, LoggedEnding, StepRecord } from "../../log/records.js";

/** A chain's step or an agent's call. `records` holds the model's calls that answered it. */
export interface GradedAnswer {
  step: StepRecord;
  records: TrialRecords;
  /** For an error in an agent's call: whether the agent got over it. */
  recovered?: boolean;
}

/** A trial's answers, in the order in which they were given. */
export function answersIn(records: TrialRecords): GradedAnswer[] {
  return records.tried ? partsOf(records) : records.steps.map((step) => ({ step, records }));
}

/** How a finished trial's result differs from the truth, or why it has none. */
export function endingOf({ tried, steps }: TrialRecords): LoggedEnding {
  return tried ?? { differences: steps.at(-1)?.outlook ?? [] };
}

/** The attempt that gives a step its outcome. */
export const lastAttempt = ({ attempts }: StepRecord): LoggedAttempt => present(attempts.at(-1), "attempt");
