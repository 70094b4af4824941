// What the endpoint needs of each API that an agent may speak.

import type { LRUCache } from "lru-cache";
import { exactJson } from "../../base/exact-json.js";
import { valueAt } from "../../base/json.js";
import type {
  AgentOptions,
  Envelope,
  MeasuredReply,
  NativeCall,
  OriginalRequest,
  Piece,
  Prompt,
} from "../../models/model.js";

/** One request of an agent, in a form that does not depend on the API that it used. */
export interface AgentRequest {
  model: string | undefined;
  prompt: Prompt;
  options: AgentOptions;
  seed: number | undefined;
}

export interface AgentReply
  extends Pick<MeasuredReply, "text" | "thinking" | "promptTokens" | "outputTokens" | "logprobs" | "envelope"> {
  id: string;
  toolCalls: (NativeCall & { id: string })[];
  isCutOff: boolean;
}

/** An error for the agent. Where the model server made it, `envelope` has the server's own words. */
export interface Refusal {
  status: number;
  message: string;
  code?: string;
  envelope?: Envelope;
}

/** The endpoint cannot take a request. */
export class BadRequest extends Error implements Refusal {
  constructor(
    message: string,
    readonly status = 400,
    readonly code?: string,
  ) {
    super(message);
  }
}

/** Writes one streamed reply. Each method returns the text to send. */
export interface StreamWriter {
  contentType: string;
  start(): string;
  piece(piece: Piece): string;
  /** All that is left once the text and the thinking have been sent. */
  end(reply: AgentReply): string;
  error(refusal: Refusal): string;
  keepAlive: string;
  /** For an API that servers speak too: how one of their events is passed on, and what follows the last. */
  passOn?: { event(event: string): string; end: string };
}

/** A request that has been read, with the ways to answer it in its API's form. */
export interface Exchange {
  request: AgentRequest;
  original?: OriginalRequest;
  whole(reply: AgentReply): unknown;
  /** Present if the agent asked for a stream. */
  stream?: StreamWriter;
  /** Sees the reply before the agent has all of it. */
  onReply?(reply: AgentReply): void;
}

/** The items that an id stands for: one item of a reply, or the whole conversation up to a reply. */
export type ItemStore = LRUCache<string, object[]>;

export interface Api {
  /** It throws BadRequest. */
  read(body: unknown, items: ItemStore): Exchange;
  error(refusal: Refusal): unknown;
}

/** The code of an error, such as `context_length_exceeded`. */
export const codeOfRefusal = ({ code, envelope }: Refusal): unknown =>
  valueAt(envelope?.top, ["error", "code"]) ?? code ?? null;

export const EVENT_STREAM = "text/event-stream";

/** A server-sent event, which is named after its `type` if it has one. */
export function serverEvent(data: { type?: string; [field: string]: unknown }): string {
  return `${data.type ? `event: ${data.type}\n` : ""}data: ${exactJson(data)}\n\n`;
}
