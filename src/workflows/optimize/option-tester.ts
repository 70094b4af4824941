// Tries one option of one step on one document, and says whether it makes the final answer wrong ("loses" it).

import { setMaxListeners } from "node:events";
import { answerer } from "../../answer/answerer.js";
import type { ReadyStage } from "../../answer/stage.js";
import { fingerprint } from "../../base/json.js";
import { faultOn } from "../../documents/document.js";
import type { Oracle } from "../../mock/oracle.js";
import { InfraError } from "../../models/model.js";
import { execute, type StepDone } from "../../program/chain/execute.js";
import { answerKeyFor } from "../../program/chain/grade/answer-keys.js";
import type { PerfectAgent } from "../../program/chain/grade/perfect-agent.js";
import { routeChainCall } from "../../program/chain/program.js";
import { callModel } from "../../run/model-call.js";
import { type Job, schedule, Unfinished } from "../../run/scheduler.js";
import type { Watchdog } from "../../run/watchdog.js";
import type { EarlierAnswers } from "../../step/step.js";
import { withAnswer } from "../../step/step.js";

/** A document with its right answers, and with the answers that the winners of the earlier steps gave. */
export interface SearchDocument {
  perfect: PerfectAgent;
  answers: EarlierAnswers;
}

export interface TryResult {
  isLost: boolean;
  /** The step's answer was wrong, even if that did no harm. It is checked only under --count-slips. */
  hasSlipped?: boolean;
  /** Undefined if the step gave no usable answer. */
  done: StepDone | undefined;
  calls: number;
  seconds: number;
}

/** The search was stopped, or the infrastructure lost a call. The same command goes on from its stored replies. */
export class SearchStopped extends Error {}

export class OptionTester {
  /** Each request counts once, however many options make it, and whether or not it was stored. */
  readonly cost = { calls: 0, seconds: 0 };
  private readonly countedRequests = new Set<string>();

  constructor(
    private readonly seed: number,
    private readonly watchdog: Watchdog,
    private readonly mock: Oracle | undefined,
    private readonly countsSlips: boolean,
  ) {
    // Each try in flight listens to this signal, and Node would warn of a leak at the eleventh.
    setMaxListeners(0, watchdog.signal);
  }

  /** `stages` is the whole chain, with the option at `index`. Later steps run only if labels cannot tell the outcome. */
  async try(
    stages: readonly ReadyStage[],
    index: number,
    { perfect, answers }: SearchDocument,
    signal?: AbortSignal,
  ): Promise<TryResult> {
    try {
      const { done, ...cost } = await this.run(stages.slice(index, index + 1), { perfect, answers }, signal);
      if (!done) return { isLost: true, done, ...cost };
      const outlook = await perfect.outlook(index, answers, done.answer, done.output);
      const hasSlipped = this.countsSlips && (await perfect.isWrong(done));
      if (outlook) return { isLost: outlook.length > 0, hasSlipped, done, ...cost };
      const onward = { perfect, answers: withAnswer(answers, done.step, done.output) };
      const { done: last } = await this.run(stages.slice(index + 1), onward, signal);
      return { isLost: !last || (await perfect.differencesAtEnd(last.answer)).length > 0, hasSlipped, done, ...cost };
    } catch (error) {
      throw faultOn(perfect.document, error);
    }
  }

  /** Once `signal` has aborted, no further call is made. */
  private async run(
    stages: readonly ReadyStage[],
    { perfect, answers }: SearchDocument,
    signal?: AbortSignal,
  ): Promise<Omit<TryResult, "isLost">> {
    const result: Omit<TryResult, "isLost"> = { done: undefined, calls: 0, seconds: 0 };
    let isFinished = false;
    const job: Job = async ({ send }) => {
      const place = { document: perfect.document.id, epoch: 1 };
      const caller = { program: { route: routeChainCall }, place, seed: this.seed, send };
      const ask = answerer(async (call) => {
        if (signal?.aborted) throw new Unfinished();
        const { connection, request, reply } = await callModel(caller, call, (sent) =>
          this.mock?.expect(sent, call, () => answerKeyFor(perfect, call)),
        );
        const key = fingerprint([connection.name, request]);
        for (const tally of this.countedRequests.has(key) ? [result] : [result, this.cost]) {
          tally.calls++;
          tally.seconds += reply.seconds;
        }
        this.countedRequests.add(key);
        return reply;
      });
      const onStep = (done: StepDone): void => {
        result.done = done.stop ? undefined : done;
      };
      await execute(stages, perfect.document.text, ask, { onStep }, answers);
      isFinished = true;
    };
    await schedule([[job]], 1, this.watchdog).catch((error) => {
      throw error instanceof InfraError ? new SearchStopped(error.message) : error;
    });
    if (!isFinished) throw new SearchStopped();
    return result;
  }
}
