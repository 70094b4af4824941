import { z } from "zod";
import { messageOf, SetupError } from "../base/errors.js";
import type { Host } from "./host.js";
import type { SendOptions } from "./http.js";
import type { ModelInfo, Needs } from "./model.js";
import { ollamaClient } from "./ollama-client.js";
import { isAccessDenied, ServerError } from "./server-error.js";

const words = z.string().optional().catch(undefined);
const versionSchema = z.object({ version: z.string() });
const listSchema = z.object({
  models: z
    .array(
      z.object({
        name: z.string(),
        digest: words,
        context_length: z.number().optional(),
        details: z.object({ quantization_level: words, parameter_size: words }).optional(),
      }),
    )
    .nullable(),
});
const showSchema = z.object({
  capabilities: z.array(z.string()).nullish(),
  model_info: z.record(z.string(), z.unknown()).nullish(),
});

/** Ollama ignores case, and fills in its own registry, `library/` and `:latest`. */
function fullName(model: string): string {
  const name = model.toLowerCase().replace(/^(registry\.ollama\.ai\/)?(library\/)?/, "");
  return /:[^/]*$/.test(name) ? name : `${name}:latest`;
}

/** Checks that the server answers, that the model is there, and that it can do what is needed. */
export async function describeOllama(
  host: Host,
  model: string,
  needs: Needs,
  options: SendOptions,
): Promise<ModelInfo> {
  const client = ollamaClient(host, options);
  async function ask<Answer>(schema: z.ZodType<Answer>, request: Promise<unknown>): Promise<Answer> {
    try {
      return schema.parse(await request);
    } catch (error) {
      options.signal.throwIfAborted();
      throw unreachable(host, error);
    }
  }

  const { version } = await ask(versionSchema, client.version());
  const installed = (await ask(listSchema, client.list())).models ?? [];
  const entry = installed.find(({ name }) => fullName(name) === fullName(model));
  if (!entry) {
    const names = installed.map(({ name }) => name).sort();
    throw new SetupError(
      `The model ${model} is not installed at ${host.url}. Get it with:\n  ollama pull ${model}\nInstalled: ${names.join(", ") || "none"}`,
    );
  }

  const { capabilities, model_info } = await ask(showSchema, client.show({ model }));
  const lacks = (capability: string): boolean => Array.isArray(capabilities) && !capabilities.includes(capability);
  if (lacks("completion")) throw new SetupError(`${model} cannot chat. Choose a chat or instruct model.`);
  if (needs.nativeTools && lacks("tools")) {
    throw new SetupError(`${model} does not support native tools. Use --tools text, which every model can do.`);
  }
  if (needs.think && lacks("thinking"))
    throw new SetupError(`${model} does not support thinking. Leave out --think, or --verifier-think for a verifier.`);

  const maxContext = Object.entries(model_info ?? {}).find(([key]) => /^[^.]+\.context_length$/.test(key))?.[1];
  return {
    server: "ollama",
    serverVersion: version,
    host: host.url,
    digest: entry.digest || undefined,
    quantization: entry.details?.quantization_level,
    parameters: entry.details?.parameter_size,
    canThink: capabilities?.includes("thinking"),
    maxContext: typeof maxContext === "number" ? maxContext : undefined,
  };
}

function unreachable(host: Host, error: unknown): SetupError {
  if (isAccessDenied(error)) {
    return new SetupError(
      `${host.url} refused access (HTTP ${error.status}). Check user:password@ in --host or OLLAMA_HOST, or for ollama.com OLLAMA_API_KEY.`,
    );
  }
  let why = error instanceof z.ZodError ? "its answer is not Ollama's" : messageOf(error).replace(host.url, "it");
  if (error instanceof ServerError) why = `HTTP ${error.status}: ${why}`;
  const otherApi = host.url.endsWith("/v1") ? "\nLeave /v1 off the host, or add --api openai." : "";
  return new SetupError(
    `No Ollama server answers at ${host.url} (${why}). Start one with:\n  ollama serve\nor name another with --host or OLLAMA_HOST.${otherApi}`,
  );
}

/** The model's entry if it is loaded, with the context that it really has. Ollama silently caps a request for more. */
export async function loadedModel(host: Host, model: string, options: SendOptions) {
  const loaded = listSchema.safeParse(await ollamaClient(host, options).ps()).data?.models;
  return loaded?.find(({ name }) => fullName(name) === fullName(model));
}
