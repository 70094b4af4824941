// The flags that only one command has, where they have a range or a default. The command and its help both read these.

import { z } from "zod";
import { LIMITS } from "../base/limits.js";
import { flag, numberFrom, setting, text, wholeNumber } from "../base/settings.js";
import { documentSettings } from "../documents/settings.js";
import { DEFAULT_REPEATS } from "../run/settings.js";
import { MOST_STEPS } from "../stats/compound.js";
import { RUNS_FOLDER } from "./paths.js";

const count = (schema: z.ZodInt, fallback: number, help: string) =>
  setting(schema.default(fallback), { value: "<n>", help });
const rate = (help: string) => setting(numberFrom(0, 1).optional(), { value: "<rate>", help });
const file = (help: string) => setting(z.string().optional(), { value: "<file>", help });
const documentNumber = wholeNumber(1, LIMITS.docs);

export const demoSettings = z.object({
  docs: count(documentNumber, 100, "how many documents"),
  seed: documentSettings.shape.seed,
  out: setting(text.default(`${RUNS_FOLDER}/demo`), { value: "<dir>", help: "where the logs and reports go" }),
});

const auditMitigation = z.enum(["none", "constrain", "json"], { error: "of an audit must be none, constrain or json" });
export const auditSettings = z.object({
  steps: setting(z.array(z.string()).optional(), {
    value: "<list>",
    list: "commas",
    help: "the steps whose answers it judges (default: all)",
  }),
  repeats: setting(wholeNumber(1, 20).optional(), {
    value: "<n>",
    help: `how often each answer is judged (default: ${DEFAULT_REPEATS})`,
  }),
  mitigation: setting(auditMitigation.default("none"), {
    value: "<name>",
    help: "constrain or json, to hold the verifier to its schema",
  }),
});

export const applySettings = z.object({
  documents: setting(text, {
    value: "<path>",
    help: "a CSV, TSV, Excel, JSON Lines or JSON file, or a folder of text files, PDFs and e-mails; they need no truth",
  }),
  out: setting(text.default("answers.jsonl"), {
    value: "<file>",
    help: "one line a document, or one row where it ends in .csv or .xlsx",
  }),
});

const error = `must be a whole number from 1 to ${LIMITS.docs.toLocaleString("en-US")}`;
export const traceSettings = z.object({
  doc: setting(text.optional(), { value: "<id>", help: "which document, by its own id" }),
  docId: setting(z.union([documentNumber, text], { error }).optional(), {
    value: "<n>",
    // A value that is not a number can only be a document's own id.
    read: (written) => (Number.isNaN(Number(written)) ? written : Number(written)),
    help: "which document, by its number (default: 1)",
  }),
  epoch: count(wholeNumber(1, LIMITS.epochs), 1, "which epoch"),
});

export const showDocSettings = z.object({ docId: count(documentNumber, 1, "which document") });

export const gateSettings = z.object({
  margin: setting(numberFrom(0.001, 1).default(0.1), { value: "<rate>", help: "the drop that a pass must rule out" }),
  minRate: rate("also fail if the candidate's end-to-end rate is below this"),
  strict: setting(flag.default(false), { help: "exit 1 when the result is inconclusive or undecided" }),
  junit: file("write JUnit XML"),
  markdown: file("append Markdown, as to $GITHUB_STEP_SUMMARY"),
});

/** These defaults are not in the schema, because with `--from` the command must know which flags were given. */
export const TEXTBOOK = { accuracy: 0.85, steps: 10, recall: 0.9, falseFlags: 0 };
export const simulateSettings = z.object({
  accuracy: rate(`the chance that a step is right (default: ${TEXTBOOK.accuracy})`),
  steps: setting(wholeNumber(1, MOST_STEPS).optional(), {
    value: "<n>",
    help: `the chain's length (default: ${TEXTBOOK.steps})`,
  }),
  recall: rate(`share of wrong answers that the verifier fails (default: ${TEXTBOOK.recall})`),
  falseFlags: rate(`share of right answers that it fails (default: ${TEXTBOOK.falseFlags})`),
  visible: rate("share of failures that code can see (default: all for retry, none for verify)"),
  from: setting(z.string().optional(), { value: "<log>", help: "take these from a real run, step by step" }),
  trials: count(wholeNumber(1, 1_000_000), 10_000, "chains in the Monte Carlo"),
  seed: setting(documentSettings.shape.seed, { value: "<n>", help: "seeds the Monte Carlo" }),
  out: setting(z.string().default(`${RUNS_FOLDER}/simulate.md`), { value: "<file.md>", help: "the report" }),
});

export const learnSettings = z.object({
  out: setting(text.default("lessons.md"), {
    value: "<file>",
    help: "the lessons file; an existing one is merged into",
  }),
  budget: setting(wholeNumber(1, 100_000).default(400), {
    value: "<characters>",
    help: "the most lesson text for one step's prompt",
  }),
});
