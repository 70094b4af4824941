import { trialKey } from "../analysis/run-log.js";
import { SetupError } from "../base/errors.js";
import { present } from "../base/lists.js";
import type { AgentStep, Answers } from "../chain/agent-step.js";
import { onDocument } from "../chain/chain-error.js";
import { asWrongValue, corruptionsOf } from "../mock/corruptions.js";
import { parseInjections } from "../mock/injections.js";
import { type Crib, type OracleSettings, oracle } from "../mock/oracle.js";
import type { Model } from "../models/model.js";
import type { PerfectAgent } from "./perfect-agent.js";
import type { MockSettings } from "./settings.js";
import type { Unit } from "./unit.js";

/** The oracle of one run, and the way in which the run tells it the truth. */
export interface MockSetup {
  model: Model;
  settings: OracleSettings;
  /** What it may look up, for each trial that has a call under way. */
  cribs: Map<string, () => Crib>;
}

/** Refuses an injection that could not apply to the `probes`. */
export function mockFor(
  { inject, recall, falseFlags }: MockSettings,
  steps: AgentStep[],
  probes: PerfectAgent[],
): MockSetup {
  const injections = parseInjections(inject, steps);
  for (const { step: name, fault } of injections) {
    const index = steps.findIndex((step) => step.name === name);
    const canGoWrong = ({ turns, document }: PerfectAgent): boolean => {
      const turn = present(turns[index], "step");
      try {
        return corruptionsOf(turn).some((corruption) => asWrongValue(turn, corruption) !== undefined);
      } catch (error) {
        throw onDocument(document.id, error);
      }
    };
    if (fault === "wrong_value" && !probes.every(canGoWrong)) {
      throw new SetupError(
        `--inject: a wrong_value cannot apply to ${name}, where code can see every mistake. Inject another class.`,
      );
    }
  }
  const settings = { injections, recall, falseFlags };
  const cribs: MockSetup["cribs"] = new Map();
  return {
    settings,
    cribs,
    model: oracle(settings, ({ document, epoch }) => present(cribs.get(trialKey(document, epoch)), "crib")()),
  };
}

export function cribFor(
  perfect: PerfectAgent,
  unit: Pick<Unit, "index" | "steps">,
  index: number,
  answers: Answers,
): Crib {
  const turn = perfect.turn(index, answers);
  const isFatal = async (answer: unknown): Promise<boolean> =>
    (await perfect.outlook(index, answers, answer)).length > 0;
  const next = (answer: unknown): Crib => cribFor(perfect, unit, index + 1, { ...answers, [turn.step.name]: answer });
  return Object.assign(turn, { isFatal }, index + 1 < unit.index + unit.steps.length && { next });
}
