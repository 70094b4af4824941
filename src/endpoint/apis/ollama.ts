// Ollama's POST /api/chat and /api/generate.

import { z } from "zod";
import { exactJson } from "../../base/exact-json.js";
import { argumentsObject, callFromJson, isMadeUpId } from "../../models/messages.js";
import type { AgentOptions, Message, OriginalRequest, Piece } from "../../models/model.js";
import type { AgentReply, Api, Exchange, Refusal, StreamWriter } from "./api.js";
import {
  figure,
  functionTools,
  inert,
  jsonObject,
  keepAlive,
  maybe,
  otherFields,
  parseBody,
  requestOf,
  samplingOf,
  sharedSampling,
  stopWords,
  thinkingOf,
  toggle,
  Untranslated,
  unlessEmpty,
  word,
} from "./reading.js";

const images = maybe(z.array(z.string()));

const turn = z.looseObject({
  role: z.enum(["system", "user", "assistant", "tool"]),
  content: word,
  thinking: word,
  images,
  tool_calls: maybe(
    z.array(z.object({ id: word, function: z.object({ name: z.string(), arguments: maybe(jsonObject) }) })),
  ),
  tool_name: word,
  tool_call_id: word,
});

const optionsSchema = z.looseObject({ ...sharedSampling, stop: stopWords, num_predict: figure, num_ctx: figure });

const common = z.looseObject({
  model: word,
  tools: functionTools,
  format: maybe(z.union([z.literal(["json", ""]), jsonObject])),
  think: maybe(z.union([z.boolean(), z.string()])),
  stream: toggle,
  options: maybe(optionsSchema),
  keep_alive: keepAlive,
  logprobs: toggle,
  top_logprobs: maybe(z.int().nonnegative()),
  // chaingrade always turns these two off.
  truncate: inert,
  shift: inert,
});

const chatSchema = common.extend({ messages: z.array(turn) });
const generateSchema = common.extend({ prompt: word, system: word, images });

function messageOfTurn({
  role,
  content = "",
  thinking,
  images,
  tool_calls: calls = [],
  tool_name: name,
  tool_call_id: id,
}: Partial<z.output<typeof turn>>): Message {
  return {
    role: role === "tool" ? "user" : (role ?? "user"),
    content,
    thinking: thinking || undefined,
    toolCalls: unlessEmpty(
      calls.map(({ id, function: call }) => callFromJson(call.name, exactJson(call.arguments ?? {}), id)),
    ),
    resultOf: role === "tool" ? { id, name } : undefined,
    images: unlessEmpty(
      images?.map((data) => `data:image/${data.startsWith("/9j/") ? "jpeg" : "png"};base64,${data}`) ?? [],
    ),
  };
}

/** What the model said, as one route words it. */
type Said = (piece: Piece, calls?: object[]) => object;

function exchangeOf(
  body: z.output<typeof common>,
  messages: Message[],
  untranslated: Untranslated,
  original: OriginalRequest,
  said: Said,
): Exchange {
  const { model, tools, format, think, stream = true, options: own } = body;
  const options: AgentOptions = {
    api: "ollama",
    ...samplingOf(own),
    ...thinkingOf(think),
    // In Ollama's API a negative limit means that there is none, and a negative seed that it is random.
    maxTokens: (own?.num_predict ?? 0) > 0 ? own?.num_predict : undefined,
    context: own?.num_ctx,
    stop: own?.stop,
    keepAlive: body.keep_alive,
    logprobs: body.logprobs ? (body.top_logprobs ?? 0) : undefined,
    extra: unlessEmpty(otherFields(own ?? {}, optionsSchema)),
    untranslated: untranslated.names,
  };
  const head = { model, created_at: new Date(0).toISOString() };
  const last = (reply: AgentReply, piece: Piece) => {
    const { toolCalls, isCutOff, logprobs, envelope } = reply;
    const calls = toolCalls.map((call, index) => ({
      id: envelope?.api === "ollama" && isMadeUpId(call.id) ? undefined : call.id,
      function: { index, name: call.name, arguments: argumentsObject(call) },
    }));
    const counts = { prompt_eval_count: reply.promptTokens ?? 0, eval_count: reply.outputTokens ?? 0 };
    const ending = envelope?.api === "ollama" ? envelope.top : { done_reason: isCutOff ? "length" : "stop", ...counts };
    return { ...head, ...said(piece, unlessEmpty(calls)), logprobs, done: true, ...ending };
  };
  const line = (value: unknown): string => `${exactJson(value)}\n`;
  const piece = (next: Piece): string => line({ ...head, ...said(next), done: false });
  const nothing = { text: "", thinking: "" };
  const writer: StreamWriter = {
    contentType: "application/x-ndjson",
    start: () => "",
    piece,
    end: (reply) => line(last(reply, nothing)),
    error: (refusal) => line(ollamaError(refusal)),
    // Ollama's clients parse every line, so even this has to be a piece of the reply.
    keepAlive: piece(nothing),
    passOn: { event: (event) => `${event}\n`, end: "" },
  };
  return {
    request: requestOf(
      model,
      { messages, tools, format: format || undefined },
      options,
      (own?.seed ?? -1) < 0 ? undefined : own?.seed,
    ),
    original,
    whole: (reply) => last(reply, { text: reply.text, thinking: reply.thinking ?? "" }),
    stream: stream ? writer : undefined,
  };
}

const ollamaError = ({ message, envelope }: Refusal): unknown =>
  envelope?.api === "ollama" ? envelope.top : { error: message };

export const ollamaChat: Api = {
  read(given) {
    const body = parseBody(chatSchema, given);
    const untranslated = new Untranslated();
    untranslated.note(otherFields(body, chatSchema));
    for (const message of body.messages) untranslated.note(otherFields(message, turn));
    const original: OriginalRequest = { api: "ollama", path: "/api/chat", body: Object(given) };
    return exchangeOf(body, body.messages.map(messageOfTurn), untranslated, original, ({ text, thinking }, calls) => ({
      message: { role: "assistant", content: text, thinking: thinking || undefined, tool_calls: calls },
    }));
  },
  error: ollamaError,
};

export const ollamaGenerate: Api = {
  read(given) {
    const body = parseBody(generateSchema, given);
    const untranslated = new Untranslated();
    const { raw, ...others } = otherFields(body, generateSchema);
    untranslated.note({ ...others, raw: raw || null });
    const system = body.system ? [messageOfTurn({ role: "system", content: body.system })] : [];
    const messages = [...system, messageOfTurn({ role: "user", content: body.prompt, images: body.images })];
    const original: OriginalRequest = { api: "ollama", path: "/api/generate", body: Object(given) };
    return exchangeOf(body, messages, untranslated, original, ({ text, thinking }) => ({
      response: text,
      thinking: thinking || undefined,
    }));
  },
  error: ollamaError,
};
