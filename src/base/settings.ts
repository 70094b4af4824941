import { z } from "zod";
import { SetupError } from "./errors.js";

export function wholeNumber(low: number, high: number): z.ZodInt {
  const error = `must be a whole number from ${low.toLocaleString("en-US")} to ${high.toLocaleString("en-US")}`;
  return z.int({ error }).min(low, { error }).max(high, { error });
}

export function numberFrom(low: number, high: number): z.ZodNumber {
  const error = `must be a number from ${low} to ${high}`;
  return z.number({ error }).min(low, { error }).max(high, { error });
}

export const text = z.string({ error: "must be text" }).min(1, { error: "cannot be empty" });
export const flag = z.boolean({ error: "must be true or false" });
export const kebab = (key: string): string => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** Parses options, and names the first bad one as its flag. */
export function parseSettings<Schema extends z.ZodType>(schema: Schema, options: unknown): z.output<Schema> {
  const parsed = schema.safeParse(options);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new SetupError(`--${kebab(String(issue?.path[0]))} ${issue?.message}.`);
}
