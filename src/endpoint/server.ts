// The loopback server that a user's agent calls in the model server's place. It never sees a truth, and it passes no
// header on, so an agent's key goes nowhere.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { SetupError } from "../base/errors.js";
import { tryParseJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { clip, mebibytes } from "../base/words.js";
import type { Relayed } from "../models/model.js";
import { ollamaWire } from "./ollama-wire.js";
import { openaiWire } from "./openai-wire.js";
import { type AgentReply, type AgentRequest, asJsonReply, type Wire } from "./wire.js";

/** What a model server would have answered with an error. */
export interface Refusal {
  status: number;
  message: string;
}

/** Takes what to do if the client stops waiting for its reply. */
type OnHangUp = (then: () => void) => void;

/** Serves one try of one document. */
export interface Handler {
  chat(request: AgentRequest, onHangUp: OnHangUp): Promise<AgentReply | Refusal>;
  relay(path: string, body: string | undefined): Promise<Relayed>;
  /** Called with any error that a request throws. */
  fail(error: unknown): void;
}

export interface Address {
  /** For an OpenAI client. It ends in `/v1`. */
  baseURL: string;
  ollamaHost: string;
}

export interface Endpoint {
  /** Opens an address with a random token in its path, which the handler serves until it is closed. */
  open(handler: Handler): Address & { close(): void };
  /** How many requests have come to an address that was closed. */
  lateRequests(): number;
  close(): void;
}

const CHATS: Record<string, Wire> = { "/v1/chat/completions": openaiWire, "/api/chat": ollamaWire };
const RELAYED = /^\/(v1\/(embeddings|models(\/\w[\w.:-]*)?)|api\/(embed|embeddings|tags|show|version|ps))$/;
const FIXES: Record<string, string> = {
  "/v1/responses":
    "Have its client use Chat Completions: chat.completions.create(), or in the AI SDK openai.chat(model).",
  "/api/generate": "Have its client use chat() in place of generate().",
};

export async function startEndpoint(): Promise<Endpoint> {
  const handlers = new Map<string, Handler>();
  const closed = new Set<string>();
  let late = 0;
  const server = createServer(async (request, response) => {
    const [address = ""] = (request.url ?? "").split("?");
    const [token = "", ...rest] = address.split("/").filter(Boolean);
    const path = `/${rest.join("/")}`;
    const refuse = ({ status, message }: Refusal): Relayed =>
      asJsonReply((path.startsWith("/api/") ? ollamaWire : openaiWire).error(message), status);
    let reply = refuse({ status: 410, message: "This try of the document is over." });
    if (closed.has(token)) late++;
    const onHangUp: OnHangUp = (then) => void response.once("close", () => response.writableEnded || then());
    try {
      const body = handlers.has(token) ? await bodyOf(request) : undefined;
      const handler = handlers.get(token);
      const answer = handler && (await route(handler, path, body, onHangUp));
      if (answer) reply = "message" in answer ? refuse(answer) : answer;
    } catch (error) {
      // A request that the client broke off halfway is not a failure of the run.
      if (request.complete || error instanceof SetupError) handlers.get(token)?.fail(error);
    }
    response.writeHead(reply.status, { "content-type": reply.contentType }).end(reply.body);
  });
  // If the server closed idle connections, it could close one just as the agent sends a call on it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    open(handler) {
      const token = randomBytes(16).toString("hex");
      const ollamaHost = `http://127.0.0.1:${port}/${token}`;
      handlers.set(token, handler);
      return {
        ollamaHost,
        baseURL: `${ollamaHost}/v1`,
        close: () => void (handlers.delete(token) && closed.add(token)),
      };
    },
    lateRequests: () => late,
    close: () => server.close().closeAllConnections(),
  };
}

async function route(
  handler: Handler,
  path: string,
  body: string | undefined,
  onHangUp: OnHangUp,
): Promise<Relayed | Refusal> {
  const wire = CHATS[path];
  if (wire) {
    const { request, answer } = wire.read(tryParseJson(body ?? ""));
    const reply = await handler.chat(request, onHangUp);
    return "status" in reply ? reply : answer(reply);
  }
  if (RELAYED.test(path)) return handler.relay(path, body);
  if (path === "/") return { status: 200, contentType: "text/plain", body: "Ollama is running" };
  const fix =
    FIXES[path] ??
    "It serves /v1/chat/completions and /api/chat, embeddings and lists of models. Check the agent's base URL.";
  throw new SetupError(`The agent called ${clip(path, 80)}, which chaingrade does not serve. ${fix}`);
}

async function bodyOf(request: IncomingMessage): Promise<string | undefined> {
  const parts: Buffer[] = [];
  let bytes = 0;
  for await (const part of request) {
    bytes += part.length;
    if (bytes > LIMITS.agentRequestBytes) {
      throw new SetupError(
        `The agent sent a request over the limit of ${mebibytes(LIMITS.agentRequestBytes)}. Shorten it.`,
      );
    }
    parts.push(part);
  }
  return request.method === "POST" ? Buffer.concat(parts).toString() : undefined;
}
