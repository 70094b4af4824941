import { z } from "zod";
import { cacheSettings, mitigationSettings } from "../../answer/setup/settings.js";
import { flagKeys } from "../../answer/setup/setup.js";
import { flag, numberFrom, setting, text, withoutDefaults } from "../../base/settings.js";
import { mockSettings, mockSwitch } from "../../mock/settings.js";
import { serverSettings } from "../../models/settings.js";
import { agentSettings, chainSettings } from "../../program/settings.js";
import { runSettings } from "../../run/settings.js";

/** The settings that a run does not have, or has only one value of. */
export const ownSettings = z.object({
  models: setting(z.array(text).default([]), { value: "<list>", list: "commas", help: "a comma list of models" }),
  mitigation: setting(z.array(mitigationSettings.shape.mitigation).default([]), {
    value: "<list>",
    list: "repeats",
    help: "one cell's mitigations, as for run; repeatable (default: none, retry, verify, and none on hard documents)",
  }),
  setup: setting(z.array(text).default([]), {
    value: "<file>",
    list: "repeats",
    isPath: true,
    help: "a set-up as one more cell; repeatable",
  }),
  target: setting(numberFrom(0, 1).optional(), {
    value: "<rate>",
    help: "find the cheapest cell that is shown to reach this rate",
  }),
  untilDecided: setting(flag.default(false), {
    help: "stop each comparison once the sequential rule decides it; --docs is the cap",
  }),
  out: setting(text.optional(), {
    value: "<dir>",
    isPath: true,
    help: "where the logs and reports go (default: runs)",
  }),
  html: setting(flag.default(false), { help: "also write one offline page, to explore every step of every document" }),
});

/** Each key of a study file, as its flag reads it. */
export const FILE_SHAPE = {
  ...flagKeys.omit({ model: true }).shape,
  ...runSettings.omit({ overwrite: true }).shape,
  ...chainSettings.shape,
  ...agentSettings.shape,
  ...serverSettings.shape,
  ...cacheSettings.shape,
  ...mockSwitch.shape,
  ...mockSettings.shape,
  ...ownSettings.shape,
};

const several = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => [value ?? []].flat(), z.array(schema));

/** A study has a cell for every combination of these lists. */
const axes = ownSettings.pick({ models: true, mitigation: true, setup: true }).extend({
  hard: flag.default(false),
  temperature: several(flagKeys.shape.temperature),
  think: several(flagKeys.shape.think),
  /** Each entry is the `key=value` pairs of one chain. */
  params: z.array(z.array(text)).default([]),
});

const cellSettings = axes.extend(withoutDefaults({ docs: runSettings.shape.docs, lessons: flagKeys.shape.lessons }));

export const studySettings = ownSettings.extend({
  ...axes.shape,
  /** From a study file, in place of the grid of every model with every mitigation. */
  cells: z.array(cellSettings).optional(),
  dryRun: flag.default(false),
});

export type CellSettings = z.output<typeof cellSettings>;
export type StudySettings = z.output<typeof studySettings>;
