import { z } from "zod";
import { mitigationSettings, samplingSettings } from "../answer/setup/settings.js";
import { LIMITS } from "../base/limits.js";
import { flag, numberFrom, setting, text, wholeNumber } from "../base/settings.js";
import { runSettings } from "../run/settings.js";

export const searchSettings = z.object({
  target: setting(numberFrom(0, 0.999).default(0.95), { value: "<rate>", help: "the end-to-end rate to confirm" }),
  maxError: setting(numberFrom(0.001, 0.5).optional(), {
    value: "<rate>",
    help: "find which answers can be accepted with at most this share of them wrong; apply marks the rest for review",
  }),
  documents: setting(z.union([text, z.array(text)]).optional(), {
    value: "<path>",
    list: "repeats",
    help: "your labelled documents, as for run. Give it again for a sheet of answers, whose corrected rows then teach",
  }),
  tune: setting(wholeNumber(1, LIMITS.docs).optional(), {
    value: "<n>",
    help: "documents that the search chooses on (default: what the target needs, and at least 24)",
  }),
  countSlips: setting(flag.default(false), {
    help: "of options that lose equally many documents, take the one with the fewest harmless mistakes",
  }),
  docs: setting(wholeNumber(1, LIMITS.docs).optional(), {
    value: "<n>",
    help: "fresh documents to confirm on (default: enough to show the target and --max-error, and at least 40)",
  }),
  baselineDocs: setting(wholeNumber(1, LIMITS.docs).default(16), {
    value: "<n>",
    help: "those of them that the bare chain or agent runs too",
  }),
  without: setting(z.array(text).default([]), {
    value: "<list>",
    list: "commas",
    help: "mitigations to leave out, such as code,vote",
  }),
  instructions: setting(z.array(text).default([]), {
    value: "<step=text>",
    list: "repeats",
    help: "instructions to try at a step: in place of a chain's, or added to an agent's; repeatable",
  }),
  temperature: setting(numberFrom(0, 2).default(0), {
    value: "<t>",
    help: "how freely the model samples; vote takes at least 0.7",
  }),
  think: samplingSettings.shape.think,
  forbid: mitigationSettings.shape.forbid,
  dryRun: setting(flag.default(false), { help: "print the options, and the fewest and most calls" }),
  out: setting(text.optional(), {
    value: "<file>",
    help: "the set-up; logs and reports lie beside it (default: runs/<name>.optimized.yaml)",
  }),
});

export const optimizeFlags = runSettings
  .omit({ epochs: true, overwrite: true, sample: true, only: true })
  .extend(searchSettings.shape);

const TUNING = { least: 24, most: 300 };

export const optimizeSettings = optimizeFlags.transform(({ documents = [], tune, ...settings }) => {
  const [first, ...corrections] = [documents].flat();
  // An option that loses more than the target allows gets through so many documents clean only one time in twenty.
  const needed = Math.round(3 / (1 - settings.target));
  return {
    ...settings,
    documents: first,
    corrections,
    tune: tune ?? Math.min(TUNING.most, Math.max(TUNING.least, needed)),
  };
});

export type OptimizeSettings = z.output<typeof optimizeSettings>;
