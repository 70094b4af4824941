// Reads an agent's requests to OpenAI's POST /v1/chat/completions, and writes the replies.
import { z } from "zod";
import { isRecord, tryParseJson, valueAt } from "../base/json.js";
import { withoutUndefined } from "../base/settings.js";
import { type Message, type Relayed, type Sampling, THINK_LEVELS } from "../models/model.js";
import {
  type AgentReply,
  asJsonReply,
  maybe,
  parseBody,
  stopWords,
  toolSpecs,
  type Wire,
  withResultsTied,
} from "./wire.js";

const part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({
    type: z.literal("image_url"),
    image_url: z.union([z.string(), z.object({ url: z.string() }).transform(({ url }) => url)]),
  }),
]);

const turn = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool"]),
  content: maybe(z.union([z.string(), z.array(part)])),
  tool_calls: maybe(
    z.array(z.object({ id: maybe(z.string()), function: z.object({ name: z.string(), arguments: z.string() }) })),
  ),
  tool_call_id: maybe(z.string()),
});

const number = maybe(z.number());
const unsupported = (allowed: unknown) =>
  z
    .unknown()
    .refine((value) => (value ?? allowed) === allowed, "is not supported")
    .optional();

const bodySchema = z.looseObject({
  model: maybe(z.string()),
  messages: z.array(turn).min(1),
  tools: toolSpecs,
  response_format: maybe(
    z.object({
      type: z.enum(["text", "json_object", "json_schema"]),
      json_schema: z.object({ schema: z.looseObject({}) }).optional(),
    }),
  ),
  stream: maybe(z.boolean()),
  stream_options: maybe(z.object({ include_usage: maybe(z.boolean()) })),
  ...{ seed: maybe(z.int()), stop: stopWords, reasoning_effort: maybe(z.string()) },
  ...{
    temperature: number,
    top_p: number,
    top_k: number,
    min_p: number,
    presence_penalty: number,
    frequency_penalty: number,
  },
  ...{ max_tokens: number, max_completion_tokens: number, repeat_penalty: number, repetition_penalty: number },
  ...{ n: unsupported(1), logprobs: unsupported(false), functions: unsupported(null) },
  // These fields only identify the caller and cannot change the reply, so they are not passed on.
  ...{ user: z.unknown().optional(), metadata: z.unknown().optional(), store: z.unknown().optional() },
});

function toMessage({ role, content = "", tool_calls: calls, tool_call_id: id }: z.output<typeof turn>): Message {
  const parts = typeof content === "string" ? [{ type: "text" as const, text: content }] : content;
  const images = parts.flatMap((one) => (one.type === "image_url" ? one.image_url : []));
  const toolCalls = calls?.map(({ id, function: { name, arguments: json } }) => ({
    id,
    name,
    arguments: tryParseJson(json) ?? json,
  }));
  return withoutUndefined({
    role: role === "developer" ? "system" : role === "tool" ? "user" : role,
    content: parts.flatMap((one) => (one.type === "text" ? one.text : [])).join("\n"),
    toolCalls: toolCalls?.length ? toolCalls : undefined,
    resultOf: role === "tool" ? { id } : undefined,
    images: images.length > 0 ? images : undefined,
  });
}

function thinkOf(body: z.output<typeof bodySchema>): Sampling["think"] | undefined {
  const { reasoning_effort: effort } = body;
  if (effort !== undefined) return effort !== "none" && (THINK_LEVELS.find((level) => level === effort) ?? true);
  const isEnabled = valueAt(body, ["chat_template_kwargs", "enable_thinking"]);
  return typeof isEnabled === "boolean" ? isEnabled : undefined;
}

export const openaiWire: Wire = {
  read(given) {
    const body = parseBody(bodySchema, given);
    const { model, seed, tools, response_format: format } = body;
    const extra = Object.fromEntries(Object.entries(body).filter(([field]) => !(field in bodySchema.shape)));
    const options = withoutUndefined({
      api: "openai" as const,
      temperature: body.temperature,
      topP: body.top_p,
      topK: body.top_k,
      minP: body.min_p,
      repeatPenalty: body.repeat_penalty ?? body.repetition_penalty,
      presencePenalty: body.presence_penalty,
      frequencyPenalty: body.frequency_penalty,
      maxTokens: body.max_completion_tokens ?? body.max_tokens,
      think: thinkOf(body),
      stop: body.stop,
      extra: Object.keys(extra).length > 0 ? extra : undefined,
    });
    const prompt = withoutUndefined({
      messages: withResultsTied(body.messages.map(toMessage)),
      tools,
      format: format?.type === "json_object" ? ("json" as const) : format?.json_schema?.schema,
    });
    return { request: { model, prompt, options, seed }, answer: (reply) => toResponse(reply, body) };
  },
  error: (message) => ({ error: { message, type: "chaingrade" } }),
};

function toResponse(reply: AgentReply, { model = "", stream, stream_options }: z.output<typeof bodySchema>): Relayed {
  const { id, text, thinking, toolCalls, isCutOff } = reply;
  const [prompt_tokens, completion_tokens] = [reply.promptTokens ?? 0, reply.outputTokens ?? 0];
  const usage = { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens };
  const calls = toolCalls.map(({ id, name, arguments: args }, index) => ({
    ...{ index, id, type: "function" },
    function: { name, arguments: isRecord(args) ? JSON.stringify(args) : String(args) },
  }));
  const message = {
    role: "assistant",
    content: text,
    reasoning: thinking,
    reasoning_content: thinking,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
  const finish_reason = isCutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop";
  // The time is fixed, so that an agent which quotes a whole reply makes the same request when it is run again.
  const head = { id: `chatcmpl-${id}`, created: 0, model };
  if (!stream)
    return asJsonReply({ ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage });

  const events = [
    { choices: [{ index: 0, delta: message, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    ...(stream_options?.include_usage ? [{ choices: [], usage }] : []),
  ].map((event) => JSON.stringify({ ...head, object: "chat.completion.chunk", ...event }));
  return {
    status: 200,
    contentType: "text/event-stream",
    body: [...events, "[DONE]"].map((data) => `data: ${data}\n\n`).join(""),
  };
}
