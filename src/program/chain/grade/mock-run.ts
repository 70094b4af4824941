import type { Stage } from "../../../answer/stage.js";
import { SetupError } from "../../../base/errors.js";
import { present } from "../../../base/lists.js";
import { faultOn } from "../../../documents/document.js";
import { corruptionsOf, firstWrongValue, writtenParts } from "../../../grade/corruptions.js";
import { trialKey } from "../../../log/log-state.js";
import { parseInjections } from "../../../mock/injections.js";
import { type AnswerKey, type OracleSettings, oracle } from "../../../mock/oracle.js";
import type { Model } from "../../../models/model.js";
import type { MockSettings } from "../../../run/settings.js";
import type { ChainStep } from "../define/build-step.js";
import type { Driver } from "../execute.js";
import type { PerfectAgent, Turn } from "./perfect-agent.js";

/** The oracle of one run, and the way in which the run tells it the truth. */
export interface MockRun {
  model: Model;
  settings: OracleSettings;
  /** What it may look up, for each trial that has a call under way. */
  answerKeys: Map<string, () => Promise<AnswerKey>>;
}

/** Refuses an injection that could not apply to the `probes`. */
export async function mockFor(
  { inject, recall, falseFlags }: MockSettings,
  steps: readonly ChainStep[],
  probes: PerfectAgent[],
): Promise<MockRun> {
  const unlabelled = steps.find(({ expect }) => !expect)?.agent.name;
  if (unlabelled !== undefined) {
    throw new SetupError(`The mock answers from the labels, and ${unlabelled} has none. Run this chain with --model.`);
  }
  const injections = parseInjections(
    inject,
    steps.map(({ agent }) => agent),
  );
  for (const { step: name } of injections.filter(({ fault }) => fault === "wrong_value")) {
    for (const { turns, document } of probes) {
      const turn = present(
        turns.find(({ step }) => step.name === name),
        "step",
      );
      const wrong = await firstWrongValue(turn, corruptionsOf(turn)).catch((error) => {
        throw faultOn(document, error);
      });
      if (wrong) continue;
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
  turn: Turn,
): AnswerKey {
  const { answers, step } = turn;
  const isFatal = async (answer: unknown): Promise<boolean> =>
    Boolean((await perfect.outlook(index, answers, answer))?.length);
  const next = async (answer: unknown): Promise<AnswerKey> =>
    answerKeyFor(perfect, stage, index + 1, await perfect.turn(index + 1, { ...answers, [step.name]: answer }));
  return Object.assign(turn, { isFatal }, index + 1 < stage.index + stage.steps.length && { next });
}

/** Tells the mock the truth of a call that it is about to get. */
export function tellMock(
  mock: MockRun | undefined,
  perfect: PerfectAgent,
  epoch: number,
  ...[stage, { task, subject }, earlier, input]: Parameters<Driver["reply"]>
): void {
  mock?.answerKeys.set(trialKey(perfect.document.id, epoch), async () => {
    const whole = answerKeyFor(perfect, stage, stage.index, await perfect.turnOn(stage.index, earlier, input));
    const candidates = stage.kinds.some((kind) => kind.usesCandidates) ? whole.step.candidates?.(input) : undefined;
    if (!task.piece) return { ...whole, subject, inForm: task.inForm, candidates };
    const [step] = task.steps;
    const written = writtenParts(whole)[task.piece.index];
    const wellFormed = (value: unknown): unknown => step.parse(value).data;
    const expected = { written, answer: wellFormed(written), reference: wellFormed(written), returned: written };
    return {
      step,
      input: task.input,
      expected,
      schema: step.jsonSchema,
      wellFormed,
      isFatal: async () => true,
      inForm: task.inForm,
      candidates,
    };
  });
}
