// Answers one HTTP request of an agent. It never sees a truth, and it passes no header on, so an agent's key goes nowhere.

import type { IncomingMessage, ServerResponse } from "node:http";
import { exactJson, parseExactly } from "../base/exact-json.js";
import { isRecord, nestsDeeperThan, tryParseJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { clip, mebibytes } from "../base/words.js";
import { estimatePromptTokens } from "../models/estimate-tokens.js";
import type { Listener, OriginalRequest, Relayed } from "../models/model.js";
import { anthropicMessages } from "./apis/anthropic.js";
import type { AgentReply, AgentRequest, Api, ItemStore, Refusal } from "./apis/api.js";
import { BadRequest } from "./apis/api.js";
import { chatCompletions } from "./apis/chat-completions.js";
import { ollamaChat, ollamaGenerate } from "./apis/ollama.js";
import { responses } from "./apis/responses.js";
import { ReplyStream } from "./reply-stream.js";

/** How a request came, and how its reply can go back early. */
export interface Delivery {
  original?: OriginalRequest;
  listener?: Listener;
  /** Takes what to do if the client stops waiting for its reply. */
  onHangUp(then: () => void): void;
}

/** Decides what an agent's requests get. */
export interface Handler {
  chat(request: AgentRequest, delivery: Delivery): Promise<AgentReply | Refusal>;
  /** Takes a request that asks no model for a reply, such as one for embeddings. */
  relay(path: string, body: string | undefined): Promise<Relayed>;
  /** Is called with whatever a request throws, a BadRequest too, and says what the agent is told. */
  fail(error: unknown, request: string): Refusal;
}

const APIS = new Map<string, Api>([
  ["/chat/completions", chatCompletions],
  ["/responses", responses],
  ["/messages", anthropicMessages],
  ["/api/chat", ollamaChat],
  ["/api/generate", ollamaGenerate],
]);
const TOKEN_COUNTS = /^(\/messages)\/count_tokens$|^(\/responses)\/input_tokens$/;
const RELAYED = /^\/(embeddings|models(\/\w[\w.:%-]*)?|api\/(embed|embeddings|tags|show|version|ps))$/;

/** Clients differ in whether their base URL or their route has the /v1, so a route is known without it. */
const routeOf = (path: string): string => path.replace(/^(\/v1)+(?=\/|$)/, "").replace(/\/$/, "");

function apiOf({ headers }: IncomingMessage, route: string): Api {
  if (route.startsWith("/api/")) return ollamaChat;
  return route.startsWith("/messages") || headers["anthropic-version"] ? anthropicMessages : chatCompletions;
}

function sendJson(response: ServerResponse, value: unknown, status = 200): void {
  response.writeHead(status, { "content-type": "application/json" }).end(exactJson(value));
}

/** Sends an error in the form of the API that the request speaks. */
export function refuse(request: IncomingMessage, response: ServerResponse, path: string, refusal: Refusal): void {
  if (refusal.status === 429) response.setHeader("retry-after", "1");
  sendJson(response, apiOf(request, routeOf(path)).error(refusal), refusal.status);
}

export async function respond(
  request: IncomingMessage,
  response: ServerResponse,
  path: string,
  handler: Handler,
  items: ItemStore,
): Promise<void> {
  const route = routeOf(path);
  let stream: ReplyStream | undefined;
  const giveUp = (refusal: Refusal): void => void (stream?.fail(refusal) || refuse(request, response, path, refusal));
  try {
    const text = await bodyOf(request);
    const api = APIS.get(route);
    const body = api && parsedBody(request, text);
    if (!api || isPreload(route, body)) {
      const { status, contentType, body: answer } = await sideCall(request, route, text, handler, items);
      response.writeHead(status, { "content-type": contentType }).end(answer);
      return;
    }
    const exchange = api.read(body, items);
    stream = exchange.stream && new ReplyStream(response, exchange.stream);
    const reply = await handler.chat(exchange.request, {
      original: exchange.original,
      listener: stream?.listener,
      onHangUp: (then) => void response.once("close", () => response.writableEnded || then()),
    });
    if ("status" in reply) return giveUp(reply);
    exchange.onReply?.(reply);
    if (stream) stream.end(reply);
    else sendJson(response, exchange.whole(reply));
  } catch (error) {
    // A request that the client broke off halfway is nobody's fault.
    if (request.complete) giveUp(handler.fail(error, `${request.method} ${clip(path, 80)}`));
  }
}

/** Ollama loads or unloads a model on a request that has no prompt. */
function isPreload(route: string, body: unknown): boolean {
  if (!route.startsWith("/api/") || !isRecord(body) || typeof body.model !== "string") return false;
  const prompt = (route === "/api/chat" ? body.messages : body.prompt) ?? "";
  return prompt === "" || (Array.isArray(prompt) && prompt.length === 0);
}

async function sideCall(
  request: IncomingMessage,
  route: string,
  text: string,
  handler: Handler,
  items: ItemStore,
): Promise<Relayed> {
  const json = (value: unknown): Relayed => ({
    status: 200,
    contentType: "application/json",
    body: JSON.stringify(value),
  });
  const counted = APIS.get(TOKEN_COUNTS.exec(route)?.slice(1).join("") ?? "");
  // Local servers cannot count before a call, so this is an estimate.
  if (counted)
    return json({ input_tokens: estimatePromptTokens(counted.read(parsedBody(request, text), items).request.prompt) });
  if (APIS.has(route)) {
    // The model that answers may be another than the one that is named, and it loads with the first call.
    const { model, keep_alive: stay } = Object(tryParseJson(text));
    const said = route === "/api/chat" ? { message: { role: "assistant", content: "" } } : { response: "" };
    return json({
      model,
      created_at: new Date(0).toISOString(),
      ...said,
      done: true,
      done_reason: stay === 0 ? "unload" : "load",
    });
  }
  if (RELAYED.test(route))
    return handler.relay(
      route.startsWith("/api/") ? route : `/v1${route}`,
      request.method === "POST" ? text : undefined,
    );
  if (route === "") return { status: 200, contentType: "text/plain", body: "Ollama is running" };
  throw new BadRequest(
    `chaingrade does not serve ${clip(route, 80)}. It serves Chat Completions, Responses, Messages and Ollama's API, with embeddings and lists of models. Check the base URL.`,
    404,
  );
}

function parsedBody({ method }: IncomingMessage, text: string): unknown {
  if (method !== "POST") throw new BadRequest(`This route takes POST, and not ${method}.`, 405);
  const body = parseExactly(text);
  if (body === undefined) throw new BadRequest("The request's body is not valid JSON.");
  if (nestsDeeperThan(body, LIMITS.replyNesting))
    throw new BadRequest(`The request nests more than ${LIMITS.replyNesting} levels deep.`);
  return body;
}

/** A body over the limit is read to its end all the same, since most clients look at no reply before they have sent it. */
function bodyOf(request: IncomingMessage): Promise<string> {
  const parts: Buffer[] = [];
  let bytes = 0;
  return new Promise((resolve, reject) => {
    request.on("error", reject);
    request.on("data", (part: Buffer) => {
      bytes += part.length;
      if (bytes <= LIMITS.agentRequestBytes) parts.push(part);
    });
    request.on("end", () => {
      if (bytes <= LIMITS.agentRequestBytes) resolve(Buffer.concat(parts).toString());
      else
        reject(
          new BadRequest(`The request is over the limit of ${mebibytes(LIMITS.agentRequestBytes)}. Shorten it.`, 413),
        );
    });
  });
}
