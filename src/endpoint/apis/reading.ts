// What the readers of all four APIs share.

import { z } from "zod";
import { pathText } from "../../base/json.js";
import { withoutUndefined } from "../../base/settings.js";
import { clip } from "../../base/words.js";
import { isMadeUpId, madeUpId } from "../../models/messages.js";
import type { AgentOptions, Message, NativeCall, Prompt, Sampling, ToolSpec } from "../../models/model.js";
import { THINK_LEVELS } from "../../models/model.js";
import type { AgentRequest } from "./api.js";
import { BadRequest } from "./api.js";

/** A field that a client may leave out, or send as null. */
export const maybe = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);

export const word = maybe(z.string());
export const figure = maybe(z.number());
export const toggle = maybe(z.boolean());
export const jsonObject = z.looseObject({});
export const stopWords = maybe(z.union([z.string().transform((one) => [one]), z.array(z.string())]));
export const keepAlive = maybe(z.union([z.string(), z.number()]));

/** A field that cannot change the reply, such as one that identifies the caller. Only a server of the same API gets it. */
export const inert = z.unknown().optional();

export const unsupported = (why: string, allowed: unknown = null) =>
  z
    .unknown()
    .refine((value) => (value ?? allowed) === allowed, `is not supported: ${why}`)
    .optional();

/** Text, or a list of parts. The text becomes a list of one part, so that an error can name the part that is wrong. */
export const textOrParts = <Schema extends z.ZodType>(part: Schema, type = "text") =>
  z.preprocess((value) => (typeof value === "string" ? [{ type, text: value }] : (value ?? [])), z.array(part));

/** The sampling options that every API spells alike, or that local servers add to it. */
export const sharedSampling = {
  temperature: figure,
  top_p: figure,
  top_k: figure,
  min_p: figure,
  presence_penalty: figure,
  frequency_penalty: figure,
  repeat_penalty: figure,
  seed: maybe(z.int()),
};

export function samplingOf(fields: Partial<z.output<z.ZodObject<typeof sharedSampling>>> = {}): Partial<Sampling> {
  return {
    temperature: fields.temperature,
    topP: fields.top_p,
    topK: fields.top_k,
    minP: fields.min_p,
    repeatPenalty: fields.repeat_penalty,
    presencePenalty: fields.presence_penalty,
    frequencyPenalty: fields.frequency_penalty,
  };
}

/** Local models know three levels of effort. Less than the lowest is no thinking, and any other word is the highest. */
export function thinkingOf(effort: string | boolean | undefined): Pick<AgentOptions, "think" | "effort"> {
  if (typeof effort !== "string") return { think: effort };
  const level = THINK_LEVELS.find((known) => known === effort);
  return level ? { think: level } : { think: !["none", "minimal"].includes(effort) && "high", effort };
}

export const toolFields = { name: z.string(), description: word, parameters: maybe(jsonObject), strict: toggle };

export function toolSpecsOf(tools: readonly Partial<ToolSpec>[] = []): ToolSpec[] | undefined {
  const specs = tools.map(({ name = "", description = "", parameters = { type: "object", properties: {} }, strict }) =>
    withoutUndefined({ name, description, parameters, strict }),
  );
  return specs.length > 0 ? specs : undefined;
}

export const functionTools = maybe(
  z.array(z.object({ type: maybe(z.literal("function")), function: z.object(toolFields) })),
).transform((tools) => toolSpecsOf(tools?.map((tool) => tool.function)));

export const schemaFields = { schema: maybe(jsonObject), name: word, description: word, strict: toggle };

/** The format that one of OpenAI's APIs asks for. */
export function formatOf(
  type: string | undefined,
  { schema, name, description, strict }: Partial<z.output<z.ZodObject<typeof schemaFields>>> = {},
): Pick<Prompt, "format" | "formatDetails"> {
  if (type !== "json_schema") return { format: type === "json_object" ? "json" : undefined };
  return { format: schema ?? "json", formatDetails: unlessEmpty(withoutUndefined({ name, description, strict })) };
}

export const unlessEmpty = <Value extends object>(value: Value): Value | undefined =>
  Object.keys(value).length > 0 ? value : undefined;

/** The fields of `value` that its schema does not name, and that say something. */
export function otherFields(value: object, { shape }: Pick<z.ZodObject, "shape">): Record<string, unknown> {
  const isBlank = (part: unknown): boolean => (part ?? null) === null || (Array.isArray(part) && part.length === 0);
  return Object.fromEntries(
    Object.entries(value).filter(([field, part]) => !Object.hasOwn(shape, field) && !isBlank(part)),
  );
}

const MOST_NAMED = 20;

/** Collects the names of the fields that have no place in an `AgentRequest`, so that none is lost without a word. */
export class Untranslated {
  private readonly found = new Set<string>();

  /** Notes each of these fields that has a value. */
  note(fields: object): void {
    for (const field of Object.keys(otherFields(fields, { shape: {} }))) this.found.add(clip(field, 40));
  }

  get names(): string[] | undefined {
    return unlessEmpty([...this.found].sort().slice(0, MOST_NAMED));
  }
}

export function parseBody<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const [issue] = error.issues;
  throw new BadRequest(
    `${clip(pathText(issue?.path ?? []), 80) || "The body"}: ${issue?.message}. chaingrade takes text, images, function tools and response formats.`,
  );
}

export function requestOf(
  model: string | undefined,
  prompt: Prompt,
  options: AgentOptions,
  seed: number | undefined,
): AgentRequest {
  if (prompt.messages.length === 0) throw new BadRequest("The request has no message. Send at least one.");
  const { toolChoice, tools } = prompt;
  if (typeof toolChoice === "object" && !tools?.some(({ name }) => name === toolChoice.name)) {
    throw new BadRequest(
      `tool_choice names ${JSON.stringify(clip(toolChoice.name, 80))}, which is not among the tools.`,
    );
  }
  const messages = withResultsTied(prompt.messages.map(withoutUndefined));
  return {
    model,
    prompt: withoutUndefined({ ...prompt, messages, toolChoice: tools && toolChoice }),
    options: withoutUndefined(options),
    seed,
  };
}

/**
 * Gives each tool result both its call's id and its name. OpenAI's API links them by id and Ollama's by name and order,
 * and the model server may speak the other API than the agent.
 */
function withResultsTied(messages: readonly Message[]): Message[] {
  let open: NativeCall[] = [];
  return messages.map((message, index) => {
    const { toolCalls, resultOf } = message;
    if (toolCalls) {
      open = toolCalls.map((call, at) => ({ ...call, id: call.id ?? madeUpId(index, at) }));
      return { ...message, toolCalls: open };
    }
    if (!resultOf) return message;
    // Ollama's Python client drops the id of a call, and keeps that of its result.
    const call =
      open.find(({ id }) => id === resultOf.id) ??
      open.find(({ id, name }) => (!resultOf.id || isMadeUpId(id)) && name === (resultOf.name ?? name));
    open = open.filter((other) => other !== call);
    return { ...message, resultOf: { id: call?.id ?? resultOf.id, name: resultOf.name ?? call?.name } };
  });
}
