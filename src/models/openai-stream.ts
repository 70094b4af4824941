import { createParser } from "eventsource-parser";
import { z } from "zod";
import { isRecord, tryParseJson } from "../base/json.js";
import type { Host } from "./host.js";
import type { SendOptions } from "./http.js";
import { failIfError, notAReply, sendOrThrow } from "./server-error.js";
import { addPiece, endOf, type Transcript } from "./transcript.js";

const text = z.string().nullish();
const count = z.int().nonnegative().nullish();
const callPart = z.object({
  index: z.int().optional(),
  id: text,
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

type CallPart = z.output<typeof callPart>;

export async function streamReply(host: Host, body: object, into: Transcript, options: SendOptions): Promise<void> {
  // llama.cpp's server drops the connection after a stream, unannounced. Reusing it would fail every next call once.
  const reply = await sendOrThrow(host, "/chat/completions", { ...options, reset: true }, JSON.stringify(body));
  if (reply.oversized && reply.body.startsWith("data:")) {
    into.end = "oversized";
    return;
  }
  if (reply.body.trim() === "" && !reply.contentType.includes("event-stream")) throw notAReply("an empty body", host);
  failIfError(tryParseJson(reply.body), host);

  const parts: CallPart[] = [];
  const take = (data: string): void => {
    if (data.trim() === "" || data.trim() === "[DONE]") return;
    const value = tryParseJson(data);
    failIfError(value, host);
    const event = eventSchema.safeParse(value).data;
    if (!event) throw notAReply(data, host);
    addChunk(event, into);
    parts.push(...(event.choices[0]?.delta?.tool_calls ?? []));
  };
  createParser({
    // Some servers leave out the blank line between events, which joins them into one.
    onEvent: ({ data }) => (tryParseJson(data) === undefined ? data.split("\n") : [data]).forEach(take),
    // A line that is skipped is text that is lost, which would look like the model's mistake.
    onError({ field, value = "", line = "" }) {
      failIfError(field === "error" ? { error: tryParseJson(value) } : tryParseJson(line), host);
      if (line.trim() !== "") throw notAReply(line, host);
    },
  }).feed(`${reply.body}\n\n`);

  for (const { name, json } of callsFrom(parts)) {
    const args = tryParseJson(json || "{}");
    into.toolCalls.push({ name, arguments: isRecord(args) ? args : json });
    if (args === undefined && into.end === "stop") into.end = "unparsed_call";
  }
}

function addChunk({ choices, usage, timings }: z.output<typeof eventSchema>, into: Transcript): void {
  const [{ delta, finish_reason: reason } = {}] = choices;
  addPiece(into, delta?.content, delta?.reasoning_content ?? delta?.reasoning);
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
function callsFrom(parts: readonly CallPart[]): { name: string; json: string }[] {
  const calls: (Pick<CallPart, "index" | "id"> & { name: string; json: string })[] = [];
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
