// The ways in which a step can be answered, cheapest first.
import { entriesOf, stepNamed } from "../../answer/bind-mitigations.js";
import { MITIGATIONS } from "../../answer/mitigations/index.js";
import type { StepKeys } from "../../answer/setup/setup.js";
import { SetupError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { withoutUndefined } from "../../base/settings.js";
import type { Step } from "../../step/step.js";
import type { OptimizeSettings } from "./settings.js";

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

const EXAMPLES_OF_WHOLE_ANSWERS = 3;
const VOTING_TEMPERATURE = 0.7;

/** For an option with examples, this gives only their number. The plan chooses them. */
export function optionsFor(
  step: Step,
  chain: readonly Step[],
  { without, instructions, temperature }: OptimizeSettings,
  { models, hasExamples }: { models: readonly (string | undefined)[]; hasExamples(ofPieces: boolean): boolean },
): StepKeys[] {
  const banned = without.flatMap((name) => entriesOf(name, "--without")).map(({ kind }) => kind);
  const mixesOf = (mixes: string[]) =>
    mixes.flatMap((mix) => {
      const own = entriesOf(mix).map(({ kind }) => kind);
      const kinds = MITIGATIONS.filter((kind) => own.includes(kind) && !banned.includes(kind));
      const [showsExamples, divides] = [kinds.some(({ learnsFrom }) => learnsFrom), kinds.some((kind) => kind.divides)];
      if (kinds.some((kind) => kind.obstacle?.(step, chain)) || (showsExamples && !hasExamples(divides))) return [];
      const needsRandomness = kinds.some((kind) => kind.refusal?.({ temperature: 0, attempts: 2 }));
      return withoutUndefined({
        mitigation: kinds.map(({ name }) => name).join(",") || "none",
        examples: showsExamples ? (divides ? LIMITS.examples : EXAMPLES_OF_WHOLE_ANSWERS) : undefined,
        temperature: needsRandomness ? Math.max(temperature, VOTING_TEMPERATURE) : undefined,
      });
    });
  const mixes = [...new Map(mixesOf(MIXES).map((keys) => [keys.mitigation, keys])).values()];
  const wordings = [undefined, ...instructionsOfferedAt(step, chain, instructions)];
  return [
    ...mixesOf([BY_CODE]).filter(({ mitigation }) => mitigation === BY_CODE),
    ...models.flatMap((model) =>
      mixes.flatMap((keys) => wordings.map((own) => withoutUndefined({ model, ...keys, instructions: own }))),
    ),
  ];
}

function instructionsOfferedAt(step: Step, chain: readonly Step[], offers: readonly string[]): string[] {
  return offers.flatMap((offer) => {
    const [, name, words] = /^([^=]+)=(.+)$/s.exec(offer) ?? [];
    if (!name || !words) throw new SetupError(`--instructions "${offer}": write STEP=TEXT.`);
    return stepNamed(name.trim(), chain, "--instructions") === step ? words.trim() : [];
  });
}
