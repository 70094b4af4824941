import { choicesOf, type NamedSetup, refuseOtherChain, type StepChoice } from "../../answer/setup/setup.js";
import { bareStages, learns, type Stage, taught } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import type { TimeLimit } from "../../step/time-limit.js";
import { examplesFrom } from "../../teach/examples.js";
import { type Lessons, lessonsOf } from "../../teach/lessons-file.js";
import { refuseStaleExamples } from "../../teach/stale-examples.js";
import type { ChainStep } from "./define/build-step.js";
import type { Chain } from "./define/define-chain.js";
import { stepsFor } from "./grade/perfect-agent.js";

/** A chain under a set-up, with what labelled documents teach it, and as yet no model. */
export interface Assembly {
  chain: Chain;
  /** The chain has no documents of its own, and has taken the run's for its cases. */
  usesRunDocuments?: boolean;
  setup: NamedSetup;
  traps: readonly string[];
  timeLimit: TimeLimit;
  steps: ChainStep[];
  choices: StepChoice[];
  stages: Stage[];
  lessons?: Lessons;
}

export async function assemble(
  chain: Chain,
  setup: NamedSetup,
  traps: readonly string[],
  timeLimit: TimeLimit,
): Promise<Assembly> {
  const { name } = chain.definition;
  if (chain.steps.length === 0) throw new SetupError(`Chain ${name} has no steps. Add them with .step({ … }).`);
  refuseOtherChain(setup, name);
  const steps = stepsFor(chain, traps, timeLimit);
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
  return { chain, setup, traps, timeLimit, steps, choices, stages, lessons };
}
