// The one way in which a call reaches a model.

import type { Call } from "../answer/answerer.js";
import { hasThought, refuseCutOffThinking } from "../answer/thinking-check.js";
import { type CallTag, type ChatRequest, InfraError, type MeasuredReply, optionsToSend } from "../models/model.js";
import type { Place, Program, Route } from "./program.js";
import type { JobContext } from "./scheduler.js";

export const LARGEST_SEED = 2 ** 31 - 1;

/** An InfraError that knows which call it lost. */
export class LostCall extends InfraError {
  constructor(
    readonly tag: CallTag,
    { reason, message, transportRetries }: InfraError,
  ) {
    super(reason, message);
    this.transportRetries = transportRetries;
  }
}

/** What all the calls of one try have in common. */
export interface Caller {
  program: Pick<Program, "route">;
  place: Place;
  /** The run's seed. */
  seed: number;
  send: JobContext["send"];
}

export interface ModelCall extends Route {
  reply: MeasuredReply;
  /** The model thought, although the request told it not to. */
  thoughtUnasked: boolean;
}

export const tagOf = ({ stage, role, n }: Call, { document, epoch }: Place): CallTag => ({
  document,
  epoch,
  step: stage.steps[0].name,
  role,
  n,
});

/** `onRequest` sees the request before it is sent. */
export async function callModel(
  { program, place, seed, send }: Caller,
  call: Call,
  onRequest?: (request: ChatRequest) => void,
): Promise<ModelCall> {
  const route = await program.route(call, place, seed);
  const { connection, request } = route;
  onRequest?.(request);
  const rank = [call.stage.index, call.attempt, Number(call.role === "verifier"), place.document, place.epoch];
  const reply = await send({ connection, request, rank }).catch((error: unknown) => {
    throw error instanceof InfraError ? new LostCall(request.tag, error) : error;
  });
  // Only a server can ignore a request not to think. A model of the user's own does what its code says.
  if (route.hasDefaultLimit && connection.info.server !== undefined) {
    refuseCutOffThinking(connection.name, request, reply, connection.thinksUnasked === true);
  }
  const thoughtUnasked = optionsToSend(request).think === false && hasThought(reply);
  connection.thinksUnasked ||= thoughtUnasked;
  return { reply, thoughtUnasked, ...route };
}
