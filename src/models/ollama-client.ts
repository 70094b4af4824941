import { Ollama } from "ollama";
import { tryParseJson } from "../base/json.js";
import type { Host } from "./host.js";
import type { SendOptions } from "./http.js";
import { notAReply, sendOrThrow } from "./server-error.js";

/**
 * The official client, over chaingrade's transport, for requests that are not streamed. It has no timeout or signal of
 * its own, so each request gets its own client.
 */
export function ollamaClient(host: Host, options: SendOptions): Ollama {
  return new Ollama({
    host: host.url,
    async fetch(url, init) {
      const path = String(url).slice(String(url).lastIndexOf("/api/"));
      const reply = await sendOrThrow(host, path, options, typeof init?.body === "string" ? init.body : undefined);
      if (tryParseJson(reply.body) === undefined) throw notAReply(reply.body, host);
      // The client needs no more than this. Making a real Response would load all of Node's fetch, which is slow.
      return { ok: true, json: async () => JSON.parse(reply.body) } as Response;
    },
  });
}
