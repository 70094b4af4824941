import { Ollama } from "ollama";
import { tryParseJson } from "../base/json.js";
import type { Host } from "./host.js";
import { type Patience, send } from "./http.js";
import { failUnlessOk, notAReply } from "./server-error.js";

/**
 * The official client, over chaingrade's transport, for requests that are not streamed. It has no timeout or signal of
 * its own, so each request gets its own client.
 */
export function ollamaClient(host: Host, patience: Patience): Ollama {
  return new Ollama({
    host: host.url,
    async fetch(url, init) {
      const path = String(url).slice(String(url).lastIndexOf("/api/"));
      const reply = await send(host, path, typeof init?.body === "string" ? init.body : undefined, patience);
      failUnlessOk(reply, host);
      if (tryParseJson(reply.body) === undefined) throw notAReply(reply.body, host);
      // A real Response would load the whole of Node's fetch.
      return { ok: true, json: async () => JSON.parse(reply.body) } as Response;
    },
  });
}
