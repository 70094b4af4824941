import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { parseSettings } from "../base/settings.js";
import type { Mock, RunInputs } from "../evaluation/plan.js";
import { mockSettings, runSettings } from "../evaluation/settings.js";
import type { Model } from "../models/model.js";
import { DEFAULT_TIMEOUT } from "../models/served-model.js";
import type { Flags } from "./options.js";

const CACHE_FOLDER = "runs/.cache";

const tag = z.string({ error: "must be a model's name" }).trim().min(1, { error: "cannot be empty" });
const serverSettings = z.object({
  verifierModel: tag.optional(),
  host: z.string().trim().min(1, { error: "cannot be empty" }).optional(),
  api: z.enum(["ollama", "openai"], { error: "must be ollama or openai" }).default("ollama"),
  timeout: runSettings.shape.timeout.default(DEFAULT_TIMEOUT),
  cache: z.boolean({ error: "must be true or false" }).default(true),
  mock: z.boolean({ error: "must be true or false" }).default(false),
});

export async function servedModelFrom(flags: Flags, name: unknown): Promise<Model> {
  const { api, host, timeout } = parseSettings(serverSettings, flags);
  const { model } = parseSettings(z.object({ model: tag }), { model: name });
  if (api === "ollama") return (await import("../models/ollama.js")).ollama({ model, host, timeout });
  if (host === undefined) throw new SetupError("--api openai needs --host, such as --host http://127.0.0.1:8080.");
  return (await import("../models/openai.js")).openai({ model, host, timeout });
}

/** The worker, the verifier and the cache that the flags ask for. */
export async function modelsFrom(flags: Flags): Promise<Pick<RunInputs, "model" | "verifier" | "cache">> {
  const { mock, verifierModel, cache } = parseSettings(serverSettings, flags);
  if (mock === (flags.model !== undefined)) {
    throw new SetupError(
      mock ? "Give --model or --mock, not both." : "Name a model with --model TAG, or try the harness with --mock.",
    );
  }
  if (!mock && [flags.inject, flags.recall, flags.falseFlags].some((value) => value !== undefined)) {
    throw new SetupError("--inject, --recall and --false-flags shape the mock. Add --mock, or leave them out.");
  }
  const model: Model | Mock = mock
    ? { mock: parseSettings(mockSettings, flags) }
    : await servedModelFrom(flags, flags.model);
  const verifier = verifierModel === undefined ? undefined : await servedModelFrom(flags, verifierModel);
  return { model, verifier, cache: cache ? CACHE_FOLDER : undefined };
}
