import { SetupError } from "../base/errors.js";
import { fingerprint, sameJson } from "../base/json.js";
import { count, present } from "../base/lists.js";
import { kebab } from "../base/settings.js";
import { listed } from "../base/words.js";
import type { Sampling } from "../models/model.js";
import type { Connection } from "./connection.js";
import type { Example, Mitigation, MitigationKind, Teaching } from "./mitigation.js";
import { fusedPairs, fusedSteps } from "./mitigations/fuse.js";
import { MITIGATIONS } from "./mitigations/index.js";
import { flagKeys, type StepChoice, type StepKeys } from "./setup/setup.js";
import { singleStep, type TaskMaker } from "./task.js";

/** A stage is what one task answers: one step, or two under `fuse`. A bare stage has no examples or lessons yet. */
export interface BareStage extends TaskMaker {
  /** The index of its first step. */
  index: number;
  /** The settings of its first step, which a fused second one shares. */
  choice: StepChoice;
  kinds: readonly MitigationKind[];
}

export interface Stage extends BareStage {
  teaching: Teaching;
  mitigations: Mitigation[];
}

/** A model as one role of one stage uses it. */
interface ModelUse {
  connection: Connection;
  sampling: Sampling;
}

/** A stage with its models. Where the verifier's connection or sampling equals the worker's, it is the same object. */
export interface ReadyStage extends Stage {
  worker: ModelUse;
  verifier: ModelUse;
  /** The settings that a frozen set-up must hold to send the same requests. */
  pinned: StepKeys;
}

type Mitigated = Pick<BareStage, "kinds" | "choice">;

export function bareStages(choices: readonly StepChoice[]): BareStage[] {
  const chain = choices.map(({ step }) => step);
  const pairs = fusedPairs(choices);
  return choices.flatMap((choice, index) => {
    const pair = pairs.find((steps) => steps.includes(choice.step));
    if (!pair) return [{ ...singleStep(choice.step, chain, choice.tools), index, choice, kinds: choice.kinds }];
    if (pair[0] !== choice.step) return [];
    const second = present(choices[index + 1], "step");
    requireSameSettings(choice, second);
    const kinds = MITIGATIONS.filter((kind) => [choice, second].some((one) => one.kinds.includes(kind)));
    return [{ ...fusedSteps(pair, chain), index, choice, kinds }];
  });
}

function requireSameSettings(first: StepChoice, second: StepChoice): void {
  if ([first, second].some(({ tools }) => tools === "native")) {
    throw new SetupError("fuse answers two steps in one JSON object, so it needs --tools text.");
  }
  const unlike = Object.keys(flagKeys.shape).filter(
    (key) => key !== "lessons" && !sameJson(Reflect.get(first, key), Reflect.get(second, key)),
  );
  if (unlike.length > 0) {
    throw new SetupError(
      `fuse answers ${first.step.name} and ${second.step.name} in one call, so they need the same ${listed(unlike.map(kebab))}.`,
    );
  }
}

/** The values of its mitigations' own settings. */
export function optionsOf({ kinds, choice }: Mitigated): Record<string, unknown> {
  return Object.fromEntries(
    kinds.flatMap(({ options = {} }) => Object.keys(options).map((key) => [key, Reflect.get(choice, key)])),
  );
}

export function withTeaching(stage: BareStage, teaching: Teaching): Stage {
  return {
    ...stage,
    teaching,
    mitigations: stage.kinds.map((kind) => kind.create({ ...teaching, options: optionsOf(stage) })),
  };
}

export const isByCode = ({ mitigations }: Pick<Stage, "mitigations">): boolean =>
  mitigations.some(({ solve }) => solve);
export const usesAttempts = ({ kinds }: Mitigated): boolean => kinds.some((kind) => kind.usesAttempts);
export const usesVerifier = ({ kinds }: Mitigated): boolean => kinds.some((kind) => kind.usesVerifier);
export const divides = ({ kinds }: Mitigated): boolean => kinds.some((kind) => kind.divides);
export const learns = ({ kinds }: Pick<BareStage, "kinds">, from: keyof Teaching): boolean =>
  kinds.some(({ learnsFrom }) => learnsFrom === from);

/** The examples that a frozen set-up holds. Under `split` there is one more, to replace one that equals the piece. */
export const examplesKept = (stage: Stage): readonly Example[] =>
  stage.teaching.examples.slice(0, stage.choice.examples + Number(divides(stage)));

/** The calls for one document, if every attempt fails and no vote is decided early. */
export function mostCalls(stage: Mitigated & Pick<Stage, "mitigations">, pieces = 1): number {
  if (isByCode(stage)) return 0;
  const attempts = usesAttempts(stage) ? stage.choice.attempts : 1;
  const each = stage.kinds.reduceRight(
    (inner, kind) => kind.mostCalls?.(inner, optionsOf(stage), stage.choice.step) ?? inner,
    1,
  );
  // Each piece has its attempts, and a check of the whole answer can ask for them all again.
  const isChecked = stage.mitigations.some(({ check, review }) => check ?? review);
  return (
    attempts * each * (divides(stage) ? pieces * (isChecked ? attempts : 1) : 1) +
    (attempts - 1) * count(stage.kinds, (kind) => kind.usesVerifier)
  );
}

/** A hash of the part of the stages' prompts that is the same for every document. */
export function briefsHash(stages: readonly BareStage[]): string {
  return fingerprint(
    stages.map(({ steps, brief: { duty, shape, tools } }) => [
      steps.map(({ name }) => name),
      duty,
      shape,
      tools?.map(({ name, description }) => [name, description]),
    ]),
  );
}
