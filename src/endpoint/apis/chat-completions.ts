// OpenAI's POST /v1/chat/completions.

import { z } from "zod";
import { isRecord, valueAt } from "../../base/json.js";
import type { Part } from "../../models/messages.js";
import { argumentsJson, callFromJson, contentOfParts } from "../../models/messages.js";
import type { AgentOptions, Message } from "../../models/model.js";
import type { AgentReply, Api, Refusal, StreamWriter } from "./api.js";
import { codeOfRefusal, EVENT_STREAM, serverEvent } from "./api.js";
import {
  figure,
  formatOf,
  functionTools,
  inert,
  keepAlive,
  maybe,
  otherFields,
  parseBody,
  requestOf,
  samplingOf,
  schemaFields,
  sharedSampling,
  stopWords,
  textOrParts,
  thinkingOf,
  toggle,
  Untranslated,
  unlessEmpty,
  unsupported,
  word,
} from "./reading.js";

const part = z.discriminatedUnion("type", [
  z.looseObject({ type: z.literal("text"), text: z.string() }),
  z.looseObject({
    type: z.literal("image_url"),
    image_url: z.preprocess(
      (value) => (typeof value === "string" ? { url: value } : value),
      z.object({ url: z.string(), detail: word }),
    ),
  }),
]);

const turn = z.looseObject({
  role: z.enum(["system", "developer", "user", "assistant", "tool"]),
  content: textOrParts(part),
  name: word,
  reasoning: word,
  reasoning_content: word,
  thinking: word,
  tool_calls: maybe(z.array(z.object({ id: word, function: z.object({ name: z.string(), arguments: z.string() }) }))),
  tool_call_id: word,
});

const bodySchema = z.looseObject({
  model: word,
  messages: z.array(turn),
  tools: functionTools,
  tool_choice: maybe(
    z.union([
      z.enum(["auto", "none", "required"]),
      z.object({ function: z.object({ name: z.string() }) }).transform((choice) => choice.function),
    ]),
  ),
  response_format: maybe(
    z.object({ type: z.enum(["text", "json_object", "json_schema"]), json_schema: maybe(z.object(schemaFields)) }),
  ),
  stream: toggle,
  stream_options: maybe(z.object({ include_usage: toggle })),
  ...sharedSampling,
  repetition_penalty: figure,
  max_tokens: figure,
  max_completion_tokens: figure,
  stop: stopWords,
  reasoning_effort: word,
  reasoning: maybe(z.looseObject({ effort: word })),
  keep_alive: keepAlive,
  logprobs: toggle,
  top_logprobs: maybe(z.int().nonnegative()),
  n: unsupported("ask for one reply at a time", 1),
  functions: unsupported("use tools"),
  user: inert,
  metadata: inert,
  store: inert,
});

type Body = z.output<typeof bodySchema>;

function messageOfTurn(given: z.output<typeof turn>, untranslated: Untranslated): Message {
  const { role, content, name, tool_calls: calls, tool_call_id: id } = given;
  untranslated.note(otherFields(given, turn));
  const parts = content.map(({ type: _type, text, image_url: image, ...others }): Part => {
    const { url = "", detail = "auto" } = Object(image);
    untranslated.note({ ...others, detail: detail === "auto" ? null : detail });
    return image ? { image: url } : { text: String(text) };
  });
  return {
    role: role === "developer" ? "system" : role === "tool" ? "user" : role,
    ...contentOfParts(parts),
    name: role === "tool" ? undefined : name,
    thinking: given.reasoning_content || given.reasoning || given.thinking || undefined,
    toolCalls: unlessEmpty(
      calls?.map((call) => callFromJson(call.function.name, call.function.arguments, call.id)) ?? [],
    ),
    resultOf: role === "tool" ? { id, name } : undefined,
  };
}

export const chatCompletions: Api = {
  read(given) {
    const body = parseBody(bodySchema, given);
    const { tools, tool_choice: choice, response_format: format, reasoning: { effort, ...reasoning } = {} } = body;
    const untranslated = new Untranslated();
    untranslated.note(reasoning);
    const prompt = {
      messages: body.messages.map((one) => messageOfTurn(one, untranslated)),
      tools,
      toolChoice: choice === "auto" ? undefined : choice,
      ...formatOf(format?.type, format?.json_schema),
    };
    const isThinking = toggle.safeParse(valueAt(body, ["chat_template_kwargs", "enable_thinking"])).data;
    const options: AgentOptions = {
      api: "openai",
      ...samplingOf(body),
      ...thinkingOf(body.reasoning_effort ?? effort ?? isThinking),
      repeatPenalty: body.repeat_penalty ?? body.repetition_penalty,
      maxTokens: body.max_completion_tokens ?? body.max_tokens,
      stop: body.stop,
      keepAlive: body.keep_alive,
      logprobs: body.logprobs ? (body.top_logprobs ?? 0) : undefined,
      extra: unlessEmpty(otherFields(body, bodySchema)),
      untranslated: untranslated.names,
    };
    return {
      request: requestOf(body.model, prompt, options, body.seed),
      original: { api: "openai", path: "/chat/completions", body: Object(given) },
      whole: (reply) => completionOf(reply, body),
      stream: body.stream ? chunkWriter(body) : undefined,
    };
  },
  error: openaiError,
};

export function openaiError(refusal: Refusal): Record<string, unknown> {
  const { status, message, envelope } = refusal;
  if (envelope?.api === "openai" && isRecord(envelope.top.error)) return envelope.top;
  const type = status === 429 ? "rate_limit_error" : status < 500 ? "invalid_request_error" : "server_error";
  return { error: { message, type, param: null, code: codeOfRefusal(refusal) } };
}

function partsOfReply(reply: AgentReply) {
  const { toolCalls, isCutOff, logprobs, envelope } = reply;
  const [prompt_tokens, completion_tokens] = [reply.promptTokens ?? 0, reply.outputTokens ?? 0];
  const calls = toolCalls.map((call) => ({
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: argumentsJson(call) },
  }));
  const { top = {}, choice = {}, message } = envelope?.api === "openai" ? envelope : {};
  return {
    calls: unlessEmpty(calls),
    usage: top.usage ?? { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens },
    top,
    message,
    choice: {
      index: 0,
      ...choice,
      finish_reason: choice.finish_reason ?? (isCutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop"),
      logprobs: logprobs ? { ...Object(choice.logprobs), content: logprobs } : choice.logprobs && null,
    },
  };
}

function completionOf(reply: AgentReply, { model = "" }: Body): unknown {
  const { id, text, thinking } = reply;
  const { calls, usage, top, choice, message: servers } = partsOfReply(reply);
  const own: Record<string, unknown> = {
    role: "assistant",
    content: text,
    reasoning: thinking,
    reasoning_content: thinking,
    tool_calls: calls,
  };
  // The server's message keeps its own fields, and the reply fills in those that are marked.
  const fields = Object.entries(servers ?? own).map(([field, value]) => [
    field,
    value === true && field in own ? own[field] : value,
  ]);
  // The time is fixed, so that an agent which quotes a whole reply makes the same request when it is run again.
  return {
    id: `chatcmpl-${id}`,
    object: "chat.completion",
    created: 0,
    model,
    ...top,
    choices: [{ ...choice, message: Object.fromEntries(fields) }],
    usage,
  };
}

const DONE = "data: [DONE]\n\n";

function chunkWriter({ model = "", stream_options }: Body): StreamWriter {
  const head = { id: "chatcmpl-stream", object: "chat.completion.chunk", created: 0, model };
  const chunk = (delta: object, choice: object = {}): string =>
    serverEvent({ ...head, choices: [{ index: 0, delta, finish_reason: null, ...choice }] });
  let role: string | undefined = "assistant";
  const delta = (fields: object): string => {
    const sent = chunk({ role, ...fields });
    role = undefined;
    return sent;
  };
  return {
    contentType: EVENT_STREAM,
    start: () => "",
    piece: ({ text, thinking }) =>
      delta({ content: text, ...(thinking && { reasoning: thinking, reasoning_content: thinking }) }),
    end(reply) {
      const { calls, usage, top, choice } = partsOfReply(reply);
      const rest =
        calls || role ? delta({ content: "", tool_calls: calls?.map((call, index) => ({ index, ...call })) }) : "";
      const counts = stream_options?.include_usage ? serverEvent({ ...top, ...head, choices: [], usage }) : "";
      return rest + chunk({}, choice) + counts + DONE;
    },
    error: (refusal) => serverEvent(openaiError(refusal)),
    keepAlive: ": keep-alive\n\n",
    passOn: { event: (event) => `data: ${event.replaceAll("\n", " ")}\n\n`, end: DONE },
  };
}
