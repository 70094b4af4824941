// Writes the replies and the errors of Anthropic's Messages API.

import { exactJson } from "../../base/exact-json.js";
import { argumentsObject } from "../../models/messages.js";
import type { NativeCall } from "../../models/model.js";
import type { AgentReply, Refusal, StreamWriter } from "./api.js";
import { EVENT_STREAM, serverEvent } from "./api.js";

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
};

export const anthropicError = ({ status, message }: Refusal) => ({
  type: "error",
  error: { type: ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error"), message },
});

/** Clients send a thinking block back only if it is signed. */
const SIGNATURE = "chaingrade";

const usageOfReply = ({ promptTokens, outputTokens }: AgentReply) => ({
  input_tokens: promptTokens ?? 0,
  output_tokens: outputTokens ?? 0,
});

const stopOfReply = ({ isCutOff, toolCalls }: AgentReply) => ({
  stop_reason: isCutOff ? "max_tokens" : toolCalls.length > 0 ? "tool_use" : "end_turn",
  stop_sequence: null,
});

const toolUseOf = (call: NativeCall) => ({
  type: "tool_use",
  id: call.id,
  name: call.name,
  input: argumentsObject(call),
});

/** What a reply takes from its request. */
export interface MessageHead {
  id: string;
  model: string | undefined;
  showsThinking: boolean;
}

export function wholeMessage(reply: AgentReply, { id, model, showsThinking }: MessageHead) {
  const { text, thinking, toolCalls } = reply;
  const content = [
    ...(showsThinking && thinking ? [{ type: "thinking", thinking, signature: SIGNATURE }] : []),
    ...(text || toolCalls.length === 0 ? [{ type: "text", text }] : []),
    ...toolCalls.map(toolUseOf),
  ];
  return { id, type: "message", role: "assistant", model, content, ...stopOfReply(reply), usage: usageOfReply(reply) };
}

export function eventWriter({ id, model, showsThinking }: MessageHead): StreamWriter {
  let index = -1;
  let open: string | undefined;
  const delta = (fields: object): string => serverEvent({ type: "content_block_delta", index, delta: fields });
  const close = (): string =>
    (open === "thinking" ? delta({ type: "signature_delta", signature: SIGNATURE }) : "") +
    (open ? serverEvent({ type: "content_block_stop", index }) : "");
  const begin = (content_block: { type: string; [field: string]: unknown }): string => {
    const closing = close();
    open = content_block.type;
    return closing + serverEvent({ type: "content_block_start", index: ++index, content_block });
  };
  const add = (type: "text" | "thinking", words: string): string =>
    (open === type ? "" : begin({ type, [type]: "" })) + delta({ type: `${type}_delta`, [type]: words });
  const usage = { input_tokens: 0, output_tokens: 0 };
  const message = {
    id,
    type: "message",
    role: "assistant",
    model,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage,
  };
  return {
    contentType: EVENT_STREAM,
    start: () => serverEvent({ type: "message_start", message }),
    piece: ({ text, thinking }) =>
      (showsThinking && thinking ? add("thinking", thinking) : "") + (text && add("text", text)),
    end(reply) {
      const uses = reply.toolCalls
        .map(toolUseOf)
        .map(
          (use) =>
            begin({ ...use, input: {} }) + delta({ type: "input_json_delta", partial_json: exactJson(use.input) }),
        );
      return [
        ...uses,
        open ? "" : add("text", ""),
        close(),
        serverEvent({ type: "message_delta", delta: stopOfReply(reply), usage: usageOfReply(reply) }),
        serverEvent({ type: "message_stop" }),
      ].join("");
    },
    error: (refusal) => serverEvent(anthropicError(refusal)),
    keepAlive: serverEvent({ type: "ping" }),
  };
}
