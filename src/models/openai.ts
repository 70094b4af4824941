import { SetupError } from "../base/errors.js";
import { type Host, keyVariableFor, parseHost } from "./host.js";
import type { Model } from "./model.js";
import { isLoaded, unload } from "./ollama-unload.js";
import { describeOpenai, findRoot, withoutV1 } from "./openai-checks.js";
import type { OpenaiBody } from "./openai-dialect.js";
import { Dialect } from "./openai-dialect.js";
import { askOpenai } from "./openai-stream.js";
import { type ServerOptions, servedModel } from "./served-model.js";
import { relay, ServerError } from "./server-error.js";
import { emptyTranscript } from "./transcript.js";

/** A model behind an OpenAI-compatible API: llama.cpp's server, vLLM, LM Studio. */
export function openai(server: ServerOptions & { host: string; apiKey?: string }): Model {
  const { model } = server;
  const given = openaiHost(server.host, server.apiKey);
  const dialect = new Dialect(model);
  let root: Host | undefined;

  return servedModel(server, {
    api: "openai",
    setsContext: false,
    async describe(_needs, options) {
      root = await findRoot(given, options);
      return describeOpenai(root, model, options);
    },
    mayHang: (options) => isLoaded(withoutV1(root ?? given), model, options),
    recover: (options) => unload(withoutV1(root ?? given), model, options),
    async relay(path, body, options) {
      if (!path.startsWith("/v1/")) {
        throw new SetupError(
          `The agent asked for ${path}, which only Ollama has. Use --api ollama, or an OpenAI client for that.`,
        );
      }
      root ??= await findRoot(given, options);
      return relay(root, path.slice("/v1".length), options, body);
    },
    async stream(request, into, options) {
      root ??= await findRoot(given, options);
      // The loop ends, because each further try drops a field of the body or changes one for good.
      let body: OpenaiBody | undefined = dialect.bodyOf(request);
      while (body) {
        const sent: OpenaiBody = body;
        try {
          await askOpenai(root, sent, request, Object.assign(into, emptyTranscript()), options);
          body = dialect.afterReply(request, sent, into);
        } catch (error) {
          body = error instanceof ServerError ? dialect.afterRefusal(request, sent, error) : undefined;
          if (!body) throw error;
        }
      }
      into.unsent = dialect.unsentOf(request);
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
