import type { Example } from "../../../answer/mitigation.js";
import type { StepKeys } from "../../../answer/setup/setup.js";
import { withoutUndefined } from "../../../base/settings.js";
import { allowedMixes, keysFor, kindsIn, offeredInstructions } from "../../../search/mixes.js";
import type { SearchInputs } from "../../../search/searcher.js";
import type { OptimizeSettings } from "../../../search/settings.js";
import type { Step } from "../../../step/step.js";

// The ways in which an agent's calls can be answered, cheapest first.

/** `repair` costs nothing until a reply needs it, so it wins a tie with no mitigation, and most mixes have it. */
const MIXES = [
  "repair",
  "none",
  "constrain,repair",
  "example,repair",
  "near,repair",
  "reason,repair",
  "constrain,reason,repair",
  "vote,repair",
  "verify,repair",
];

/** In `--instructions`, it stands for every step. */
export const EVERY_STEP = "*";

export const isTaught = ({ mitigation }: StepKeys): boolean => kindsIn(mitigation).some(({ learnsFrom }) => learnsFrom);

/** Each option names all that options differ in, so that at a step it replaces whatever the top of the set-up says. */
export function agentOptions(
  { settings, models }: SearchInputs,
  canThink: (model: number) => boolean,
  step = EVERY_STEP,
): StepKeys[] {
  const { temperature, think } = settings;
  const mixes = allowedMixes(MIXES, settings);
  const offered = offeredInstructions(settings).filter((offer) => [step, EVERY_STEP].includes(offer.step));
  const wordings = [undefined, ...offered.map(({ words }) => words)];
  return models.flatMap((model, index) => {
    const thinking = !think && canThink(index) ? mixes.slice(0, 1).map((keys) => ({ ...keys, think: true })) : [];
    return [...mixes, ...thinking].flatMap((keys) =>
      wordings.map((instructions) => withoutUndefined({ model, temperature, think, ...keys, instructions })),
    );
  });
}

/** What one step makes of an option: without the mitigations that cannot apply to it, or have nothing to show there. */
export function optionAt(
  step: Step,
  option: StepKeys,
  examples: readonly Example[],
  settings: OptimizeSettings,
): StepKeys {
  const kinds = kindsIn(option.mitigation).filter(
    (kind) => !kind.obstacle?.(step, [step]) && (!kind.learnsFrom || examples.length > 0),
  );
  const { mitigation, examples: most } = keysFor(kinds, settings);
  const shown = most ? examples.slice(0, most).map(({ mark: _mark, ...example }) => example) : undefined;
  const pool = kinds.some(({ learnsFrom }) => learnsFrom === "pool") ? [...examples] : undefined;
  return withoutUndefined({ ...option, mitigation, examples: shown?.length, example: shown, pool });
}
