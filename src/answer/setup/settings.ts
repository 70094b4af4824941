import { z } from "zod";
import { LIMITS } from "../../base/limits.js";
import { flag, numberFrom, readDuration, setting, text, wholeNumber } from "../../base/settings.js";
import { listed } from "../../base/words.js";
import { THINK_LEVELS } from "../../models/model.js";
import { modelName } from "../../models/settings.js";
import { MITIGATION_OPTIONS, MITIGATIONS } from "../mitigations/index.js";

const think = z.union([z.boolean(), z.enum(THINK_LEVELS), z.literal("off").transform(() => false)], {
  error: "takes no value, or low, medium or high, or off",
});
const tokens = wholeNumber(1, LIMITS.tokens).optional();
const namesOf = (kinds: typeof MITIGATIONS): string[] => kinds.map(({ name }) => name);

export const modelSettings = z.object({
  model: setting(modelName.optional(), { value: "<tag>", help: "the model, as the server names it" }),
  verifierModel: setting(modelName.optional(), { value: "<tag>", help: "another model as the verifier" }),
});

export const samplingSettings = z.object({
  temperature: setting(numberFrom(0, 2).default(0.2), { value: "<t>", help: "how freely the model samples" }),
  maxTokens: setting(tokens, {
    value: "<n>",
    help: "longest reply (default: 700; more for large documents and with --think)",
  }),
  context: setting(tokens, { value: "<tokens>", help: "context window (default: what the longest exchange needs)" }),
  think: setting(think.default(false), {
    value: "[level]",
    help: "let the model think; a level is low, medium or high, or off",
  }),
});

export const mitigationSettings = z.object({
  mitigation: setting(text.default("none"), {
    value: "<list>",
    help: `none, or a comma list of ${namesOf(MITIGATIONS).join(", ")}, each optionally bound to steps, as in vote:convert_amounts+sum_categories`,
  }),
  attempts: setting(wholeNumber(1, LIMITS.attempts).default(2), {
    value: "<n>",
    help: `attempts a step, shared by ${listed(namesOf(MITIGATIONS.filter((kind) => kind.usesAttempts)))}`,
  }),
  ...MITIGATION_OPTIONS,
  /** A lessons file. It turns the `lessons` mitigation on. */
  lessons: setting(text.optional(), { value: "<file>", isPath: true, help: "lessons for the prompts, from `learn`" }),
});

/** How a step is answered. Flags give these for all steps, and a set-up for each. */
export const stepSettings = z.object({
  ...samplingSettings.shape,
  /** By default the verifier thinks as the worker does, if it can. */
  verifierThink: setting(think.optional(), {
    value: "[level]",
    help: "let the verifier think, at a level or off (default: as --think, if it can)",
  }),
  tools: setting(z.enum(["text", "native"], { error: "must be text or native" }).default("text"), {
    value: "<mode>",
    help: "text, which every model can do, or native",
  }),
  ...mitigationSettings.shape,
});

export const callSettings = z.object({
  concurrency: setting(wholeNumber(1, LIMITS.concurrency).default(1), { value: "<n>", help: "calls at once" }),
  /** Stands in for the digest that a server does not name. */
  weights: setting(text.optional(), {
    value: "<label>",
    help: "vouch for the weights of a server that names no digest, which turns the cache on; change the label when they change",
  }),
});

export const cacheSettings = z.object({
  cache: setting(flag.default(true), { help: "neither reuse calls nor store them in runs/.cache" }),
});

const most = wholeNumber(1, Number.MAX_SAFE_INTEGER).optional();

export const budgetSettings = z.object({
  /** In seconds. */
  maxTime: setting(numberFrom(0.001, 2_000_000).optional(), {
    value: "<time>",
    read: readDuration,
    help: "seconds, or a time such as 90m or 8h",
  }),
  maxCalls: setting(most, { value: "<n>", help: "calls from this start" }),
  maxTotalTokens: setting(most, { value: "<n>", help: "prompt and output tokens from this start" }),
});

export type StepSettings = z.output<typeof stepSettings>;
export type Budgets = z.output<typeof budgetSettings>;
export type SamplingSettings = z.output<typeof samplingSettings>;
