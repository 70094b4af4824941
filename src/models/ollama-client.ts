import { Ollama } from "ollama";
import { tryParseJson } from "../base/json.js";
import type { Host } from "./host.js";
import { type HttpReply, type Patience, send } from "./http.js";
import { failUnlessOk, notAReply } from "./server-error.js";

/**
 * The official client, over chaingrade's transport. It has no timeout or signal of its own, so each request
 * gets its own client. It is handed only bodies that `check` has passed: on others it prints to standard output.
 */
export function ollamaClient(host: Host, patience: Patience, check?: (reply: HttpReply) => string): Ollama {
  return new Ollama({
    host: host.url,
    async fetch(url, init) {
      const path = String(url).slice(String(url).lastIndexOf("/api/"));
      const reply = await send(host, path, typeof init?.body === "string" ? init.body : undefined, patience);
      failUnlessOk(reply, host);
      if (!check && tryParseJson(reply.body) === undefined) throw notAReply(reply.body, host);
      return asResponse(check ? check(reply) : reply.body);
    },
  });
}

/** The part of a Response that the client uses on success. A real one's web stream costs more than the request did. */
function asResponse(text: string): Response {
  const chunks = [Buffer.from(text)].values();
  const reader = { read: async () => chunks.next(), releaseLock() {} };
  return { ok: true, json: async () => JSON.parse(text), body: { getReader: () => reader } } as unknown as Response;
}
