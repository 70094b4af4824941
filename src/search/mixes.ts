import { entriesOf } from "../answer/bind-mitigations.js";
import type { MitigationKind } from "../answer/mitigation.js";
import { MITIGATIONS } from "../answer/mitigations/index.js";
import type { StepKeys } from "../answer/setup/setup.js";
import { SetupError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { withoutUndefined } from "../base/settings.js";
import type { OptimizeSettings } from "./settings.js";

// Turns lists of mitigations into the options of a step.

const EXAMPLES_OF_WHOLE_ANSWERS = 3;
const VOTING_TEMPERATURE = 0.7;

export const kindsIn = (mitigation = "none"): MitigationKind[] => entriesOf(mitigation).map(({ kind }) => kind);

/** The keys that give a step these mitigations. For examples they hold only the number. */
export function keysFor(
  chosen: readonly MitigationKind[],
  { temperature }: Pick<OptimizeSettings, "temperature">,
): StepKeys {
  const kinds = MITIGATIONS.filter((kind) => chosen.includes(kind));
  const showsExamples = kinds.some(({ learnsFrom }) => learnsFrom === "examples");
  const needsRandomness = kinds.some((kind) => kind.refusal?.({ temperature: 0, attempts: 2 }));
  return withoutUndefined({
    mitigation: kinds.map(({ name }) => name).join(",") || "none",
    examples: showsExamples
      ? kinds.some(({ divides }) => divides)
        ? LIMITS.examples
        : EXAMPLES_OF_WHOLE_ANSWERS
      : undefined,
    temperature: needsRandomness ? Math.max(temperature, VOTING_TEMPERATURE) : undefined,
  });
}

/** Each mix once, without the mitigations that `--without` names. */
export function allowedMixes(mixes: readonly string[], settings: OptimizeSettings): StepKeys[] {
  const banned = settings.without.flatMap((name) => entriesOf(name, "--without")).map(({ kind }) => kind);
  const options = mixes.map((mix) =>
    keysFor(
      kindsIn(mix).filter((kind) => !banned.includes(kind)),
      settings,
    ),
  );
  return [...new Map(options.map((keys) => [keys.mitigation, keys])).values()];
}

/** What `--instructions` offers. */
export function offeredInstructions({ instructions }: OptimizeSettings): { step: string; words: string }[] {
  return instructions.map((offer) => {
    const [, step, words] = /^([^=]+)=(.+)$/s.exec(offer) ?? [];
    if (!step || !words) throw new SetupError(`--instructions "${offer}": write STEP=TEXT.`);
    return { step: step.trim(), words: words.trim() };
  });
}
