import type { ChatRequest as OllamaRequest } from "ollama";
import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { tryParseJson } from "../base/json.js";
import { type Host, parseHost } from "./host.js";
import type { SendOptions } from "./http.js";
import type { UntaggedRequest } from "./model.js";
import { type Model, optionsToSend } from "./model.js";
import { describeOllama, loadedModel } from "./ollama-checks.js";
import { unload } from "./ollama-unload.js";
import { type ServerOptions, servedModel } from "./served-model.js";
import { errorIn, notAReply, relay, ServerError, sendOrThrow } from "./server-error.js";
import { MID_STREAM } from "./server-faults.js";
import { addPiece, endOf, type Transcript } from "./transcript.js";

/** A model on an Ollama server. The host is `OLLAMA_HOST` unless one is given. */
export function ollama(server: ServerOptions): Model {
  const { model } = server;
  const host = ollamaHost(server.host ?? process.env.OLLAMA_HOST ?? "");
  return servedModel(server, {
    setsContext: true,
    describe: (needs, options) => describeOllama(host, model, needs, options),
    stream: (request, into, options) => stream(host, bodyOf(model, request), into, options),
    relay: (path, body, options) => relay(host, path, options, body),
    async checkLoaded({ context }, options) {
      const loaded = (await loadedModel(host, model, options))?.context_length;
      if (loaded === undefined || loaded >= context) return;
      throw new SetupError(
        `The server gave ${model} a context of ${loaded} tokens, not ${context}. Use --context ${loaded}.`,
      );
    },
    mayHang: async () => true,
    recover: (options) => unload(host, model, options),
  });
}

/** As in Ollama's own client, OLLAMA_API_KEY is sent to ollama.com and to no other host. */
export function ollamaHost(spelling: string): Host {
  const isOwnService = parseHost(spelling).url.startsWith("https://ollama.com:");
  return parseHost(spelling, isOwnService ? process.env.OLLAMA_API_KEY?.trim() : undefined);
}

type OllamaBody = OllamaRequest & { stream: true; truncate: false; shift: false };

function bodyOf(model: string, request: UntaggedRequest): OllamaBody {
  const { messages, tools, format, seed, options } = request;
  const sampling = optionsToSend(request);
  // OpenAI's API has these defaults, and so has Ollama's own /v1, which the agent would otherwise have called.
  const apiDefault = options?.api === "openai" ? 1 : undefined;
  return {
    model,
    messages: messages.map(({ role, content, toolCalls, resultOf, images }) => ({
      role: resultOf ? "tool" : role,
      content,
      tool_name: resultOf?.name,
      images: images?.map((url) => url.replace(/^data:[^,]*,/, "")),
      tool_calls: toolCalls?.map((call) => ({ function: { name: call.name, arguments: Object(call.arguments) } })),
    })),
    tools: tools?.map((tool) => ({ type: "function", function: tool })),
    format,
    think: sampling.think,
    // Streamed, so that a slow reply can be told from a silent server.
    stream: true,
    // Otherwise Ollama drops what does not fit, and says nothing.
    truncate: false,
    shift: false,
    options: Object.assign({}, options?.api === "ollama" ? options.extra : undefined, {
      seed,
      stop: options?.stop,
      temperature: sampling.temperature ?? apiDefault,
      num_predict: sampling.maxTokens,
      num_ctx: sampling.context,
      top_k: sampling.topK,
      top_p: sampling.topP ?? apiDefault,
      min_p: sampling.minP,
      repeat_penalty: sampling.repeatPenalty,
      presence_penalty: sampling.presencePenalty,
      frequency_penalty: sampling.frequencyPenalty,
    }),
  };
}

const count = z.int().nonnegative().optional();
const nanoseconds = z.number().nonnegative().optional();
const chunkSchema = z.object({
  message: z
    .object({
      content: z.string().optional(),
      thinking: z.string().optional(),
      tool_calls: z
        .array(z.object({ function: z.object({ name: z.string(), arguments: z.unknown().optional() }) }))
        .nullish(),
    })
    .optional(),
  done: z.boolean(),
  done_reason: z.string().optional(),
  prompt_eval_count: count,
  eval_count: count,
  prompt_eval_duration: nanoseconds,
  eval_duration: nanoseconds,
  total_duration: nanoseconds,
  load_duration: nanoseconds,
});

/**
 * This bypasses the official client, which skips a corrupt line with a warning. The lost text would look like the
 * model's mistake.
 */
async function stream(host: Host, body: OllamaBody, into: Transcript, options: SendOptions): Promise<void> {
  const reply = await sendOrThrow(host, "/api/chat", options, JSON.stringify(body));
  const lines = reply.body.split("\n").filter((line) => line.trim() !== "");
  if (reply.oversized && lines[0]?.startsWith("{")) {
    into.end = "oversized";
    return;
  }
  if (lines.length === 0 && !reply.contentType.includes("ndjson")) throw notAReply("an empty body", host);
  for (const line of lines) {
    const value = tryParseJson(line);
    const error = errorIn(value);
    if (error !== undefined && into.end) return;
    if (error !== undefined) throw new ServerError(MID_STREAM, error, host);
    const chunk = chunkSchema.safeParse(value).data;
    if (!chunk) throw notAReply(line, host);
    if (!into.end) addChunk(chunk, body, into);
  }
}

function addChunk(chunk: z.output<typeof chunkSchema>, { format }: OllamaBody, into: Transcript): void {
  addPiece(into, chunk.message?.content, chunk.message?.thinking);
  for (const call of chunk.message?.tool_calls ?? []) {
    into.toolCalls.push({ name: call.function.name, arguments: call.function.arguments });
  }
  if (!chunk.done) return;
  const { done_reason: reason = "stop", prompt_eval_duration: reading, eval_duration: writing } = chunk;
  into.end = endOf(reason);
  into.usage = { promptTokens: chunk.prompt_eval_count, outputTokens: chunk.eval_count };
  // With a format, the model thinks in one pass and answers in a second, and only the second is counted and timed.
  if (format && into.thinking && into.text) {
    const { total_duration: total, load_duration: loading = 0 } = chunk;
    into.usage.partialTokens = true;
    if (total) into.usage.seconds = Math.max(0, total - loading) / 1e9;
  } else if (reading !== undefined || writing !== undefined) {
    into.usage.seconds = ((reading ?? 0) + (writing ?? 0)) / 1e9;
    into.usage.promptSeconds = (reading ?? 0) / 1e9;
  }
}
