import { SetupError } from "../base/errors.js";
import type { Step } from "../chain/build-step.js";
import type { Chain } from "../chain/define-chain.js";
import type { Patience } from "../chain/patience.js";
import { choicesOf, type NamedSetup, refuseOtherChain, type StepChoice } from "../execution/setup.js";
import { bareStages, learns, type Stage, taught } from "../execution/stage.js";
import { stepsFor } from "../grading/perfect-agent.js";
import { examplesFrom } from "./examples.js";
import { type Lessons, lessonsOf } from "./lessons-file.js";
import { refuseStaleExamples } from "./stale-examples.js";

/** A chain under a set-up, with what labelled documents teach it, and as yet no model. */
export interface Assembly {
  chain: Chain;
  /** The chain has no documents of its own, and has taken the run's for its cases. */
  borrows?: boolean;
  setup: NamedSetup;
  traps: readonly string[];
  patience: Patience;
  steps: Step[];
  choices: StepChoice[];
  stages: Stage[];
  lessons?: Lessons;
}

export async function assemble(
  chain: Chain,
  setup: NamedSetup,
  traps: readonly string[],
  patience: Patience,
): Promise<Assembly> {
  const { name } = chain.definition;
  if (chain.steps.length === 0) throw new SetupError(`Chain ${name} has no steps. Add them with .step({ … }).`);
  refuseOtherChain(setup, name);
  const steps = stepsFor(chain, traps, patience);
  const choices = choicesOf(
    setup,
    steps.map(({ agent }) => agent),
  );
  const lessons = lessonsOf(choices);
  const bare = bareStages(choices);
  for (const stage of bare) refuseStaleExamples(stage, setup.source);
  const needsExample = bare.filter((stage) => learns(stage, "examples") && !stage.choice.example);
  const examplesFor = needsExample.length > 0 ? await examplesFrom(chain, steps, needsExample) : undefined;
  const stages = bare.map((stage) => {
    const { example } = stage.choice;
    const own = stage.steps.flatMap((step) => lessons?.entries.filter((entry) => entry.step === step.name) ?? []);
    return taught(stage, {
      examples:
        examplesFor && needsExample.includes(stage)
          ? examplesFor(stage)
          : example && learns(stage, "examples")
            ? [example].flat()
            : [],
      lessons: learns(stage, "lessons") ? own.map(({ fix }) => fix) : [],
    });
  });
  return { chain, setup, traps, patience, steps, choices, stages, lessons };
}
