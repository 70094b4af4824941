// The ways in which a step can be answered, cheapest first.

import { stepNamed } from "../../../answer/bind-mitigations.js";
import type { StepKeys } from "../../../answer/setup/setup.js";
import { withoutUndefined } from "../../../base/settings.js";
import { allowedMixes, kindsIn, offeredInstructions } from "../../../search/mixes.js";
import type { OptimizeSettings } from "../../../search/settings.js";
import type { Step } from "../../../step/step.js";

const BY_CODE = "code";

/** A constraint is free, so most mixes have one. Of those that cost the same, the earlier wins a tie. */
const MIXES = [
  "constrain",
  "copy,constrain",
  "copy,locate,constrain",
  "ground",
  "example",
  "example,constrain",
  "example,copy,constrain",
  "example,ground",
  "near,constrain",
  "near,copy,constrain",
  "near,copy,locate,constrain",
  "near,copy,constrain,guard",
  "near,ground",
  "calculate,constrain",
  "split,constrain",
  "split,example,constrain",
  "split,calculate,constrain",
  "example,constrain,guard",
  "example,ground,guard",
  "reason,constrain",
  "reason,ground",
  "reason,calculate,constrain",
  "split,reason,constrain",
  "constrain,vote",
  "constrain,verify",
];

/** `repair` costs nothing until a reply needs it, so every mix has it, and alone it wins a tie with no mitigation. */
const WITH_NET = ["repair", "none", ...MIXES.map((mix) => `${mix},repair`)];

/** For an option with examples, this gives only their number. The plan chooses them. */
export function optionsFor(
  step: Step,
  chain: readonly Step[],
  settings: OptimizeSettings,
  { models, hasExamples }: { models: readonly (string | undefined)[]; hasExamples(ofPieces: boolean): boolean },
): StepKeys[] {
  const applies = ({ mitigation }: StepKeys): boolean => {
    const kinds = kindsIn(mitigation);
    const lacksExamples =
      kinds.some(({ learnsFrom }) => learnsFrom) && !hasExamples(kinds.some(({ divides }) => divides));
    return !lacksExamples && !kinds.some((kind) => kind.obstacle?.(step, chain));
  };
  const offered = offeredInstructions(settings).filter(
    (offer) => stepNamed(offer.step, chain, "--instructions") === step,
  );
  const wordings = [undefined, ...offered.map(({ words }) => words)];
  const mixes = allowedMixes(WITH_NET, settings).filter(applies);
  return [
    ...allowedMixes([BY_CODE], settings).filter((keys) => keys.mitigation === BY_CODE && applies(keys)),
    ...models.flatMap((model) =>
      mixes.flatMap((keys) => wordings.map((own) => withoutUndefined({ model, ...keys, instructions: own }))),
    ),
  ];
}
