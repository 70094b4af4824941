// Writes a reply of the Responses API. One that is not streamed is the response that a stream would have ended with.

import { isRecord } from "../../base/json.js";
import { argumentsJson } from "../../models/messages.js";
import type { Piece } from "../../models/model.js";
import type { AgentReply, Refusal, StreamWriter } from "./api.js";
import { codeOfRefusal, EVENT_STREAM, serverEvent } from "./api.js";
import { newId } from "./item-store.js";

interface OutputItem {
  id: string;
  type: string;
  [field: string]: unknown;
}

/** How the two kinds of item that hold words are spelled. */
const SPELLINGS = {
  text: {
    item: { type: "message", role: "assistant" },
    prefix: "msg",
    list: "content",
    part: { type: "output_text", annotations: [] },
    partEvent: "content_part",
    textEvent: "output_text",
  },
  thinking: {
    item: { type: "reasoning" },
    prefix: "rs",
    list: "summary",
    part: { type: "summary_text" },
    partEvent: "reasoning_summary_part",
    textEvent: "reasoning_summary_text",
  },
};

/** The fields of a request that its response repeats. */
const ECHOED = ["model", "instructions", "previous_response_id", "temperature", "top_p", "max_output_tokens", "text"];

export class ResponseWriter implements StreamWriter {
  readonly contentType = EVENT_STREAM;
  readonly keepAlive = ": keep-alive\n\n";
  private readonly id = newId("resp");
  private readonly output: OutputItem[] = [];
  private open: { kind: keyof typeof SPELLINGS; id: string; text: string } | undefined;
  private events = 0;

  constructor(
    private readonly request: Record<string, unknown>,
    private readonly onDone: (id: string, output: OutputItem[]) => void,
  ) {}

  whole(reply: AgentReply): unknown {
    this.piece({ text: reply.text, thinking: reply.thinking ?? "" });
    this.end(reply);
    return this.finished(reply);
  }

  start(): string {
    return this.event("created", { response: this.response({ status: "in_progress" }) });
  }

  piece({ text, thinking }: Piece): string {
    return (thinking && this.add("thinking", thinking)) + (text && this.add("text", text));
  }

  end(reply: AgentReply): string {
    const isEmpty = reply.text === "" && reply.toolCalls.length === 0;
    const words = (isEmpty ? this.add("text", "") : "") + this.close(reply.logprobs);
    const calls = reply.toolCalls.map((call) => {
      const item = { id: newId("fc"), type: "function_call", call_id: call.id, name: call.name };
      const json = argumentsJson(call);
      return (
        this.begin({ ...item, arguments: "" }) +
        this.event("function_call_arguments.delta", { ...this.place(item.id), delta: json }) +
        this.event("function_call_arguments.done", { ...this.place(item.id), name: call.name, arguments: json }) +
        this.finish({ ...item, arguments: json })
      );
    });
    this.onDone(this.id, this.output);
    return (
      words +
      calls.join("") +
      this.event(reply.isCutOff ? "incomplete" : "completed", { response: this.finished(reply) })
    );
  }

  error(refusal: Refusal): string {
    const error = {
      type: "server_error",
      code: String(codeOfRefusal(refusal) ?? "server_error"),
      message: refusal.message,
      param: null,
    };
    // Clients differ in whether they look for the error at the top of this event or under `error`.
    const first = serverEvent({ ...error, type: "error", sequence_number: this.events++, error });
    return first + this.event("failed", { response: this.response({ status: "failed", error }) });
  }

  private event(type: string, fields: object): string {
    const sequence_number = this.events++;
    return this.request.stream ? serverEvent({ type: `response.${type}`, sequence_number, ...fields }) : "";
  }

  private place(item_id: string, list?: string): object {
    return { item_id, output_index: this.output.length, ...(list && { [`${list}_index`]: 0 }) };
  }

  private begin(item: OutputItem): string {
    return this.event("output_item.added", {
      output_index: this.output.length,
      item: { status: "in_progress", ...item },
    });
  }

  private finish(item: OutputItem): string {
    const done = { status: "completed", ...item };
    return this.event("output_item.done", { output_index: this.output.push(done) - 1, item: done });
  }

  private add(kind: keyof typeof SPELLINGS, delta: string): string {
    const { item, prefix, list, part, partEvent, textEvent } = SPELLINGS[kind];
    let opening = "";
    if (this.open?.kind !== kind) {
      const id = newId(prefix);
      opening = this.close() + this.begin({ id, ...item, [list]: [] });
      opening += this.event(`${partEvent}.added`, { ...this.place(id, list), part: { ...part, text: "" } });
      this.open = { kind, id, text: "" };
    }
    this.open.text += delta;
    return opening + this.event(`${textEvent}.delta`, { ...this.place(this.open.id, list), delta, logprobs: [] });
  }

  private close(logprobs?: AgentReply["logprobs"]): string {
    if (!this.open) return "";
    const { kind, id, text } = this.open;
    const { item, list, part, partEvent, textEvent } = SPELLINGS[kind];
    const whole = { ...part, text, logprobs: kind === "text" ? logprobs : undefined };
    this.open = undefined;
    return (
      this.event(`${textEvent}.done`, { ...this.place(id, list), text, logprobs: whole.logprobs ?? [] }) +
      this.event(`${partEvent}.done`, { ...this.place(id, list), part: whole }) +
      this.finish({ id, ...item, [list]: [whole] })
    );
  }

  private finished({ isCutOff, promptTokens, outputTokens }: AgentReply): object {
    const [input_tokens, output_tokens] = [promptTokens ?? 0, outputTokens ?? 0];
    return this.response({
      status: isCutOff ? "incomplete" : "completed",
      incomplete_details: isCutOff ? { reason: "max_output_tokens" } : null,
      usage: {
        input_tokens,
        input_tokens_details: { cached_tokens: 0 },
        output_tokens,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: input_tokens + output_tokens,
      },
    });
  }

  private response(fields: object): object {
    const { tools = [], tool_choice: choice = "auto", parallel_tool_calls = true } = this.request;
    return {
      id: this.id,
      object: "response",
      created_at: Math.floor(Date.now() / 1000),
      ...Object.fromEntries(ECHOED.map((field) => [field, this.request[field]])),
      tools,
      tool_choice: isRecord(choice) ? { type: "function", ...choice } : choice,
      parallel_tool_calls,
      output: this.output,
      error: null,
      incomplete_details: null,
      ...fields,
    };
  }
}
