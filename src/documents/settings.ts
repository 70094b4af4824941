import { z } from "zod";
import { LIMITS } from "../base/limits.js";
import { flag, setting, text, wholeNumber } from "../base/settings.js";

export const DEFAULT_DOCS = 8;
export const DEFAULT_SEED = 42;

/** Which documents. */
export const documentSettings = z.object({
  seed: setting(wholeNumber(0, Number.MAX_SAFE_INTEGER).default(DEFAULT_SEED), {
    value: "<n>",
    help: "seeds the documents and the sampling",
  }),
  hard: setting(flag.default(false), { help: "add traps: scan noise, shuffled items, a VOIDED line, a wrong total" }),
  traps: setting(z.array(text).default([]), {
    value: "<list>",
    list: "commas",
    help: "single traps: noise, shuffle, voided, wrong_total, injection",
  }),
  items: setting(wholeNumber(1, 10_000).optional(), {
    value: "<n>",
    help: "items in a document, 1 to 40 (default: 5 to 7)",
  }),
  docs: setting(wholeNumber(1, LIMITS.docs).optional(), {
    value: "<n>",
    help: `how many documents (default: ${DEFAULT_DOCS}, or all of a folder)`,
  }),
  /** A folder of `<id>.txt` and `<id>.truth.json`. */
  documents: setting(text.optional(), {
    value: "<dir>",
    isPath: true,
    help: "your own documents: <id>.txt with <id>.truth.json",
  }),
});

export type DocumentSettings = z.output<typeof documentSettings>;
