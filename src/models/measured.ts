import { z } from "zod";
import { messageOf, SetupError } from "../base/errors.js";
import { nestsDeeperThan } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { clip } from "../base/words.js";
import { InfraError, type MeasuredModel, type MeasuredReply, type Model, type Reply, replySchema } from "./model.js";
import { unsureIn } from "./unsure.js";

const KEPT_OF_OVERSIZED = 2000;

/**
 * Wraps any model, a user's own included. Each reply is validated, timed and limited in size, and each unexpected error
 * becomes an InfraError.
 */
export function measured(model: Model): MeasuredModel {
  return {
    name: model.name,
    async chat(request, signal) {
      const started = performance.now();
      let returned: Reply;
      try {
        returned = await model.chat(request, signal);
      } catch (error) {
        if (signal.aborted || error instanceof SetupError || error instanceof InfraError) throw error;
        throw new InfraError("unknown", clip(messageOf(error), 500));
      }
      const { data: reply, error } = replySchema.safeParse(returned);
      if (error) {
        throw new SetupError(`chat() of model ${model.name} must return { text, … }.\n${z.prettifyError(error)}`);
      }
      if (reply.logprobs) reply.unsure = unsureIn(reply.text, reply.logprobs);
      // Only an agent that has asked for them needs them all.
      if (!request.options) delete reply.logprobs;
      const clock = reply.seconds === undefined ? "wall" : (reply.clock ?? "server");
      return bounded(Object.assign(reply, { seconds: reply.seconds ?? (performance.now() - started) / 1000, clock }));
    },
  };
}

function bounded(reply: MeasuredReply): MeasuredReply {
  const { toolCalls = [], thinking } = reply;
  const fits =
    !toolCalls.some((call) => nestsDeeperThan(call.arguments, LIMITS.replyNesting)) &&
    reply.text.length + (thinking?.length ?? 0) + JSON.stringify(toolCalls).length <= LIMITS.replyCharacters;
  if (fits) return reply;
  const text = clip(reply.text, KEPT_OF_OVERSIZED);
  return { ...reply, text, toolCalls: undefined, thinking: undefined, stop: "oversized" };
}
