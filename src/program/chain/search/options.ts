// The ways in which a step can be answered, cheapest first.

import { stepNamed } from "../../../answer/bind-mitigations.js";
import type { StepKeys } from "../../../answer/setup/setup.js";
import { withoutUndefined } from "../../../base/settings.js";
import { allowedMixes, kindsIn, offeredInstructions } from "../../../search/mixes.js";
import type { OptimizeSettings } from "../../../search/settings.js";
import type { Step } from "../../../step/step.js";

const BY_CODE = "code";

/** Cheapest first. A constraint is free, so most mixes have one. Examples cost a little, and extra calls cost most. */
const MIXES = [
  "none",
  "constrain",
  "ground",
  "example",
  "example,constrain",
  "example,ground",
  "calculate,constrain",
  "split,constrain",
  "split,example,constrain",
  "split,calculate,constrain",
  "retry",
  "example,constrain,retry",
  "example,constrain,guard",
  "example,ground,guard",
  "reason,constrain",
  "reason,ground",
  "reason,calculate,constrain",
  "split,reason,constrain",
  "constrain,vote",
  "constrain,verify",
];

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
  const mixes = allowedMixes(MIXES, settings).filter(applies);
  return [
    ...allowedMixes([BY_CODE], settings).filter((keys) => keys.mitigation === BY_CODE && applies(keys)),
    ...models.flatMap((model) =>
      mixes.flatMap((keys) => wordings.map((own) => withoutUndefined({ model, ...keys, instructions: own }))),
    ),
  ];
}
