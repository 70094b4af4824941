import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { THINK_LEVELS } from "../models/model.js";

export const DEFAULTS = { docs: 8, seed: 42, attempts: 2, votes: 3, temperature: 0.2, repeats: 2 } as const;

export function wholeNumber(low: number, high: number): z.ZodInt {
  const error = `must be a whole number from ${low.toLocaleString("en-US")} to ${high.toLocaleString("en-US")}`;
  return z.int({ error }).min(low, { error }).max(high, { error });
}

export function numberFrom(low: number, high: number): z.ZodNumber {
  const error = `must be a number from ${low} to ${high}`;
  return z.number({ error }).min(low, { error }).max(high, { error });
}

const text = z.string({ error: "must be text" }).min(1, { error: "cannot be empty" });
const flag = z.boolean({ error: "must be true or false" });
const think = z.union([z.boolean(), z.enum(THINK_LEVELS), z.literal("off").transform(() => false)], {
  error: "takes no value, or low, medium or high, or off",
});

/** Which documents. */
export const documentSettings = z.object({
  docs: wholeNumber(1, LIMITS.docs).optional(),
  seed: wholeNumber(0, Number.MAX_SAFE_INTEGER).default(DEFAULTS.seed),
  hard: flag.default(false),
  traps: z.array(text).default([]),
  items: wholeNumber(1, 10_000).optional(),
  /** A folder of `<id>.txt` and `<id>.truth.json`. */
  documents: text.optional(),
});

export const budgetSettings = z.object({
  /** In seconds. */
  maxTime: numberFrom(0.001, 2_000_000).optional(),
  maxCalls: wholeNumber(1, Number.MAX_SAFE_INTEGER).optional(),
  maxTotalTokens: wholeNumber(1, Number.MAX_SAFE_INTEGER).optional(),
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

export type DocumentSettings = z.output<typeof documentSettings>;
export type Budgets = z.output<typeof budgetSettings>;
export type RunSettings = z.output<typeof runSettings>;
export type MockSettings = z.output<typeof mockSettings>;

export const kebab = (key: string): string => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** Parses options, and names the first bad one as its flag. */
export function parseSettings<Schema extends z.ZodType>(schema: Schema, options: unknown): z.output<Schema> {
  const parsed = schema.safeParse(options);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new SetupError(`--${kebab(String(issue?.path[0]))} ${issue?.message}.`);
}
