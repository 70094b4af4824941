import { z } from "zod";
import { messageOf, SetupError } from "../base/errors.js";
import { tryParseJson } from "../base/json.js";
import type { Host } from "./host.js";
import { type Patience, send } from "./http.js";
import type { ModelInfo } from "./model.js";
import { failUnlessOk, ServerError } from "./server-error.js";

const modelsSchema = z.object({
  data: z
    .array(
      z.object({
        id: z.string(),
        max_model_len: z.number().nullish(),
        meta: z.object({ n_ctx: z.number().optional() }).nullish(),
      }),
    )
    .nullable(),
});

async function listModels(host: Host, patience: Patience): Promise<z.output<typeof modelsSchema>["data"]> {
  const reply = await send(host, "/models", undefined, patience);
  failUnlessOk(reply, host);
  return modelsSchema.parse(tryParseJson(reply.body)).data;
}

const isDenied = (error: unknown): error is ServerError =>
  error instanceof ServerError && [401, 403].includes(error.status);

/** Where the API is: at the path that was given, as Gemini's is at /v1beta/openai, or else at /v1 below it. */
export async function findRoot(host: Host, patience: Patience): Promise<Host> {
  const below = { ...host, url: `${host.url}/v1` };
  if (new URL(host.url).pathname === "/") return below;
  if (/\/v\d+$/.test(host.url)) return host;
  return listModels(host, patience).then(
    () => host,
    () => below,
  );
}

/** This API names no digest, so its calls are never cached. */
export async function describeOpenai(host: Host, model: string, patience: Patience): Promise<ModelInfo> {
  const served = await listModels(host, patience).catch((error: unknown) => {
    patience.signal.throwIfAborted();
    if (isDenied(error)) {
      throw new SetupError(
        `${host.url} refused access (HTTP ${error.status}). Set OPENAI_API_KEY to the server's key.`,
      );
    }
    const why =
      error instanceof z.ZodError ? "its answer is not a list of models" : messageOf(error).replace(host.url, "it");
    throw new SetupError(
      `No OpenAI-compatible server answers at ${host.url} (${why}). Start it, or name another with --host, and check OPENAI_API_KEY.`,
    );
  });
  // Some servers answer to any name with the model that they have, and the report would credit the wrong one.
  const entry = served?.find(({ id }) => [model, `${model}:latest`, `models/${model}`].includes(id));
  if (!entry) {
    throw new SetupError(
      `${host.url} does not serve ${model}. Give --model one of its names: ${served?.map(({ id }) => id).join(", ") || "it has none"}`,
    );
  }
  return { server: "openai-compatible", host: host.url, maxContext: entry.max_model_len ?? entry.meta?.n_ctx };
}
