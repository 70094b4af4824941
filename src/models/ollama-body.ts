// A request as Ollama takes it.

import { SetupError } from "../base/errors.js";
import { withoutUndefined } from "../base/settings.js";
import { argumentsObject, isMadeUpId, partsOfContent } from "./messages.js";
import type { Message, OriginalRequest, Sampling, UntaggedRequest } from "./model.js";
import { optionsToSend } from "./model.js";

/** Otherwise Ollama drops what does not fit, and says nothing. */
const NO_TRUNCATION = { truncate: false, shift: false };

const optionsOf = (sampling: Partial<Sampling>) => ({
  temperature: sampling.temperature,
  num_predict: sampling.maxTokens,
  num_ctx: sampling.context,
  top_k: sampling.topK,
  top_p: sampling.topP,
  min_p: sampling.minP,
  repeat_penalty: sampling.repeatPenalty,
  presence_penalty: sampling.presencePenalty,
  frequency_penalty: sampling.frequencyPenalty,
});

export function passedOnBody(model: string, seed: number, { body, replaced = {} }: OriginalRequest): object {
  const options = Object.assign({}, body.options, withoutUndefined(optionsOf(replaced)), { seed });
  return Object.assign({}, body, { model, think: replaced.think ?? body.think, options }, NO_TRUNCATION);
}

export function builtBody(model: string, request: UntaggedRequest): object {
  const { messages, tools, toolChoice, format, seed, options } = request;
  const sampling = optionsToSend(request);
  const own = Object.assign(
    { seed, stop: options?.stop },
    options?.api === "ollama" && options.extra,
    optionsOf(sampling),
  );
  if (options?.api === "openai") {
    // OpenAI's API has these defaults, and so has Ollama's own /v1, which the agent would otherwise have called.
    own.temperature ??= 1;
    own.top_p ??= 1;
  }
  return {
    model,
    messages: messages.flatMap((message) => turnsOf(message, options?.api === "ollama")),
    tools:
      toolChoice === "none"
        ? undefined
        : tools?.map(({ strict: _, ...tool }) => ({ type: "function", function: tool })),
    format,
    think: options?.effort === "max" ? "max" : sampling.think,
    keep_alive: options?.keepAlive,
    logprobs: options?.logprobs === undefined ? request.logprobs : true,
    top_logprobs: options?.logprobs || undefined,
    // Streamed, so that a slow reply can be told from a silent server.
    stream: true,
    options: own,
    ...NO_TRUNCATION,
  };
}

/** Ollama puts a message's images before its text, so only separate messages can keep another order. */
function turnsOf(message: Message, isOllamasOwn: boolean): object[] {
  const { role, content, toolCalls, resultOf, images, thinking } = message;
  const idOf = (id?: string): string | undefined => (isMadeUpId(id) ? undefined : id);
  const turn = {
    role: resultOf ? "tool" : role,
    content,
    thinking,
    tool_name: resultOf?.name,
    tool_call_id: idOf(resultOf?.id),
    tool_calls: toolCalls?.map((call) => ({
      id: idOf(call.id),
      function: { name: call.name, arguments: argumentsObject(call) },
    })),
  };
  if (!images) return [turn];
  const bytesOf = (url: string): string => {
    if (url.startsWith("data:")) return url.slice(url.indexOf(",") + 1);
    throw new SetupError("The agent names an image by its address, and Ollama fetches none. Send it as a data URL.");
  };
  const isOllamasOrder = message.imagesAt?.every((at) => at === 0) ?? content === "";
  if (isOllamasOwn || isOllamasOrder || toolCalls || resultOf) return [{ ...turn, images: images.map(bytesOf) }];
  return partsOfContent(message).map(({ text = "", image }) => ({
    ...turn,
    content: text,
    images: image && [bytesOf(image)],
  }));
}

/** The parts of an agent's request that `builtBody` has no place for. */
export function unsentToOllama({
  messages,
  tools,
  toolChoice,
  formatDetails = {},
  options,
}: UntaggedRequest): string[] {
  if (!options) return [];
  const hasBrokenCall = messages.some(({ toolCalls }) => toolCalls?.some((call) => typeof call.arguments === "string"));
  const isCarried = ([field, value]: [string, unknown]): boolean =>
    (field === "parallel_tool_calls" && value === true) ||
    (field === "chat_template_kwargs" && Object.keys(Object(value)).join() === "enable_thinking");
  const extra = Object.entries(options.api === "openai" ? (options.extra ?? {}) : {});
  return [
    toolChoice && toolChoice !== "none" && "tool_choice",
    (formatDetails.strict || tools?.some(({ strict }) => strict)) && "strict",
    formatDetails.name && "a schema's name",
    formatDetails.description && "a schema's description",
    messages.some(({ name }) => name) && "a message's name",
    hasBrokenCall && "arguments that are not an object",
    ...extra.map((entry) => entry[1] !== null && !isCarried(entry) && entry[0]),
    ...(options.untranslated ?? []),
  ].filter((name) => typeof name === "string");
}
