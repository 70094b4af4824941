// Who answered a step of a logged run, and how. Format 1 says it once for all steps, and format 2 for each.
import type { RunRecord, StepIdentity } from "./records.js";

export const isDoneByCode = ({ mitigations }: RunRecord, step: string): boolean =>
  mitigations.code?.includes(step) ?? false;

/** Null where code does the step. */
export function modelAt(header: RunRecord, step: string): RunRecord["model"] | null {
  return isDoneByCode(header, step) ? null : (header.stepModels?.[step]?.model ?? header.model);
}

export function verifierAt({ stepModels, verifier }: RunRecord, step: string): RunRecord["verifier"] {
  return stepModels ? stepModels[step]?.verifier : verifier;
}

export function settingsAt(
  { identity }: RunRecord,
  step: string,
): Pick<StepIdentity, "sampling" | "verifierSampling" | "tools" | "attempts"> {
  return identity.steps?.[step] ?? { ...identity, attempts: identity.attempts ?? undefined };
}

/** Every document goes through every step, and each has a right answer. */
export const hasEveryLabel = ({ identity, unlabelled }: RunRecord): boolean => !identity.agent && !unlabelled;
