import { type NamedSetup, refuseOtherProgram } from "../../answer/setup/setup.js";
import { SetupError } from "../../base/errors.js";
import type { TimeLimit } from "../../step/time-limit.js";
import { type TaughtSetup, teach } from "../../teach/taught-setup.js";
import { type ChainStep, visibleSteps } from "./define/build-step.js";
import type { Chain } from "./define/define-chain.js";
import { examplesFrom } from "./examples.js";
import { stepsFor } from "./grade/perfect-agent.js";

/** A chain under a set-up, with what labelled documents teach it, and as yet no model. */
export interface Assembly extends TaughtSetup {
  chain: Chain;
  /** The chain has no documents of its own, and has taken the run's for its cases. */
  usesRunDocuments?: boolean;
  traps: readonly string[];
  timeLimit: TimeLimit;
  steps: ChainStep[];
}

export async function assemble(
  chain: Chain,
  setup: NamedSetup,
  traps: readonly string[],
  timeLimit: TimeLimit,
): Promise<Assembly> {
  const { name } = chain.definition;
  if (chain.steps.length === 0) throw new SetupError(`Chain ${name} has no steps. Add them with .step({ … }).`);
  refuseOtherProgram(setup, name);
  const steps = stepsFor(chain, traps, timeLimit);
  const taught = await teach(chain.fields ? { ...setup, fields: chain.fields } : setup, visibleSteps(steps), (stages) =>
    examplesFrom(chain, steps, stages),
  );
  return { ...taught, chain, traps, timeLimit, steps };
}
