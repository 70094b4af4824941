import { randomFor } from "../base/random.js";
import type { CallTag, MeasuredReply, Prompt, Sampling } from "../models/model.js";
import type { Calling } from "../run/schedule.js";
import type { Connection } from "./connection.js";
import type { Call } from "./mitigation.js";
import { isByCode, type Stage } from "./stage.js";
import { hasThought, refuseCrampedThinking } from "./thinking-check.js";

/** A model as one role of one stage uses it. */
interface ModelUse {
  connection: Connection;
  sampling: Sampling;
}

/** A stage with its models, and every size settled. */
export interface ReadyStage extends Stage {
  worker: ModelUse;
  verifier: ModelUse;
}

export interface Order extends ModelUse {
  tag: CallTag;
  prompt: Prompt;
  seed: number;
  rank: readonly number[];
  /** The user chose the limit on a reply's tokens. */
  hasOwnLimit: boolean;
}

/** The mitigation is not part of a call's seed, so two runs make the same calls until their answers part. */
export function orderOf(stage: ReadyStage, call: Call, runSeed: number, document: number, epoch: number): Order {
  const { role, n, attempt, prompt } = call;
  const step = stage.steps[0].name;
  const { connection, sampling } = stage[role];
  return {
    connection,
    sampling,
    tag: { document, epoch, step, role, n },
    prompt,
    seed: randomFor(runSeed, document, epoch, step, role, n).int(0, 2 ** 31 - 1),
    rank: [stage.index, attempt, Number(role === "verifier"), document, epoch],
    hasOwnLimit: stage.choice.maxTokens !== undefined,
  };
}

/** Makes the call. It throws the InfraError that loses it. */
export function* send(order: Order): Calling<{ reply: MeasuredReply; thoughtUnasked: boolean }> {
  const { connection, sampling, tag, prompt, seed, rank } = order;
  const reply = yield { connection, rank, request: Object.assign({}, prompt, { sampling, seed, tag }) };
  // A model that is no server's has no request to ignore.
  if (!order.hasOwnLimit && connection.info.server !== undefined) {
    refuseCrampedThinking(connection.name, order, reply, connection.thinksUnasked === true);
  }
  const thoughtUnasked = sampling.think === false && hasThought(reply);
  connection.thinksUnasked ||= thoughtUnasked;
  return { reply, thoughtUnasked };
}

/** Loads each model, so that one which cannot load fails early. The first that is needed is loaded last, and stays. */
export async function warmUp(stages: readonly ReadyStage[], signal: AbortSignal): Promise<void> {
  const uses = stages.filter((stage) => !isByCode(stage)).flatMap(({ worker, verifier }) => [worker, verifier]);
  const firsts = uses.filter(
    (use, index) => uses.findIndex(({ connection }) => connection === use.connection) === index,
  );
  for (const { connection, sampling } of firsts.toReversed()) await connection.warmUp(sampling, signal);
}
