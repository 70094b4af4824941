import { SetupError } from "../base/errors.js";
import { type Host, keyVariableFor, parseHost } from "./host.js";
import { type Patience, send } from "./http.js";
import type { Model } from "./model.js";
import { isLoaded, unload } from "./ollama-unload.js";
import { describeOpenai, findRoot } from "./openai-checks.js";
import { Dialect } from "./openai-dialect.js";
import { streamReply } from "./openai-stream.js";
import { CHECK_TIMEOUT, DEFAULT_TIMEOUT, type ServerOptions, servedModel } from "./served-model.js";
import { relayed, ServerError } from "./server-error.js";
import { emptyTranscript } from "./transcript.js";

/** A model behind an OpenAI-compatible API: llama.cpp's server, vLLM, LM Studio. */
export function openai({
  model,
  host: spelling,
  apiKey,
  timeout = DEFAULT_TIMEOUT,
}: ServerOptions & { host: string; apiKey?: string }): Model {
  const given = openaiHost(spelling, apiKey);
  const briefly = (signal: AbortSignal): Patience => ({ signal, silenceSeconds: Math.min(timeout, CHECK_TIMEOUT) });
  const dialect = new Dialect(model);
  let root: Host | undefined;
  /** Where Ollama's own API is, if this is its /v1. */
  const aboveRoot = (): Host => ({ ...given, url: (root ?? given).url.replace(/\/v1$/, "") });

  return servedModel(model, {
    setsContext: false,
    async describe(_needs, signal) {
      root = await findRoot(given, briefly(signal));
      return describeOpenai(root, model, briefly(signal));
    },
    mayHang: (signal) => isLoaded(aboveRoot(), model, briefly(signal)),
    recover: (signal) => unload(aboveRoot(), model, briefly(signal)),
    async relay(path, body, signal) {
      if (!path.startsWith("/v1/")) {
        throw new SetupError(
          `The agent asked for ${path}, which only Ollama has. Use --api ollama, or an OpenAI client for that.`,
        );
      }
      root ??= await findRoot(given, briefly(signal));
      return relayed(await send(root, path.slice("/v1".length), body, { signal, silenceSeconds: timeout }), root);
    },
    async stream(request, into, signal) {
      root ??= await findRoot(given, briefly(signal));
      // Each further try takes something out of the body or changes it once, so this ends.
      for (let body = dialect.bodyOf(request); ; ) {
        let next: typeof body | undefined;
        try {
          await streamReply(root, body, Object.assign(into, emptyTranscript()), { signal, silenceSeconds: timeout });
          next = dialect.afterReply(request, body, into);
        } catch (error) {
          next = error instanceof ServerError ? dialect.afterRefusal(request, body, error) : undefined;
          if (!next) throw error;
        }
        if (!next) {
          if (dialect.unsent.length > 0) into.unsent = dialect.unsent;
          return;
        }
        body = next;
      }
    },
  });
}

/** The host with its key: the one that is given, or else the one in this host's own variable. */
export function openaiHost(spelling: string, apiKey?: string): Host {
  const variable = keyVariableFor(parseHost(spelling).url);
  const key = (apiKey ?? process.env[variable])?.trim();
  if (key && /[^\x21-\x7e]/.test(key)) {
    throw new SetupError(
      `The API key holds a space or a character that a key cannot. Check ${apiKey === undefined ? variable : "apiKey"}.`,
    );
  }
  return parseHost(spelling, key);
}
