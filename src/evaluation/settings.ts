import { z } from "zod";
import { LIMITS } from "../base/limits.js";
import { flag, numberFrom, text, wholeNumber } from "../base/settings.js";
import { documentSettings } from "../documents/settings.js";
import { budgetSettings } from "../execution/settings.js";
import { THINK_LEVELS } from "../models/model.js";

export const DEFAULTS = { attempts: 2, votes: 3, temperature: 0.2, repeats: 2 } as const;

const think = z.union([z.boolean(), z.enum(THINK_LEVELS), z.literal("off").transform(() => false)], {
  error: "takes no value, or low, medium or high, or off",
});

/** The plain options of a run. Flags, study files and the library all come through this one schema. */
export const runSettings = z.object({
  ...documentSettings.shape,
  ...budgetSettings.shape,
  epochs: wholeNumber(1, LIMITS.epochs).default(1),
  mitigation: text.default("none"),
  attempts: wholeNumber(1, LIMITS.attempts).default(DEFAULTS.attempts),
  votes: wholeNumber(3, LIMITS.votes).default(DEFAULTS.votes),
  /** A lessons file. It turns the `lessons` mitigation on. */
  lessons: text.optional(),
  temperature: numberFrom(0, 2).default(DEFAULTS.temperature),
  maxTokens: wholeNumber(1, LIMITS.tokens).optional(),
  context: wholeNumber(1, LIMITS.tokens).optional(),
  think: think.default(false),
  /** By default the verifier thinks as the worker does, if it can. */
  verifierThink: think.optional(),
  tools: z.enum(["text", "native"], { error: "must be text or native" }).default("text"),
  concurrency: wholeNumber(1, LIMITS.concurrency).default(1),
  /** For a tool. A model has its own option, and the log records this one. */
  timeout: numberFrom(0.001, LIMITS.timeoutSeconds).optional(),
  overwrite: flag.default(false),
});

export const mockSettings = z.object({
  /** Each as `STEP=CLASS[@RATE]`. */
  inject: z.array(text).default([]),
  recall: numberFrom(0, 1).default(1),
  falseFlags: numberFrom(0, 1).default(0),
});

export type RunSettings = z.output<typeof runSettings>;
export type MockSettings = z.output<typeof mockSettings>;
