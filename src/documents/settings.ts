import { z } from "zod";
import { standardName } from "../base/encoding.js";
import { LIMITS } from "../base/limits.js";
import { flag, setting, text, wholeNumber } from "../base/settings.js";

export const DEFAULT_DOCS = 8;
export const DEFAULT_SEED = 42;
export const DEFAULT_COLUMNS = { text: "text", id: "id" };

const encoding = text.refine((name) => standardName(name) !== undefined, {
  error: "must name an encoding, such as windows-1252, windows-1251, macintosh, gbk or shift_jis",
});

/** The settings that choose the documents. */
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
    help: `how many documents (default: ${DEFAULT_DOCS}, or all of your own)`,
  }),
  /** A data set's file, or a folder of `<id>.txt` and `<id>.truth.json`. */
  documents: setting(text.optional(), {
    value: "<path>",
    isPath: true,
    help: "your own documents: a CSV, TSV, Excel, JSON Lines or JSON file, or a folder of <id>.txt with <id>.truth.json",
  }),
  text: setting(text.optional(), {
    value: "<column>",
    help: `the file's column of texts (default: ${DEFAULT_COLUMNS.text})`,
  }),
  id: setting(text.optional(), {
    value: "<column>",
    help: `its column of ids (default: ${DEFAULT_COLUMNS.id}, if there is one)`,
  }),
  encoding: setting(encoding.optional(), {
    value: "<name>",
    help: "the encoding of documents that are not UTF-8, such as windows-1252 (default: detected)",
  }),
  sample: setting(wholeNumber(1, LIMITS.docs).optional(), {
    value: "<n>",
    help: "take this many of your own documents, drawn by --seed",
  }),
  /** Documents' ids, or the paths of logs whose failures are meant. */
  only: setting(z.array(text).optional(), {
    value: "<ids or log>",
    list: "commas",
    help: "take only these ids, or the documents that failed in this .jsonl log",
  }),
});

export type DocumentSettings = z.output<typeof documentSettings>;
