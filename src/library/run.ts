import type { z } from "zod";
import { stepSettings } from "../answer/setup/settings.js";
import { parseSettings } from "../base/settings.js";
import type { Model } from "../models/model.js";
import { subjectOf } from "../program/subject-of.js";
import { planRun, runPlan } from "../run/run.js";
import { runSettings } from "../run/settings.js";
import { Watchdog } from "../run/watchdog.js";
import { type Log, wrap } from "./log.js";
import type { Mock, ModelOptions, SubjectOptions } from "./models.js";
import { COMMON_OPTIONS, chainOrAgent, refuseUnknown, setupAndModels } from "./models.js";

const librarySettings = runSettings.omit({ timeout: true }).extend(stepSettings.shape);

/** The other options are the flags of `chaingrade run`, in camel case. */
export interface RunOptions extends z.input<typeof librarySettings>, SubjectOptions, ModelOptions {
  model: Model | Mock;
  /** A log file to write, or to resume. Without it, nothing is written and every call is made. */
  out?: string;
  /** Stops the run. What is graded so far is still returned. */
  signal?: AbortSignal;
}

/** With a set-up that names its models, `model` may be left out. */
type SetupRunOptions = Omit<RunOptions, "model"> & Required<Pick<ModelOptions, "setup">> & Pick<ModelOptions, "model">;

export function run(options: SetupRunOptions): Promise<Log>;
export function run(options: RunOptions): Promise<Log>;
export async function run(options: RunOptions | SetupRunOptions): Promise<Log> {
  const { chain, out, signal = new AbortController().signal } = options;
  refuseUnknown(options, [...COMMON_OPTIONS, "out", ...Object.keys(librarySettings.shape)], "run");
  const inputs = setupAndModels(options, "run");
  const subject = await subjectOf(chainOrAgent(options, "run", inputs.setup), chain && { path: "FILE" });
  const settings = parseSettings(runSettings, options);
  const watchdog = new Watchdog(settings, signal);
  try {
    const plan = await planRun(subject, { ...inputs, watchdog, signal }, settings);
    return wrap(await runPlan(plan, out, { watchdog }));
  } finally {
    watchdog.dismiss();
  }
}
