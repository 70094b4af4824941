import { createParser } from "eventsource-parser";
import { z } from "zod";
import { exactJson } from "../base/exact-json.js";
import { nestsDeeperThan, tryParseJson, valueAt } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import type { Host } from "./host.js";
import type { SendOptions } from "./http.js";
import { callFromJson } from "./messages.js";
import type { UntaggedRequest } from "./model.js";
import { logprobsSchema } from "./model.js";
import type { OpenaiBody } from "./openai-dialect.js";
import { originalOf } from "./openai-dialect.js";
import { failIfError, notAReply, sendOrThrow } from "./server-error.js";
import { addLogprobs, addPiece, endOf, type Transcript } from "./transcript.js";

const text = z.string().nullish();
const count = z.int().nonnegative().nullish();
const callPart = z.object({
  index: z.int().optional(),
  id: text,
  function: z.object({ name: text, arguments: text }).optional(),
});
const said = z.object({
  content: text,
  reasoning: text,
  reasoning_content: text,
  tool_calls: z.array(callPart).nullish(),
});
const eventSchema = z.object({
  choices: z.array(
    z.object({
      delta: said.optional(),
      /** In place of `delta`, in a reply that is not streamed. */
      message: said.optional(),
      logprobs: z.object({ content: logprobsSchema.nullish() }).nullish().catch(undefined),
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

type CallPart = z.output<typeof callPart>;
type JoinedCall = Pick<CallPart, "index" | "id"> & { name: string; json: string };

export async function askOpenai(
  host: Host,
  body: OpenaiBody,
  request: UntaggedRequest,
  into: Transcript,
  options: SendOptions,
): Promise<void> {
  const hear = request.listener?.();
  const original = originalOf(request);
  const wantsCounts = valueAt(original?.body, ["stream_options", "include_usage"]) === true;
  const parts: CallPart[] = [];
  const take = (data: string): void => {
    if (data.trim() === "" || data.trim() === "[DONE]") return;
    const value = tryParseJson(data);
    failIfError(value, host);
    const event = eventSchema.safeParse(value).data;
    if (!event) throw notAReply(data, host);
    const [choice] = event.choices;
    const { content, reasoning, reasoning_content, tool_calls } = choice?.delta ?? choice?.message ?? {};
    const [text, thinking] = [content ?? "", reasoning_content ?? reasoning ?? ""];
    addPiece(into, text, thinking);
    addChunk(event, into);
    if (request.options) addToEnvelope(Object(value), into);
    parts.push(
      ...(choice?.message ? (tool_calls ?? []).map((call, index) => ({ ...call, index })) : (tool_calls ?? [])),
    );
    if (choice || wantsCounts) hear?.({ text, thinking, event: original && !choice?.message ? data : undefined });
  };
  const events = createParser({
    // Some servers leave out the blank line between events, which joins them into one.
    onEvent: ({ data }) =>
      (data.includes("\n") && tryParseJson(data) === undefined ? data.split("\n") : [data]).forEach(take),
    // A line that is skipped is text that is lost, which would look like the model's mistake.
    onError({ field, value = "", line = "" }) {
      failIfError(field === "error" ? { error: tryParseJson(value) } : tryParseJson(line), host);
      if (line.trim() !== "") throw notAReply(line, host);
    },
  });

  // llama.cpp's server drops the connection after a stream, unannounced. Reusing it would fail every next call once.
  const sending = { reset: body.stream === true, onText: hear && ((text: string) => events.feed(text)), ...options };
  const reply = await sendOrThrow(host, "/chat/completions", sending, exactJson(body));
  const isWhole = /^\s*[{[]/.test(reply.body) && !hear;
  if (reply.oversized && (isWhole || reply.body.startsWith("data:"))) {
    into.end = "oversized";
    return;
  }
  if (reply.body.trim() === "" && !reply.contentType.includes("event-stream")) throw notAReply("an empty body", host);
  if (isWhole) {
    into.pieces = Infinity;
    take(reply.body);
  } else events.feed(`${hear ? "" : reply.body}\n\n`);

  for (const { name, json, id } of callsFrom(parts)) {
    into.toolCalls.push(callFromJson(name, json, id));
    const parsed = tryParseJson(json || "{}");
    if (nestsDeeperThan(parsed, LIMITS.replyNesting)) into.end = "oversized";
    if (parsed === undefined && into.end === "stop") into.end = "unparsed_call";
  }
}

/** Keeps every field of an event that the reply has no other place for. A field that it has is kept only as `true`. */
function addToEnvelope({ choices, object: _object, ...top }: Record<string, unknown>, into: Transcript): void {
  const { delta: _delta, message = {}, logprobs, ...choice } = Object(valueAt(choices, [0]));
  const isHeld = (field: string): boolean => field in said.shape && Boolean(message[field]?.length);
  into.envelope ??= { api: "openai", top: {}, choice: {} };
  Object.assign(into.envelope.top, top);
  Object.assign(
    into.envelope.choice ?? {},
    choice,
    logprobs !== undefined && { logprobs: logprobs && { ...logprobs, content: true } },
  );
  const fields = Object.entries(message).map(([field, value]) => [field, isHeld(field) || value]);
  if (fields.length > 0) into.envelope.message = Object.fromEntries(fields);
}

function addChunk({ choices, usage, timings }: z.output<typeof eventSchema>, into: Transcript): void {
  // A whole reply that says nothing of its end has ended well. Ollama ends a looping one with null.
  const [{ logprobs, message, finish_reason: reason = message && "stop" } = {}] = choices;
  addLogprobs(into, logprobs?.content);
  if (reason) into.end = endOf(reason);
  if (usage?.prompt_tokens) {
    Object.assign(into.usage, { promptTokens: usage.prompt_tokens, outputTokens: usage.completion_tokens });
  }
  if (timings) {
    const { prompt_ms: reading, predicted_ms: writing } = timings;
    Object.assign(into.usage, { seconds: (reading + writing) / 1000, promptSeconds: reading / 1000 });
  }
}

/** A call arrives in parts that share an index. Some servers give every call index 0, or none, and only ids differ. */
function callsFrom(parts: readonly CallPart[]): JoinedCall[] {
  const calls: JoinedCall[] = [];
  for (const { index, id, function: part } of parts) {
    const atIndex = calls.findLast((call) => call.index === index);
    const withId = id ? calls.find((call) => call.index === index && call.id === id) : undefined;
    const startsAnother = part?.name && atIndex?.name && (id ? atIndex.id : index === undefined);
    const call = withId ?? (startsAnother ? undefined : atIndex);
    if (call) Object.assign(call, { name: call.name || (part?.name ?? ""), json: call.json + (part?.arguments ?? "") });
    else calls.push({ index, id, name: part?.name ?? "", json: part?.arguments ?? "" });
  }
  return calls;
}
