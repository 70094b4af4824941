import { SetupError } from "../base/errors.js";
import { present } from "../base/lists.js";
import type { AgentStep, Answers } from "../chain/agent-step.js";
import { onDocument } from "../chain/chain-error.js";
import type { Stage } from "../execution/stage.js";
import { asWrongValue, corruptionsOf } from "../grading/corruptions.js";
import type { PerfectAgent } from "../grading/perfect-agent.js";
import { trialKey } from "../log/log-state.js";
import { parseInjections } from "../mock/injections.js";
import { type AnswerKey, type OracleSettings, oracle } from "../mock/oracle.js";
import type { Model } from "../models/model.js";
import type { MockSettings } from "./settings.js";

/** The oracle of one run, and the way in which the run tells it the truth. */
export interface MockRun {
  model: Model;
  settings: OracleSettings;
  /** What it may look up, for each trial that has a call under way. */
  answerKeys: Map<string, () => AnswerKey>;
}

/** Refuses an injection that could not apply to the `probes`. */
export function mockFor(
  { inject, recall, falseFlags }: MockSettings,
  steps: AgentStep[],
  probes: PerfectAgent[],
): MockRun {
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
  const answerKeys: MockRun["answerKeys"] = new Map();
  return {
    settings,
    answerKeys,
    model: oracle(settings, ({ document, epoch }) => present(answerKeys.get(trialKey(document, epoch)), "answerKey")()),
  };
}

export function answerKeyFor(
  perfect: PerfectAgent,
  stage: Pick<Stage, "index" | "steps">,
  index: number,
  answers: Answers,
): AnswerKey {
  const turn = perfect.turn(index, answers);
  const isFatal = async (answer: unknown): Promise<boolean> =>
    (await perfect.outlook(index, answers, answer)).length > 0;
  const next = (answer: unknown): AnswerKey =>
    answerKeyFor(perfect, stage, index + 1, { ...answers, [turn.step.name]: answer });
  return Object.assign(turn, { isFatal }, index + 1 < stage.index + stage.steps.length && { next });
}
