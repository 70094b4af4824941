// Reads an agent's requests to Ollama's POST /api/chat, and writes the replies.
import { z } from "zod";
import { withoutUndefined } from "../base/settings.js";
import { type Message, type Relayed, THINK_LEVELS } from "../models/model.js";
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

const turn = z.object({
  role: z.enum(["system", "user", "assistant", "tool"]),
  content: maybe(z.string()),
  images: maybe(z.array(z.string())),
  tool_calls: maybe(
    z.array(
      z.object({ id: maybe(z.string()), function: z.object({ name: z.string(), arguments: z.unknown().optional() }) }),
    ),
  ),
  tool_name: maybe(z.string()),
  tool_call_id: maybe(z.string()),
});

const number = maybe(z.number());
const optionsSchema = z.looseObject({
  ...{ seed: maybe(z.int()), stop: stopWords, temperature: number, top_p: number, top_k: number, min_p: number },
  ...{
    num_predict: number,
    num_ctx: number,
    repeat_penalty: number,
    presence_penalty: number,
    frequency_penalty: number,
  },
});

const bodySchema = z.object({
  model: maybe(z.string()),
  messages: z.array(turn).min(1),
  tools: toolSpecs,
  format: maybe(z.union([z.literal(["json", ""]), z.looseObject({})])),
  think: maybe(z.union([z.boolean(), z.enum(THINK_LEVELS)])),
  stream: maybe(z.boolean()),
  options: maybe(optionsSchema),
});

function toMessage({ role, content = "", images, tool_calls: calls, ...result }: z.output<typeof turn>): Message {
  return withoutUndefined({
    role: role === "tool" ? "user" : role,
    content,
    toolCalls: calls?.length ? calls.map(({ id, function: call }) => ({ id, ...call })) : undefined,
    resultOf: role === "tool" ? { id: result.tool_call_id, name: result.tool_name } : undefined,
    images: images?.length
      ? images.map((data) => `data:image/${data.startsWith("/9j/") ? "jpeg" : "png"};base64,${data}`)
      : undefined,
  });
}

export const ollamaWire: Wire = {
  read(given) {
    const { model, messages, tools, format, think, stream = true, options: own } = parseBody(bodySchema, given);
    const extra = Object.entries(own ?? {}).filter(
      ([option, value]) => value !== null && !(option in optionsSchema.shape),
    );
    const options = withoutUndefined({
      api: "ollama" as const,
      temperature: own?.temperature,
      topP: own?.top_p,
      topK: own?.top_k,
      minP: own?.min_p,
      repeatPenalty: own?.repeat_penalty,
      presencePenalty: own?.presence_penalty,
      frequencyPenalty: own?.frequency_penalty,
      // In Ollama's API a negative limit means that there is none.
      maxTokens: (own?.num_predict ?? 0) > 0 ? own?.num_predict : undefined,
      context: own?.num_ctx,
      think,
      stop: own?.stop,
      extra: extra.length > 0 ? Object.fromEntries(extra) : undefined,
    });
    const prompt = withoutUndefined({
      messages: withResultsTied(messages.map(toMessage)),
      tools,
      format: format || undefined,
    });
    return {
      request: { model, prompt, options, seed: own?.seed },
      answer: (reply) => toResponse(reply, model, stream),
    };
  },
  error: (message) => ({ error: message }),
};

function toResponse(reply: AgentReply, model: string | undefined, stream: boolean): Relayed {
  const { text, thinking, toolCalls, isCutOff } = reply;
  const calls = toolCalls.map(({ id, ...call }, index) => ({ id, function: { index, ...call } }));
  const head = { model, created_at: new Date(0).toISOString() };
  const message = { role: "assistant", content: text, thinking, tool_calls: calls.length > 0 ? calls : undefined };
  const end = {
    done: true,
    done_reason: isCutOff ? "length" : "stop",
    prompt_eval_count: reply.promptTokens ?? 0,
    eval_count: reply.outputTokens ?? 0,
  };
  if (!stream) return asJsonReply({ ...head, message, ...end });
  const chunks = [
    { message, done: false },
    { message: { role: "assistant", content: "" }, ...end },
  ];
  return {
    status: 200,
    contentType: "application/x-ndjson",
    body: chunks.map((chunk) => `${JSON.stringify({ ...head, ...chunk })}\n`).join(""),
  };
}
