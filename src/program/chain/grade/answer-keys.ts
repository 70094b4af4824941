// What the mock is told about the calls of a chain.

import type { Call } from "../../../answer/answerer.js";
import { answerTurn } from "../../../answer/prompt.js";
import type { Task } from "../../../answer/task.js";
import { SetupError } from "../../../base/errors.js";
import { present } from "../../../base/lists.js";
import { faultOn } from "../../../documents/document.js";
import { groundedCorruptions } from "../../../grade/candidates.js";
import { corruptionsOf, firstWrongValue } from "../../../grade/corruptions.js";
import { type Question, writtenParts } from "../../../grade/question.js";
import { type AnswerKey, Oracle } from "../../../mock/oracle.js";
import type { MockSettings } from "../../../mock/settings.js";
import type { Reply } from "../../../models/model.js";
import { withAnswer } from "../../../step/step.js";
import { type ChainStep, visibleSteps } from "../define/build-step.js";
import type { PerfectAgent, Turn } from "./perfect-agent.js";

/** The mock of a chain. It refuses an injection that could not apply to the `probes`. */
export async function chainMock(
  settings: MockSettings,
  steps: readonly ChainStep[],
  probes: PerfectAgent[],
): Promise<Oracle> {
  const unlabelled = steps.find(({ expect }) => !expect)?.visible.name;
  if (unlabelled !== undefined) {
    throw new SetupError(`The mock answers from the labels, and ${unlabelled} has none. Run this chain with --model.`);
  }
  const mock = new Oracle(settings, visibleSteps(steps));
  for (const { step: name } of mock.settings.injections.filter(({ fault }) => fault === "wrong_value")) {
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
  return mock;
}

export async function answerKeyFor(perfect: PerfectAgent, { stage, task, prompt }: Call): Promise<AnswerKey> {
  const replyWith = (written: unknown): Reply => {
    const { content: text, toolCalls } = answerTurn(prompt, written);
    return { text, toolCalls };
  };
  const keyAt = (index: number, turn: Turn): AnswerKey => ({
    replyWith,
    ...turn,
    isFatal: async (answer) => Boolean((await perfect.outlook(index, turn.answers, answer))?.length),
    next:
      index + 1 < stage.index + stage.steps.length
        ? async (answer) => keyAt(index + 1, await perfect.turn(index + 1, withAnswer(turn.answers, turn.step, answer)))
        : undefined,
  });

  const { earlier, input } = task.piece?.of ?? task;
  const whole = await perfect.turnOn(stage.index, earlier, input);
  const key = task.piece ? { ...pieceOf(whole, task, task.piece.index), replyWith } : keyAt(stage.index, whole);
  const candidates = stage.kinds.some((kind) => kind.usesCandidates) && whole.step.candidates?.(input);
  return candidates
    ? { ...key, mistakes: () => groundedCorruptions(key, candidates), mayHaveNoWrongAnswer: true }
    : key;
}

function pieceOf(whole: Question, { steps: [step], input }: Task, index: number): Question {
  const written = writtenParts(whole)[index];
  const wellFormed = (value: unknown): unknown => step.parse(value).data;
  const answer = wellFormed(written);
  return {
    step,
    input,
    schema: step.jsonSchema,
    wellFormed,
    expected: { written, answer, reference: answer, returned: written },
  };
}
