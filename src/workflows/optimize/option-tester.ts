// Tries one option of one step on one document, and says whether the document is lost by it.

import { orderOf, type ReadyStage, send } from "../../answer/requests.js";
import { fingerprint } from "../../base/json.js";
import { faultOn } from "../../documents/document.js";
import { InfraError } from "../../models/model.js";
import { execute, type StepDone } from "../../program/chain/execute.js";
import { type MockRun, tellMock } from "../../program/chain/grade/mock-run.js";
import type { PerfectAgent } from "../../program/chain/grade/perfect-agent.js";
import { type Job, schedule } from "../../run/schedule.js";
import type { Watchdog } from "../../run/watchdog.js";
import type { EarlierAnswers } from "../../step/step.js";

/** A document on its way through the search, with the answers of the winners so far. */
export interface Runner {
  perfect: PerfectAgent;
  answers: EarlierAnswers;
}

export interface Try {
  isLost: boolean;
  /** The answer was wrong, whether or not that lost the document. Looked for only where slips count. */
  hasSlipped?: boolean;
  /** Undefined after a stop. */
  done: StepDone | undefined;
  calls: number;
  seconds: number;
}

/** The search was stopped, or the infrastructure lost a call. The same command goes on from its stored replies. */
export class SearchStopped extends Error {}

export class OptionTester {
  /** Each request counts once, however many options make it, and whether or not it was stored. */
  readonly cost = { calls: 0, seconds: 0 };
  private readonly made = new Set<string>();

  constructor(
    private readonly seed: number,
    private readonly watchdog: Watchdog,
    private readonly mock: MockRun | undefined,
    private readonly countsSlips: boolean,
  ) {}

  /** `stages` are the whole chain with the option at `index`. The later ones run only where no label can tell. */
  async try(stages: readonly ReadyStage[], index: number, { perfect, answers }: Runner): Promise<Try> {
    try {
      const { done, ...cost } = await this.run(stages.slice(index, index + 1), perfect, answers);
      if (!done) return { isLost: true, done, ...cost };
      const outlook = await perfect.outlook(index, answers, done.answer, done.output);
      const hasSlipped = this.countsSlips && (await perfect.isWrong(done));
      if (outlook) return { isLost: outlook.length > 0, hasSlipped, done, ...cost };
      const { done: last } = await this.run(stages.slice(index + 1), perfect, {
        ...answers,
        [done.step.name]: done.output,
      });
      return { isLost: !last || (await perfect.differencesAtEnd(last.answer)).length > 0, hasSlipped, done, ...cost };
    } catch (error) {
      throw faultOn(perfect.document, error);
    }
  }

  private async run(
    stages: readonly ReadyStage[],
    perfect: PerfectAgent,
    answers: EarlierAnswers,
  ): Promise<Omit<Try, "isLost">> {
    const { seed, watchdog, mock, made, cost } = this;
    const result: Omit<Try, "isLost"> = { done: undefined, calls: 0, seconds: 0 };
    let isFinished = false;
    async function* job(): Job {
      yield* execute(
        stages,
        perfect.document.text,
        {
          *reply(stage, call, earlier, input) {
            tellMock(mock, perfect, 1, stage, call, earlier, input);
            const order = orderOf(stage, call, seed, perfect.document.id, 1);
            const { reply } = yield* send(order);
            const key = fingerprint([order.connection.name, order.prompt, order.sampling, order.tag]);
            for (const tally of made.has(key) ? [result] : [result, cost]) {
              tally.calls++;
              tally.seconds += reply.seconds;
            }
            made.add(key);
            return reply;
          },
          onStep(done) {
            result.done = done.stop ? undefined : done;
          },
        },
        answers,
      );
      isFinished = true;
    }
    await schedule([[job()]].values(), 1, watchdog).catch((error) => {
      throw error instanceof InfraError ? new SearchStopped(error.message) : error;
    });
    if (!isFinished) throw new SearchStopped();
    return result;
  }
}
