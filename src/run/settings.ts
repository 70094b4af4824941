import { z } from "zod";
import { budgetSettings, callSettings } from "../answer/setup/settings.js";
import { LIMITS } from "../base/limits.js";
import { flag, setting, wholeNumber } from "../base/settings.js";
import { documentSettings } from "../documents/settings.js";
import { serverSettings } from "../models/settings.js";

export const DEFAULT_REPEATS = 2;

/** The plain options of a run, beside its set-up. */
export const runSettings = z.object({
  ...documentSettings.shape,
  ...budgetSettings.shape,
  ...callSettings.shape,
  epochs: setting(wholeNumber(1, LIMITS.epochs).default(1), {
    value: "<k>",
    help: "run each document k times, and report pass^k",
  }),
  replay: setting(flag.default(true), {
    help: "do not run an agent's failed documents again to find the step to blame",
  }),
  /** Limits a tool or other code of the user's, and goes into the log. A model is given its own timeout. */
  timeout: serverSettings.shape.timeout,
  overwrite: setting(flag.default(false), { help: "start again, where the default is to resume" }),
});

export type RunSettings = z.output<typeof runSettings>;
