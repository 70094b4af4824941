import type { ChatRequest as OllamaRequest } from "ollama";
import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { tryParseJson } from "../base/json.js";
import { type Host, parseHost } from "./host.js";
import { type Patience, send } from "./http.js";
import { InfraError, type Model, optionsToSend } from "./model.js";
import { describeOllama, loadedModel } from "./ollama-checks.js";
import { unload } from "./ollama-unload.js";
import { CHECK_TIMEOUT, DEFAULT_TIMEOUT, type ServerOptions, servedModel } from "./served-model.js";
import { errorIn, failUnlessOk, notAReply, relayed, ServerError } from "./server-error.js";
import { MID_STREAM } from "./server-faults.js";
import { addPiece, type Request, type Transcript } from "./transcript.js";

/** A model on an Ollama server. The host is `OLLAMA_HOST` unless one is given. */
export function ollama({ model, host: spelling, timeout = DEFAULT_TIMEOUT }: ServerOptions): Model {
  const host = ollamaHost(spelling ?? process.env.OLLAMA_HOST ?? "");
  const briefly = (signal: AbortSignal): Patience => ({ signal, silenceSeconds: Math.min(timeout, CHECK_TIMEOUT) });
  return servedModel(model, {
    setsContext: true,
    describe: (needs, signal) => describeOllama(host, model, needs, briefly(signal)),
    stream: (request, into, signal) => stream(host, bodyOf(model, request), into, { signal, silenceSeconds: timeout }),
    relay: async (path, body, signal) =>
      relayed(await send(host, path, body, { signal, silenceSeconds: timeout }), host),
    async confirm({ context }, signal) {
      const loaded = (await loadedModel(host, model, briefly(signal)))?.context_length;
      if (loaded === undefined || loaded >= context) return;
      throw new SetupError(
        `The server gave ${model} a context of ${loaded} tokens, not ${context}. Use --context ${loaded}.`,
      );
    },
    mayHang: async () => true,
    recover: (signal) => unload(host, model, briefly(signal)),
  });
}

/** As with Ollama's own client, its key goes to its own service and to no other host. */
export function ollamaHost(spelling: string): Host {
  const isOwnService = parseHost(spelling).url.startsWith("https://ollama.com:");
  return parseHost(spelling, isOwnService ? process.env.OLLAMA_API_KEY?.trim() : undefined);
}

type Body = OllamaRequest & { stream: true; truncate: false; shift: false };

function bodyOf(model: string, request: Request): Body {
  const { messages, tools, format, seed, options } = request;
  const sampling = optionsToSend(request);
  // OpenAI's API has these defaults, and so has Ollama's own /v1, which the agent would otherwise have called.
  const unset = options?.api === "openai" ? 1 : undefined;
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
    options: {
      ...(options?.api === "ollama" && options.extra),
      seed,
      stop: options?.stop,
      temperature: sampling.temperature ?? unset,
      num_predict: sampling.maxTokens,
      num_ctx: sampling.context,
      top_k: sampling.topK,
      top_p: sampling.topP ?? unset,
      min_p: sampling.minP,
      repeat_penalty: sampling.repeatPenalty,
      presence_penalty: sampling.presencePenalty,
      frequency_penalty: sampling.frequencyPenalty,
    },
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

/** Not through the client, which skips a corrupt line with a warning: the lost text would look like the model's mistake. */
async function stream(host: Host, body: Body, into: Transcript, patience: Patience): Promise<void> {
  const reply = await send(host, "/api/chat", JSON.stringify(body), patience);
  failUnlessOk(reply, host);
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
    if (!into.end) absorb(chunk, body, into);
  }
}

function absorb(chunk: z.output<typeof chunkSchema>, { format }: Body, into: Transcript): void {
  addPiece(into, chunk.message?.content, chunk.message?.thinking);
  for (const call of chunk.message?.tool_calls ?? []) {
    into.toolCalls.push({ name: call.function.name, arguments: call.function.arguments });
  }
  if (!chunk.done) return;
  const { done_reason: reason = "stop", prompt_eval_duration: reading, eval_duration: writing } = chunk;
  if (!["stop", "length", "tool_calls"].includes(reason)) {
    throw new InfraError("unknown", "the server ended the reply without the model having finished");
  }
  into.end = reason === "length" ? "length" : "stop";
  into.usage = { promptTokens: chunk.prompt_eval_count, outputTokens: chunk.eval_count };
  // With a format, the model thinks in one pass and answers in a second, and only the second is counted and timed.
  if (format && into.thinking && into.text) {
    const { total_duration: total, load_duration: loading = 0 } = chunk;
    Object.assign(into.usage, { partialTokens: true }, total && { seconds: Math.max(0, total - loading) / 1e9 });
  } else if (reading !== undefined || writing !== undefined) {
    Object.assign(into.usage, {
      seconds: ((reading ?? 0) + (writing ?? 0)) / 1e9,
      promptSeconds: (reading ?? 0) / 1e9,
    });
  }
}
