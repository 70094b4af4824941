import { SetupError } from "../base/errors.js";
import { type Host, parseHost } from "./host.js";
import type { Model } from "./model.js";
import { describeOllama, loadedModel } from "./ollama-checks.js";
import { askOllama } from "./ollama-stream.js";
import { unload } from "./ollama-unload.js";
import { type ServerOptions, servedModel } from "./served-model.js";
import { relay } from "./server-error.js";

/** A model on an Ollama server. The host is `OLLAMA_HOST` unless one is given. */
export function ollama(server: ServerOptions): Model {
  const { model } = server;
  const host = ollamaHost(server.host ?? process.env.OLLAMA_HOST ?? "");
  return servedModel(server, {
    api: "ollama",
    setsContext: true,
    describe: (needs, options) => describeOllama(host, model, needs, options),
    stream: (request, into, options) => askOllama(host, model, request, into, options),
    relay: (path, body, options) => relay(host, path, options, body),
    async checkLoaded({ context }, options) {
      const loaded = (await loadedModel(host, model, options))?.context_length;
      if (loaded === undefined || loaded >= context) return;
      throw new SetupError(
        `The server gave ${model} a context of ${loaded} tokens, not ${context}. Use --context ${loaded}.`,
      );
    },
    mayHang: async () => true,
    recover: (options) => unload(host, model, options),
  });
}

/** As in Ollama's own client, OLLAMA_API_KEY is sent to ollama.com and to no other host. */
export function ollamaHost(spelling: string): Host {
  const isOwnService = parseHost(spelling).url.startsWith("https://ollama.com:");
  return parseHost(spelling, isOwnService ? process.env.OLLAMA_API_KEY?.trim() : undefined);
}
