// A setting is declared once: its type, range and default as a zod schema, with its spelling and help beside them.
// Flags, study files, set-ups and the library all read that one declaration.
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

/** How a setting is written on a command line or in a file. */
interface Spelling {
  /** `<n>`, or `[level]` where the value may be left out. A switch has none. */
  value?: string;
  help: string;
  /** Turns the text into the value. By default a number's setting reads a number, and any other keeps the text. */
  read?(written: string): unknown;
  /** The setting takes several values: separated by commas, or only by repeating the flag. */
  list?: "commas" | "repeats";
  /** The value is a path. In a settings file it is relative to that file. */
  isPath?: boolean;
}

const spellings = z.registry<Spelling>();

export function setting<Schema extends z.ZodType>(schema: Schema, spelling: Spelling): Schema {
  const own = schema.clone();
  spellings.add(own, spelling);
  return own;
}

export interface Declared extends Spelling {
  key: string;
  fallback: unknown;
  isRequired: boolean;
}

/** The keys of a shape that were declared with `setting`, and so can be given as flags or in a file. */
export function declaredIn(shape: z.ZodRawShape): Declared[] {
  return Object.entries(shape).flatMap(([key, schema]) => {
    const spelling = spellings.get(schema);
    if (!spelling) return [];
    const inner = schema instanceof z.ZodDefault || schema instanceof z.ZodOptional ? schema.unwrap() : schema;
    const read = inner instanceof z.ZodNumber ? readNumber : undefined;
    const unset = z.safeParse(schema, undefined);
    return [{ key, read, ...spelling, fallback: unset.data, isRequired: !unset.success }];
  });
}

/**
 * Reads one occurrence of a setting. For a list, it adds to the `earlier` occurrences. It throws if the text is
 * invalid.
 */
export function readSetting({ read = String, list }: Declared, written: string, earlier: unknown): unknown {
  if (!list) return read(written);
  const entries = list === "commas" ? written.split(",").map((entry) => entry.trim()) : [written];
  return [...(Array.isArray(earlier) ? earlier : []), ...entries.map(read)];
}

/** Ranges are checked by the schema. This only refuses what is not a number. */
function readNumber(written: string): number {
  if (!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(written.trim())) throw new Error("Give a number.");
  return Number(written);
}

const SECONDS_IN: Record<string, number> = { s: 1, m: 60, h: 3600 };

export function readDuration(written: string): number {
  const [, amount, unit = "s"] = /^(\d+\.?\d*|\.\d+)([smh])?$/.exec(written.trim()) ?? [];
  if (amount === undefined) throw new Error("Give seconds, or a time such as 90m or 8h.");
  return Number(amount) * (SECONDS_IN[unit] ?? 1);
}

type Unset<Shape extends z.ZodRawShape> = { [Key in keyof Shape]: z.ZodOptional<z.ZodType<z.output<Shape[Key]>>> };

/** The same settings without their defaults, so that a caller can tell which ones the user gave. */
export function withoutDefaults<Shape extends z.ZodRawShape>(shape: Shape): Unset<Shape> {
  const entries = Object.entries(shape).map(([key, schema]) => {
    const bare = schema instanceof z.ZodDefault ? z.optional(schema.unwrap()) : z.optional(schema);
    const spelling = spellings.get(schema);
    const read = declaredIn({ [key]: schema })[0]?.read;
    return [key, spelling ? setting(bare, { ...spelling, read }) : bare];
  });
  return Object.fromEntries(entries);
}

export function withoutUndefined<Values extends object>(values: Values): Values {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Values;
}

export const kebab = (key: string): string => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** Parses settings, and throws for the first bad one. The message names it as a flag, or as a key of the file `where`. */
export function parseSettings<Schema extends z.ZodType>(
  schema: Schema,
  options: unknown,
  where?: string,
  spell = kebab,
): z.output<Schema> {
  const parsed = schema.safeParse(options);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new SetupError(
    `${where === undefined ? "--" : `${where}: `}${spell(String(issue?.path[0]))} ${issue?.message}.`,
  );
}
