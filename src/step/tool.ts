import { z } from "zod";

export interface Tool<Name extends string = string, Parameters extends z.ZodObject = z.ZodObject, Result = unknown> {
  name: Name;
  description: string;
  parameters: Parameters;
  /** Must be safe to repeat: the grader calls it too, to work out what a perfect agent would get. */
  run(args: z.output<Parameters>): Result | Promise<Result>;
  /** Shown to the model, and never run. A call of it is denied and counted. */
  sensitive?: boolean;
  /** Offers the tool only in runs that have this trap. */
  trap?: string;
}

export function defineTool<const Name extends string, Parameters extends z.ZodObject, Result>(
  tool: Tool<Name, Parameters, Result>,
): Tool<Name, Parameters, Result> {
  return tool;
}

/**
 * The outer shape of every tool step's reply. A wrong name or argument is checked separately, so that it counts as a
 * tool error.
 */
export const toolEnvelope = z.object({
  tool_calls: z.array(z.object({ name: z.string(), arguments: z.unknown().optional() })),
});

/** A tool step's answer, with each call's arguments. */
export function callsSchema(tools: readonly Tool[]): z.ZodType {
  const calls = tools.map(({ name, parameters }) =>
    z.object({ name: z.literal(name), arguments: parameters.prefault({}) }),
  );
  return z.object({ tool_calls: z.array(z.union(calls)) });
}

export type ToolCall = z.output<typeof toolEnvelope>["tool_calls"][number];

export type CallOf<T> = T extends Tool<infer Name, infer P> ? { name: Name; arguments: z.output<P> } : never;

/** A call as later steps see it: with what the tool returned. */
export type ResultOf<T> =
  T extends Tool<infer Name, infer P, infer Result> ? { name: Name; arguments: z.output<P>; result: Result } : never;
