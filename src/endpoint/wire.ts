// What the two chat APIs have in common, as an agent speaks them to the endpoint.
import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { pathText } from "../base/json.js";
import type { AgentOptions, MeasuredReply, Message, Prompt, Relayed, ToolSpec } from "../models/model.js";

/** One request of an agent, in a form that does not depend on the API that it used. */
export interface AgentRequest {
  model: string | undefined;
  prompt: Prompt;
  options: AgentOptions;
  seed: number | undefined;
}

export interface AgentReply extends Pick<MeasuredReply, "text" | "thinking" | "promptTokens" | "outputTokens"> {
  id: string;
  toolCalls: Required<NonNullable<Message["toolCalls"]>[number]>[];
  isCutOff: boolean;
}

export interface Wire {
  /** Parses a request's body, and returns it with a function that puts the reply into this API's form. */
  read(body: unknown): { request: AgentRequest; answer(reply: AgentReply): Relayed };
  error(message: string): unknown;
}

/** A field that a client may leave out, or send as null. */
export const maybe = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);

export const stopWords = maybe(z.union([z.string().transform((word) => [word]), z.array(z.string())]));

export const toolSpecs = maybe(
  z.array(
    z.object({
      function: z.object({ name: z.string(), description: maybe(z.string()), parameters: maybe(z.looseObject({})) }),
    }),
  ),
).transform((tools): ToolSpec[] | undefined =>
  tools?.length
    ? tools.map(({ function: { name, description = "", parameters = { type: "object", properties: {} } } }) => ({
        name,
        description,
        parameters,
      }))
    : undefined,
);

export function parseBody<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const [issue] = error.issues;
  throw new SetupError(
    `The agent sent a request that chaingrade cannot pass on (${pathText(issue?.path ?? []) || "its body"}: ${issue?.message}). It takes text, images, function tools and response formats, for one reply.`,
  );
}

/**
 * Gives each tool result both its call's id and its name. OpenAI's API links them by id and Ollama's by name and order,
 * and the model server may speak the other API than the agent.
 */
export function withResultsTied(messages: readonly Message[]): Message[] {
  let open: NonNullable<Message["toolCalls"]> = [];
  return messages.map((message, index) => {
    const { toolCalls, resultOf } = message;
    if (toolCalls) {
      open = toolCalls.map((call, at) => ({ ...call, id: call.id ?? `call_${index}_${at}` }));
      return { ...message, toolCalls: open };
    }
    if (!resultOf) return message;
    const call = open.find(({ id, name }) => (resultOf.id ? id === resultOf.id : name === (resultOf.name ?? name)));
    open = open.filter((other) => other !== call);
    return { ...message, resultOf: { id: resultOf.id ?? call?.id, name: resultOf.name ?? call?.name } };
  });
}

export const asJsonReply = (value: unknown, status = 200): Relayed => ({
  status,
  contentType: "application/json",
  body: JSON.stringify(value),
});
