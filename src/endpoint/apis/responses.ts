// Reads requests to OpenAI's POST /v1/responses. responses-reply.ts writes the replies.

import { z } from "zod";
import { isRecord } from "../../base/json.js";
import { present } from "../../base/lists.js";
import { withoutUndefined } from "../../base/settings.js";
import type { Part } from "../../models/messages.js";
import { callFromJson, contentOfParts } from "../../models/messages.js";
import type { AgentOptions, Message, Prompt } from "../../models/model.js";
import type { Api, ItemStore } from "./api.js";
import { openaiError } from "./chat-completions.js";
import { storedItems } from "./item-store.js";
import {
  figure,
  formatOf,
  inert,
  maybe,
  otherFields,
  parseBody,
  requestOf,
  samplingOf,
  schemaFields,
  sharedSampling,
  textOrParts,
  thinkingOf,
  toggle,
  toolFields,
  toolSpecsOf,
  Untranslated,
  unlessEmpty,
  unsupported,
  word,
} from "./reading.js";
import { ResponseWriter } from "./responses-reply.js";

const part = z.discriminatedUnion("type", [
  z.object({ type: z.literal(["input_text", "output_text", "text"]), text: z.string() }),
  z.object({ type: z.literal("input_image"), image_url: z.string(), detail: word }),
]);
const parts = textOrParts(part, "input_text");
const thoughts = maybe(z.array(z.object({ text: z.string() })));

/** A message and a reference may leave out their type. */
const withType = (value: unknown): unknown =>
  isRecord(value) && !value.type ? { ...value, type: "role" in value ? "message" : "item_reference" } : value;

const item = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message"), role: z.enum(["system", "developer", "user", "assistant"]), content: parts }),
  z.object({ type: z.literal("function_call"), call_id: z.string(), name: z.string(), arguments: z.string() }),
  z.object({ type: z.literal("function_call_output"), call_id: z.string(), output: parts }),
  z.object({ type: z.literal("reasoning"), summary: thoughts, content: thoughts }),
  z.object({ type: z.literal("item_reference"), id: z.string() }),
]);

type Item = z.output<typeof item>;

const bodySchema = z.looseObject({
  model: word,
  instructions: word,
  input: z.preprocess(
    (value) => (typeof value === "string" ? [{ role: "user", content: value }] : value),
    z.array(z.preprocess(withType, item)),
  ),
  previous_response_id: word,
  tools: maybe(z.array(z.object({ type: z.literal("function"), ...toolFields }))),
  tool_choice: maybe(z.union([z.enum(["auto", "none", "required"]), z.object({ name: z.string() })])),
  parallel_tool_calls: toggle,
  text: maybe(
    z.looseObject({
      format: maybe(z.object({ type: z.enum(["text", "json_object", "json_schema"]), ...schemaFields })),
    }),
  ),
  reasoning: maybe(z.object({ effort: word })),
  stream: toggle,
  store: toggle,
  ...sharedSampling,
  max_output_tokens: figure,
  include: maybe(z.array(z.string())),
  top_logprobs: maybe(z.int().nonnegative()),
  conversation: unsupported("send the earlier items, or previous_response_id"),
  prompt: unsupported("send the prompt's text as instructions"),
  background: unsupported("wait for the reply", false),
  stream_options: inert,
  user: inert,
  metadata: inert,
  prompt_cache_key: inert,
  safety_identifier: inert,
});

const itemsNamed = (id: string, field: string, store: ItemStore): Item[] =>
  parseBody(z.array(item), storedItems(store, id, field));

/** A model's thinking, its text and its calls are separate items here, and make one message. */
function messagesOfItems(items: readonly Item[], untranslated: Untranslated): Message[] {
  const messages: Message[] = [];
  const contentOfItem = (given: z.output<typeof parts>) =>
    contentOfParts(
      given.map((one): Part => {
        if (one.type !== "input_image") return { text: one.text };
        untranslated.note({ detail: one.detail === "auto" ? null : one.detail });
        return { image: one.image_url };
      }),
    );
  const assistantsTurn = (isFull: (last: Message) => unknown): Message => {
    const last = messages.at(-1);
    if (last?.role === "assistant" && !isFull(last)) return last;
    return present(messages[messages.push({ role: "assistant", content: "" }) - 1], "message");
  };
  for (const one of items) {
    if (one.type === "function_call_output") {
      messages.push({ role: "user", ...contentOfItem(one.output), resultOf: { id: one.call_id } });
    } else if (one.type === "function_call") {
      const turn = assistantsTurn(() => false);
      turn.toolCalls = [...(turn.toolCalls ?? []), callFromJson(one.name, one.arguments, one.call_id)];
    } else if (one.type === "reasoning") {
      const thinking = (unlessEmpty(one.content ?? []) ?? one.summary ?? []).map(({ text }) => text).join("\n");
      if (thinking) assistantsTurn((last) => last.thinking || last.content || last.toolCalls).thinking = thinking;
    } else if (one.type === "message" && one.role === "assistant") {
      Object.assign(
        assistantsTurn((last) => last.content),
        contentOfItem(one.content),
      );
    } else if (one.type === "message") {
      messages.push({ role: one.role === "user" ? "user" : "system", ...contentOfItem(one.content) });
    }
  }
  return messages;
}

export const responses: Api = {
  read(given, store) {
    const body = parseBody(bodySchema, given);
    const { instructions, previous_response_id: previous, tool_choice: choice, text: { format, ...text } = {} } = body;
    const items = [
      ...(previous === undefined ? [] : itemsNamed(previous, "previous_response_id", store)),
      ...body.input.flatMap((one) => (one.type === "item_reference" ? itemsNamed(one.id, one.type, store) : one)),
    ];
    const untranslated = new Untranslated();
    untranslated.note({ ...otherFields(body, bodySchema), ...text });
    const prompt: Prompt = {
      messages: [
        ...(instructions ? [{ role: "system" as const, content: instructions }] : []),
        ...messagesOfItems(items, untranslated),
      ],
      tools: toolSpecsOf(body.tools),
      toolChoice: choice === "auto" ? undefined : choice,
      ...formatOf(format?.type, format),
    };
    const options: AgentOptions = {
      api: "openai",
      ...samplingOf(body),
      ...thinkingOf(body.reasoning?.effort),
      maxTokens: body.max_output_tokens,
      logprobs: body.top_logprobs ?? (body.include?.includes("message.output_text.logprobs") ? 0 : undefined),
      extra: unlessEmpty(withoutUndefined({ parallel_tool_calls: body.parallel_tool_calls })),
      untranslated: untranslated.names,
    };
    const writer = new ResponseWriter(body, (id, output) => {
      if (body.store === false) return;
      store.set(id, [...items, ...output]);
      for (const one of output) store.set(one.id, [one]);
    });
    return {
      request: requestOf(body.model, prompt, options, body.seed),
      whole: (reply) => writer.whole(reply),
      stream: body.stream ? writer : undefined,
    };
  },
  error: openaiError,
};
