// Tries one option of one step on one document, and says whether it makes the final answer wrong ("loses" it).

import { answerer } from "../../../answer/answerer.js";
import type { ReadyStage } from "../../../answer/stage.js";
import { faultOn } from "../../../documents/document.js";
import type { Oracle } from "../../../mock/oracle.js";
import { callModel } from "../../../run/model-call.js";
import type { TryResult } from "../../../search/contest.js";
import type { OptimizeSettings } from "../../../search/settings.js";
import type { Trials, TryCost } from "../../../search/trials.js";
import type { EarlierAnswers } from "../../../step/step.js";
import { withAnswer } from "../../../step/step.js";
import { execute, type StepDone } from "../execute.js";
import { answerKeyFor } from "../grade/answer-keys.js";
import type { PerfectAgent } from "../grade/perfect-agent.js";
import { routeChainCall } from "../program.js";

/** A document with its right answers, and with the answers that the winners of the earlier steps gave. */
export interface SearchDocument {
  perfect: PerfectAgent;
  answers: EarlierAnswers;
}

export interface StepTry extends TryResult {
  /** Undefined if the step gave no usable answer. */
  done: StepDone | undefined;
}

export class OptionTester {
  constructor(
    private readonly trials: Trials,
    private readonly mock: Oracle | undefined,
    private readonly settings: Pick<OptimizeSettings, "seed" | "countSlips">,
  ) {}

  /** `stages` is the whole chain, with the option at `index`. Later steps run only if labels cannot tell the outcome. */
  async try(
    stages: readonly ReadyStage[],
    index: number,
    { perfect, answers }: SearchDocument,
    signal?: AbortSignal,
  ): Promise<StepTry> {
    try {
      const [done, cost] = await this.run(stages.slice(index, index + 1), { perfect, answers }, signal);
      if (!done) return { outcome: "stopped", flaws: 0, done, ...cost };
      const attempts = done.answered.by === "model" ? done.answered.attempts : [];
      const wasAskedAgain =
        attempts.length > 1 || attempts.some(({ sample }) => sample.repaired && sample.repaired.by !== "reading");
      const extraTokens = wasAskedAgain ? cost.tokens * (1 - 1 / cost.calls) : 0;
      let differences = await perfect.outlook(index, answers, done.answer, done.output);
      if (!differences) {
        const onward = { perfect, answers: withAnswer(answers, done.step, done.output) };
        const [last] = await this.run(stages.slice(index + 1), onward, signal);
        if (last) differences = await perfect.differencesAtEnd(last.answer);
      }
      // A visible error that was only made silent counts against the option.
      if (differences?.length !== 0)
        return {
          outcome: "wrong",
          flaws: Number(attempts.some(({ sample }) => sample.repaired)),
          extraTokens,
          done,
          ...cost,
        };
      // A slip is an answer that was wrong, and did no harm.
      const hasSlipped = this.settings.countSlips && (await perfect.isWrong(done));
      return { outcome: hasSlipped ? "slipped" : "kept", flaws: Number(hasSlipped), extraTokens, done, ...cost };
    } catch (error) {
      throw faultOn(perfect.document, error);
    }
  }

  private run(
    stages: readonly ReadyStage[],
    { perfect, answers }: SearchDocument,
    signal?: AbortSignal,
  ): Promise<[StepDone | undefined, TryCost]> {
    return this.trials.run(async ({ send }) => {
      const place = { document: perfect.document.id, epoch: 1 };
      const caller = { program: { route: routeChainCall }, place, seed: this.settings.seed, send };
      const ask = answerer(async (call) => {
        const made = await callModel(caller, call, (sent) =>
          this.mock?.expect(sent, call, () => answerKeyFor(perfect, call)),
        );
        return made.reply;
      });
      let last: StepDone | undefined;
      const onStep = (done: StepDone): void => {
        last = done.stop ? undefined : done;
      };
      await execute(stages, perfect.document.text, ask, { onStep }, answers);
      return last;
    }, signal);
  }
}
