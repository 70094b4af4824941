// Reads Ollama's reply. This bypasses the official client, which skips a corrupt line with a warning. The lost text
// would look like the model's mistake.

import { z } from "zod";
import { exactJson, parseExactly } from "../base/exact-json.js";
import { isRecord, nestsDeeperThan, tryParseJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import type { Host } from "./host.js";
import type { SendOptions } from "./http.js";
import { callFromJson } from "./messages.js";
import type { Envelope, UntaggedRequest } from "./model.js";
import { logprobsSchema } from "./model.js";
import { builtBody, passedOnBody, unsentToOllama } from "./ollama-body.js";
import { errorIn, notAReply, ServerError, sendOrThrow } from "./server-error.js";
import { MID_STREAM } from "./server-faults.js";
import type { Transcript } from "./transcript.js";
import { addLogprobs, addPiece, endOf } from "./transcript.js";

const count = z.int().nonnegative().optional();
const nanoseconds = z.number().nonnegative().optional();
const text = z.string().optional();
const chunkSchema = z.object({
  message: z
    .object({
      content: text,
      thinking: text,
      tool_calls: z
        .array(z.object({ id: text, function: z.object({ name: z.string(), arguments: z.unknown().optional() }) }))
        .nullish(),
    })
    .optional(),
  // /api/generate has these two in place of a message.
  response: text,
  thinking: text,
  logprobs: logprobsSchema.nullish(),
  done: z.boolean(),
  done_reason: text,
  prompt_eval_count: count,
  eval_count: count,
  prompt_eval_duration: nanoseconds,
  eval_duration: nanoseconds,
  total_duration: nanoseconds,
  load_duration: nanoseconds,
});

type Chunk = z.output<typeof chunkSchema>;

export async function askOllama(
  host: Host,
  model: string,
  request: UntaggedRequest,
  into: Transcript,
  options: SendOptions,
): Promise<void> {
  const original = request.original?.api === "ollama" ? request.original : undefined;
  const body = original ? passedOnBody(model, request.seed, original) : builtBody(model, request);
  if (!original) into.unsent = unsentToOllama(request);
  const hear = request.listener?.();

  const take = (line: string): void => {
    if (line.trim() === "" || into.end) return;
    const value = line.includes('"tool_calls"') ? parseExactly(line) : tryParseJson(line);
    const error = errorIn(value);
    if (error !== undefined) throw new ServerError(MID_STREAM, error, host, undefined, value);
    const chunk = chunkSchema.safeParse(value).data;
    if (!chunk) throw notAReply(line, host);
    const { content = chunk.response ?? "", thinking = chunk.thinking ?? "" } = chunk.message ?? {};
    addPiece(into, content, thinking);
    addChunk(chunk, request, into);
    if (chunk.done && request.options) into.envelope = envelopeOf(Object(value));
    hear?.({ text: content, thinking, event: original && line });
  };
  let unfinished = "";
  const onText = (arrived: string): void => {
    const lines = (unfinished + arrived).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) take(line);
  };

  const reply = await sendOrThrow(
    host,
    original?.path ?? "/api/chat",
    hear ? { onText, ...options } : options,
    exactJson(body),
  );
  if (reply.oversized && reply.body.startsWith("{")) {
    into.end = "oversized";
    return;
  }
  if (reply.body.trim() === "" && !reply.contentType.includes("ndjson")) throw notAReply("an empty body", host);
  const isWhole = original?.body.stream === false && reply.contentType.includes("/json");
  if (isWhole) into.pieces = Infinity;
  for (const line of hear ? [unfinished] : isWhole ? [reply.body] : reply.body.split("\n")) take(line);
}

function envelopeOf(last: Record<string, unknown>): Envelope {
  const { message: _message, response: _response, thinking: _thinking, logprobs: _logprobs, ...top } = last;
  return { api: "ollama", top };
}

function addChunk(chunk: Chunk, { format }: UntaggedRequest, into: Transcript): void {
  addLogprobs(into, chunk.logprobs);
  for (const { id, function: call } of chunk.message?.tool_calls ?? []) {
    // Arguments that nest too deeply are left as they are, for the limit on a reply's size to refuse.
    const isReadable = isRecord(call.arguments) && !nestsDeeperThan(call.arguments, LIMITS.replyNesting);
    into.toolCalls.push(isReadable ? callFromJson(call.name, exactJson(call.arguments), id) : call);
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
