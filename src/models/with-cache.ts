import { sha256 } from "../base/json.js";
import { comparableMessages } from "./messages.js";
import type { ChatRequest, MeasuredModel, ModelInfo } from "./model.js";
import { replyStore } from "./reply-store.js";

/** Answers a repeated request from the folder. A reused reply keeps its original tokens and time. */
export function withCache(model: MeasuredModel, info: ModelInfo, folder: string): MeasuredModel {
  if (info.digest === undefined) return model;
  const store = replyStore(folder);
  // A user can forget to change the label that --weights gives, so what the server says of the weights counts too.
  const weights = info.digest + (info.traits ?? "");
  return {
    name: model.name,
    async chat(request, signal) {
      const key = sha256(JSON.stringify([weights, info.server, info.serverVersion, comparableRequest(request)]));
      const cached = store.get(key);
      if (cached) return { ...cached, reused: true };
      const reply = await model.chat(request, signal);
      const { transportRetries: _ofThisCall, ...kept } = reply;
      store.set(key, kept);
      return reply;
    },
  };
}

/**
 * The tag is part of the key, so that two epochs never share a reply even if their seeds collide. An agent's step is
 * left out: it is only a name for the call, and renaming a step should not lose its replies.
 */
export function comparableRequest(request: ChatRequest): object {
  // Asking for probabilities does not change a reply.
  if (!request.options) return { ...request, logprobs: undefined };
  const { messages, tag, original } = request;
  return { ...request, messages: comparableMessages(messages), tag: { ...tag, step: "" }, original: original?.path };
}
