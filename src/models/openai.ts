import { z } from "zod";
import { messageOf, SetupError } from "../base/errors.js";
import { isRecord, tryParseJson } from "../base/json.js";
import { type Host, parseHost } from "./host.js";
import { type Patience, send } from "./http.js";
import { type ChatRequest, InfraError, type Message, type Model, type ModelInfo } from "./model.js";
import { CHECK_TIMEOUT, DEFAULT_TIMEOUT, type ServerOptions, servedModel, type Transcript } from "./served-model.js";
import { errorIn, failUnlessOk, notAReply, ServerError } from "./server-error.js";
import { MID_STREAM } from "./server-faults.js";

/** A model behind an OpenAI-compatible API: llama.cpp's server, vLLM, LM Studio. The key is `OPENAI_API_KEY` unless one is given. */
export function openai({
  model,
  host: spelling,
  apiKey,
  timeout = DEFAULT_TIMEOUT,
}: ServerOptions & { host: string; apiKey?: string }): Model {
  const key = (apiKey ?? process.env.OPENAI_API_KEY)?.trim();
  if (key && /[^\x21-\x7e]/.test(key)) {
    throw new SetupError("The API key holds a space or a character that a key cannot. Check OPENAI_API_KEY.");
  }
  const root = parseHost(spelling, key);
  const host = { ...root, url: /\/v\d+$/.test(root.url) ? root.url : `${root.url}/v1` };
  return servedModel(model, {
    describe: (_needs, signal) => describe(host, model, { signal, silenceSeconds: Math.min(timeout, CHECK_TIMEOUT) }),
    stream: (request, into, signal) => stream(host, bodyOf(model, request), into, { signal, silenceSeconds: timeout }),
  });
}

const modelsSchema = z.object({
  data: z
    .array(
      z.object({
        id: z.string(),
        max_model_len: z.number().nullish(),
        meta: z.object({ n_ctx: z.number().optional() }).nullish(),
      }),
    )
    .nullable(),
});

/** This API names no digest, so its calls are never cached. */
async function describe(host: Host, model: string, patience: Patience): Promise<ModelInfo> {
  let served: z.output<typeof modelsSchema>["data"];
  try {
    const reply = await send(host, "/models", undefined, patience);
    failUnlessOk(reply, host);
    served = modelsSchema.parse(tryParseJson(reply.body)).data;
  } catch (error) {
    patience.signal.throwIfAborted();
    if (error instanceof ServerError && [401, 403].includes(error.status)) {
      throw new SetupError(
        `${host.url} refused access (HTTP ${error.status}). Set OPENAI_API_KEY to the server's key.`,
      );
    }
    const why =
      error instanceof z.ZodError ? "its answer is not a list of models" : messageOf(error).replace(host.url, "it");
    throw new SetupError(
      `No OpenAI-compatible server answers at ${host.url} (${why}). Start it, or name another with --host.`,
    );
  }
  // Some servers answer to any name with the model that they have, and the report would credit the wrong one.
  const entry = served?.find(({ id }) => id === model || id === `${model}:latest`);
  if (!entry) {
    throw new SetupError(
      `${host.url} does not serve ${model}. Give --model one of its names: ${served?.map(({ id }) => id).join(", ") || "it has none"}`,
    );
  }
  return { server: "openai-compatible", host: host.url, maxContext: entry.max_model_len ?? entry.meta?.n_ctx };
}

/** This API wants each call answered by a tool turn. The only earlier calls are a worked example's, which ran nothing. */
function turnsOf({ role, content, toolCalls }: Message): object[] {
  if (!toolCalls?.length) return [{ role, content }];
  const calls = toolCalls.map(({ name, arguments: args = {} }, index) => ({
    id: `call${String(index).padStart(5, "0")}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  return [
    { role, content, tool_calls: calls },
    ...calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "done" })),
  ];
}

function bodyOf(model: string, { messages, tools, format, sampling, seed }: Omit<ChatRequest, "tag">): object {
  const schemaFormat = { type: "json_schema", json_schema: { name: "answer", schema: format } };
  return {
    model,
    messages: messages.flatMap(turnsOf),
    tools: tools?.map((tool) => ({ type: "function", function: tool })),
    response_format: format && (format === "json" ? { type: "json_object" } : schemaFormat),
    stream: true,
    stream_options: { include_usage: true },
    seed,
    temperature: sampling.temperature,
    max_tokens: sampling.maxTokens,
    top_p: sampling.topP,
    presence_penalty: sampling.presencePenalty,
    frequency_penalty: sampling.frequencyPenalty,
    // Not OpenAI's, but local servers take them. vLLM spells the penalty its own way.
    top_k: sampling.topK,
    min_p: sampling.minP,
    repeat_penalty: sampling.repeatPenalty,
    repetition_penalty: sampling.repeatPenalty,
    chat_template_kwargs: { enable_thinking: sampling.think !== false },
    reasoning_effort: typeof sampling.think === "string" ? sampling.think : undefined,
  };
}

const text = z.string().nullish();
const count = z.int().nonnegative().nullish();
const callPart = z.object({
  index: z.int().optional(),
  function: z.object({ name: text, arguments: text }).optional(),
});
const eventSchema = z.object({
  choices: z.array(
    z.object({
      delta: z
        .object({ content: text, reasoning: text, reasoning_content: text, tool_calls: z.array(callPart).nullish() })
        .optional(),
      finish_reason: text,
    }),
  ),
  usage: z.object({ prompt_tokens: count, completion_tokens: count }).nullish(),
  /** llama.cpp's server alone reports its time. */
  timings: z
    .object({ prompt_ms: z.number().nonnegative(), predicted_ms: z.number().nonnegative() })
    .optional()
    .catch(undefined),
});

async function stream(host: Host, body: object, into: Transcript, patience: Patience): Promise<void> {
  // llama.cpp's server drops the connection after a stream, unannounced. Reusing it would fail every next call once.
  const reply = await send(host, "/chat/completions", JSON.stringify(body), patience, { connection: "close" });
  failUnlessOk(reply, host);
  if (reply.oversized && reply.body.startsWith("data:")) {
    into.end = "oversized";
    return;
  }
  if (reply.body.trim() === "" && !reply.contentType.includes("event-stream")) throw notAReply("an empty body", host);

  const calls = new Map<number, { name: string; json: string }>();
  for (const line of reply.body.split("\n").map((raw) => raw.trim())) {
    if (/^($|:|event:|id:|retry:|data: ?\[DONE\]$)/.test(line)) continue;
    const value = tryParseJson(line.replace(/^(data|error):/, ""));
    const complaint = errorIn(line.startsWith("error:") ? { error: value } : value);
    if (complaint !== undefined) throw new ServerError(MID_STREAM, complaint, host);
    const event = line.startsWith("data:") ? eventSchema.safeParse(value).data : undefined;
    if (!event) throw notAReply(line, host);

    const [{ delta, finish_reason: reason } = {}] = event.choices;
    into.text += delta?.content ?? "";
    into.thinking += delta?.reasoning_content ?? delta?.reasoning ?? "";
    for (const { index = calls.size, function: part } of delta?.tool_calls ?? []) {
      const call = calls.get(index) ?? { name: "", json: "" };
      calls.set(index, { name: call.name || (part?.name ?? ""), json: call.json + (part?.arguments ?? "") });
    }
    if (reason && !["stop", "length", "tool_calls"].includes(reason)) {
      throw new InfraError("unknown", "the server ended the reply without the model having finished");
    }
    if (reason) into.end = reason === "length" ? "length" : "stop";
    if (event.usage?.prompt_tokens) {
      Object.assign(into.usage, {
        promptTokens: event.usage.prompt_tokens,
        outputTokens: event.usage.completion_tokens,
      });
    }
    if (event.timings) {
      const { prompt_ms: reading, predicted_ms: writing } = event.timings;
      Object.assign(into.usage, { seconds: (reading + writing) / 1000, promptSeconds: reading / 1000 });
    }
  }

  for (const { name, json } of calls.values()) {
    const args = tryParseJson(json || "{}");
    into.toolCalls.push({ name, arguments: isRecord(args) ? args : json });
    if (args === undefined && into.end === "stop") into.end = "unparsed_call";
  }
}
