import { z } from "zod";
import { messageOf, SetupError } from "../base/errors.js";
import { tryParseJson } from "../base/json.js";
import { type Host, keyVariableFor } from "./host.js";
import { type SendOptions, send } from "./http.js";
import type { ModelInfo } from "./model.js";
import { isAccessDenied, sendOrThrow } from "./server-error.js";

const modelSchema = z.looseObject({
  id: z.string(),
  max_model_len: z.number().nullish(),
  meta: z.looseObject({ n_ctx: z.number().optional() }).nullish(),
});
const modelsSchema = z.object({ data: z.array(modelSchema).nullable() });
const tagsSchema = z.object({ models: z.array(z.object({ name: z.string(), digest: z.string().optional() })) });

async function listModels(host: Host, options: SendOptions): Promise<z.output<typeof modelsSchema>["data"]> {
  const reply = await sendOrThrow(host, "/models", options);
  return modelsSchema.parse(tryParseJson(reply.body)).data;
}

/** Where Ollama's own API is, if this host is its /v1. */
export const withoutV1 = (host: Host): Host => ({ ...host, url: host.url.replace(/\/v1$/, "") });

/**
 * Finds the API's root: the path that was given if it answers there, as Gemini's does at /v1beta/openai, or else /v1
 * below it.
 */
export async function findRoot(host: Host, options: SendOptions): Promise<Host> {
  const below = { ...host, url: `${host.url}/v1` };
  if (new URL(host.url).pathname === "/") return below;
  if (/\/v\d+$/.test(host.url)) return host;
  return listModels(host, options).then(
    () => host,
    () => below,
  );
}

/** Ollama's /v1 names no digest, but its own API beside it does. Ollama lists every model as `name:tag`. */
async function ollamaDigest(host: Host, id: string, options: SendOptions): Promise<string | undefined> {
  if (!id.includes(":") || !host.url.endsWith("/v1")) return undefined;
  const reply = await send(withoutV1(host), "/api/tags", options).catch(() => options.signal.throwIfAborted());
  const tags = tagsSchema.safeParse(tryParseJson(reply?.body ?? "")).data;
  return tags?.models.find(({ name }) => name === id)?.digest || undefined;
}

/** The parts of llama.cpp's `meta` that come from the model's file, and not from the server's options. */
const FILE_FACTS = ["n_params", "size", "n_vocab", "n_embd", "n_ctx_train"];

/** What the list of models tells of the weights. It leaves out whatever a restart of the server could change. */
function traitsOf({ id, root, meta, created, owned_by }: z.output<typeof modelSchema>): string | undefined {
  const traits = {
    // vLLM and SGLang give the path or repository that the weights came from.
    root: root === id ? undefined : root,
    ...Object.fromEntries(FILE_FACTS.map((fact) => [fact, meta?.[fact]])),
    // Ollama, whose models belong to "library", gives the time of the pull. Most other servers give the time of the request.
    created: owned_by === "library" ? created : undefined,
  };
  const told = Object.entries(traits).filter(([, value]) => typeof value === "string" || typeof value === "number");
  return told.map(([name, value]) => `${name} ${value}`).join(", ") || undefined;
}

/** Checks that the server has the model, and finds out what it can about its weights. */
export async function describeOpenai(host: Host, model: string, options: SendOptions): Promise<ModelInfo> {
  const served = await listModels(host, options).catch((error: unknown) => {
    options.signal.throwIfAborted();
    if (isAccessDenied(error)) {
      throw new SetupError(
        `${host.url} refused access (HTTP ${error.status}). Set ${keyVariableFor(host.url)} to the server's key.`,
      );
    }
    const why =
      error instanceof z.ZodError ? "its answer is not a list of models" : messageOf(error).replace(host.url, "it");
    throw new SetupError(
      `No OpenAI-compatible server answers at ${host.url} (${why}). Start it, or name another with --host, and check ${keyVariableFor(host.url)}.`,
    );
  });
  // Some servers answer to any name with the model that they have, and the report would credit the wrong one.
  const entry = served?.find(({ id }) => [model, `${model}:latest`, `models/${model}`].includes(id));
  if (!entry) {
    throw new SetupError(
      `${host.url} does not serve ${model}. Give --model one of its names: ${served?.map(({ id }) => id).join(", ") || "it has none"}`,
    );
  }
  const digest = await ollamaDigest(host, entry.id, options);
  return {
    server: "openai-compatible",
    host: host.url,
    digest,
    traits: digest ? undefined : traitsOf(entry),
    maxContext: entry.max_model_len ?? entry.meta?.n_ctx,
  };
}
