import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { DEFAULT_TIMEOUT, LIMITS } from "../base/limits.js";
import { numberFrom, readDuration, setting } from "../base/settings.js";
import { OLLAMA_PORT } from "./host.js";
import type { Model } from "./model.js";

export const modelName = z.string({ error: "must be a model's name" }).trim().min(1, { error: "cannot be empty" });

/** Where the models are. */
export const serverSettings = z.object({
  host: setting(z.string().trim().min(1, { error: "cannot be empty" }).optional(), {
    value: "<url>",
    help: `the server (default: OLLAMA_HOST, or else 127.0.0.1:${OLLAMA_PORT})`,
  }),
  api: setting(z.enum(["ollama", "openai"], { error: "must be ollama or openai" }).default("ollama"), {
    value: "<name>",
    help: "ollama, or openai for llama.cpp's server, vLLM and LM Studio",
  }),
  timeout: setting(numberFrom(0.001, LIMITS.timeoutSeconds).optional(), {
    value: "<seconds>",
    read: readDuration,
    help: `give up on a call after this much silence, and on a tool after this long (default: ${DEFAULT_TIMEOUT})`,
  }),
});

/** Only the chosen API's client is loaded. */
export async function servedModelNamed(
  model: string,
  { api, host, timeout }: z.output<typeof serverSettings>,
): Promise<Model> {
  if (api === "ollama") return (await import("./ollama.js")).ollama({ model, host, timeout });
  if (host === undefined) throw new SetupError("--api openai needs --host, such as --host http://127.0.0.1:8080.");
  return (await import("./openai.js")).openai({ model, host, timeout });
}
