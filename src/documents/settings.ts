import { z } from "zod";
import { LIMITS } from "../base/limits.js";
import { flag, text, wholeNumber } from "../base/settings.js";

export const DEFAULT_DOCS = 8;
export const DEFAULT_SEED = 42;

/** Which documents. */
export const documentSettings = z.object({
  docs: wholeNumber(1, LIMITS.docs).optional(),
  seed: wholeNumber(0, Number.MAX_SAFE_INTEGER).default(DEFAULT_SEED),
  hard: flag.default(false),
  traps: z.array(text).default([]),
  items: wholeNumber(1, 10_000).optional(),
  /** A folder of `<id>.txt` and `<id>.truth.json`. */
  documents: text.optional(),
});

export type DocumentSettings = z.output<typeof documentSettings>;
