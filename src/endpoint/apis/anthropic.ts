// Reads requests to Anthropic's POST /v1/messages. anthropic-reply.ts writes the replies.

import { z } from "zod";
import { exactJson } from "../../base/exact-json.js";
import type { Part } from "../../models/messages.js";
import { callFromJson, contentOfParts } from "../../models/messages.js";
import type { AgentOptions, Message, NativeCall } from "../../models/model.js";
import { anthropicError, eventWriter, wholeMessage } from "./anthropic-reply.js";
import type { Api, ItemStore } from "./api.js";
import { newId, storedItems } from "./item-store.js";
import {
  figure,
  inert,
  jsonObject,
  maybe,
  otherFields,
  parseBody,
  requestOf,
  samplingOf,
  sharedSampling,
  stopWords,
  textOrParts,
  toggle,
  toolSpecsOf,
  Untranslated,
  unlessEmpty,
  word,
} from "./reading.js";

const textBlock = z.looseObject({ type: z.literal("text"), text: z.string() });
const imageBlock = z.looseObject({
  type: z.literal("image"),
  source: z.discriminatedUnion("type", [
    z.object({ type: z.literal("base64"), media_type: z.string(), data: z.string() }),
    z.object({ type: z.literal("url"), url: z.string() }),
  ]),
});
const shown = z.discriminatedUnion("type", [textBlock, imageBlock]);
const block = z.discriminatedUnion("type", [
  textBlock,
  imageBlock,
  z.looseObject({ type: z.literal("thinking"), thinking: z.string() }),
  z.looseObject({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: jsonObject }),
  z.looseObject({ type: z.literal("tool_result"), tool_use_id: z.string(), content: textOrParts(shown) }),
]);
const turn = z.object({ role: z.enum(["user", "assistant", "system"]), content: textOrParts(block) });
const outputFormat = maybe(z.object({ schema: jsonObject }));

const bodySchema = z.looseObject({
  model: word,
  system: textOrParts(textBlock),
  messages: z.array(turn).min(1),
  tools: maybe(
    z.array(
      z.object({
        type: maybe(z.literal("custom")),
        name: z.string(),
        description: word,
        input_schema: jsonObject,
        strict: toggle,
      }),
    ),
  ),
  tool_choice: maybe(
    z.object({ type: z.enum(["auto", "none", "any", "tool"]), name: word, disable_parallel_tool_use: toggle }),
  ),
  output_config: maybe(z.object({ format: outputFormat, effort: word })),
  output_format: outputFormat,
  thinking: maybe(z.looseObject({ type: z.string() })),
  stream: toggle,
  ...sharedSampling,
  max_tokens: figure,
  stop_sequences: stopWords,
  thread: maybe(z.object({ previous_message_id: word })),
  metadata: inert,
});

type Body = z.output<typeof bodySchema>;

function partOf(given: z.output<typeof shown>): Part {
  if (given.type === "text") return { text: given.text };
  const { source } = given;
  return { image: source.type === "url" ? source.url : `data:${source.media_type};base64,${source.data}` };
}

/** Anthropic's API puts the results of tools into a user's turn. Here each becomes a message of its own. */
function messagesOfTurn({ role, content }: z.output<typeof turn>, untranslated: Untranslated): Message[] {
  const [results, parts, calls, thoughts]: [Message[], Part[], NativeCall[], string[]] = [[], [], [], []];
  for (const given of content) {
    untranslated.note({
      cache_control: given.cache_control,
      citations: given.citations,
      is_error: given.is_error || null,
    });
    if (given.type === "thinking") thoughts.push(given.thinking);
    else if (given.type === "tool_use") calls.push(callFromJson(given.name, exactJson(given.input), given.id));
    else if (given.type !== "tool_result") parts.push(partOf(given));
    else
      results.push({ role: "user", ...contentOfParts(given.content.map(partOf)), resultOf: { id: given.tool_use_id } });
  }
  const rest = {
    role,
    ...contentOfParts(parts),
    thinking: thoughts.join("\n") || undefined,
    toolCalls: unlessEmpty(calls),
  };
  return results.length === content.length ? results : [...results, rest];
}

/** A request that continues a thread sends only its new messages. */
function withThread(body: Body, store: ItemStore): Body {
  const previous = body.thread?.previous_message_id;
  if (previous === undefined) return body;
  const { system, tools, messages } = parseBody(bodySchema, storedItems(store, previous, "previous_message_id")[0]);
  return {
    ...body,
    system: unlessEmpty(body.system) ?? system,
    tools: body.tools ?? tools,
    messages: [...messages, ...body.messages],
  };
}

export const anthropicMessages: Api = {
  read(given, store) {
    const body = withThread(parseBody(bodySchema, given), store);
    const {
      system,
      tools,
      tool_choice: choice,
      output_config: output,
      thinking: { type: thinks, ...budget } = {},
    } = body;
    const untranslated = new Untranslated();
    untranslated.note({ ...otherFields(body, bodySchema), ...budget, effort: output?.effort });
    const turns = system.length > 0 ? [{ role: "system" as const, content: system }, ...body.messages] : body.messages;
    const toolChoices = { auto: undefined, none: "none", any: "required", tool: { name: choice?.name ?? "" } } as const;
    const prompt = {
      messages: turns.flatMap((one) => messagesOfTurn(one, untranslated)),
      tools: toolSpecsOf(tools?.map((tool) => ({ parameters: tool.input_schema, ...tool }))),
      toolChoice: choice && toolChoices[choice.type],
      format: (output?.format ?? body.output_format)?.schema,
    };
    const options: AgentOptions = {
      api: "openai",
      ...samplingOf(body),
      think: thinks === undefined ? undefined : thinks !== "disabled",
      maxTokens: body.max_tokens,
      stop: body.stop_sequences,
      extra: choice?.disable_parallel_tool_use ? { parallel_tool_calls: false } : undefined,
      untranslated: untranslated.names,
    };
    // Programs read the answer from the first block, unless they have asked for thinking.
    const head = { id: newId("msg"), model: body.model, showsThinking: options.think === true };
    return {
      request: requestOf(body.model, prompt, options, body.seed),
      whole: (reply) => wholeMessage(reply, head),
      stream: body.stream ? eventWriter(head) : undefined,
      onReply(reply) {
        const turn = { role: "assistant", content: wholeMessage(reply, head).content };
        if (body.thread) store.set(head.id, [{ system, tools, messages: [...body.messages, turn] }]);
      },
    };
  },
  error: anthropicError,
};
