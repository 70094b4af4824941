import type { Example } from "../answer/mitigation.js";
import { choicesOf, type NamedSetup, type StepChoice } from "../answer/setup/setup.js";
import { type BareStage, bareStages, learns, type Stage, withTeaching } from "../answer/stage.js";
import { SetupError } from "../base/errors.js";
import type { Step } from "../step/step.js";
import { type Lessons, lessonsOf } from "./lessons-file.js";
import { refuseStaleExamples } from "./stale-examples.js";

/** A set-up as it answers each step, with its examples and lessons, and as yet no model. */
export interface TaughtSetup<Taught extends Stage = Stage> {
  setup: NamedSetup;
  choices: readonly StepChoice[];
  stages: readonly Taught[];
  lessons?: Lessons;
}

/** Makes examples from labelled documents, for stages whose set-up holds none. */
type ExampleSource = (stages: readonly BareStage[]) => Promise<(stage: BareStage) => Example[]>;

export async function teach(
  setup: NamedSetup,
  steps: readonly Step[],
  makeExamples: ExampleSource,
): Promise<TaughtSetup> {
  const choices = choicesOf(setup, steps);
  const lessons = lessonsOf(choices);
  const bare = bareStages(choices);
  for (const stage of bare) refuseStaleExamples(stage, setup.source);
  for (const {
    kinds,
    choice,
    steps: [step],
  } of bare) {
    const needy = kinds.find(({ learnsFrom }) => learnsFrom === "pool");
    if (!needy || choice.pool) continue;
    throw new SetupError(
      `${needy.name} needs a pool of labelled documents at ${step.name}. "chaingrade optimize" makes one, and writes a set-up that names it.`,
    );
  }
  const lacking = bare.filter((stage) => learns(stage, "examples") && !stage.choice.example);
  const madeFor = lacking.length > 0 ? await makeExamples(lacking) : () => [];
  const stages = bare.map((stage) => {
    const { example } = stage.choice;
    const own = stage.steps.flatMap(({ name }) => lessons?.entries.filter(({ step }) => step === name) ?? []);
    return withTeaching(stage, {
      examples: learns(stage, "examples") ? (example ? [example].flat() : madeFor(stage)) : [],
      pool: stage.choice.pool ?? [],
      lessons: learns(stage, "lessons") ? own.map(({ fix }) => fix) : [],
    });
  });
  return { setup, choices, stages, lessons };
}
