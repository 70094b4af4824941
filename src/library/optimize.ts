import type { z } from "zod";
import { parseSettings } from "../base/settings.js";
import type { Model } from "../models/model.js";
import { searcherOf, subjectOf } from "../program/subject-of.js";
import { Watchdog } from "../run/watchdog.js";
import { optimizeFlags, optimizeSettings } from "../search/settings.js";
import { SearchStopped } from "../search/trials.js";
import { type Optimized, optimize as search } from "../workflows/optimize/optimize.js";
import type { SubjectOptions } from "./models.js";
import { chainOrAgent, type Mock, refuseUnknown, setupAndModels } from "./models.js";
import { inLibraryTerms } from "./option-names.js";

const librarySettings = optimizeFlags.omit({ timeout: true, dryRun: true });

/** The other options are the flags of `chaingrade optimize`, in camel case. */
export interface OptimizeOptions extends z.input<typeof librarySettings>, SubjectOptions {
  /** Cheapest first, or the mock alone. */
  models: readonly Model[] | readonly [Mock];
  /** A folder in which to share calls with other runs. */
  cache?: string;
  signal?: AbortSignal;
}

/**
 * Writes the set-up to `out`, and two logs beside it. If the search is cut short it rejects, and the same call resumes.
 */
export async function optimize(options: OptimizeOptions): Promise<Optimized> {
  const { models: given = [], cache, signal = new AbortController().signal } = options;
  refuseUnknown(
    options,
    ["chain", "agent", "expect", "models", "cache", "signal", ...Object.keys(librarySettings.shape)],
    "optimize",
  );
  const models = given.flatMap((model) => ("mock" in model ? [] : model));
  const access = setupAndModels({ model: given[0], models, cache }, "optimize");
  const settings = parseSettings(optimizeSettings, options);
  const watchdog = new Watchdog(settings, signal);
  try {
    const modelNames = models.map(({ name }) => name.trim());
    const defined = chainOrAgent(options, "optimize");
    const subject = await subjectOf(defined);
    const searcher = await searcherOf(defined, subject);
    return (await search({ ...access, subject, searcher, modelNames, watchdog, signal }, settings)).result;
  } catch (error) {
    if (!(error instanceof SearchStopped)) throw error;
    const why = error.message || (watchdog.stop?.startsWith("max-") ? `--${watchdog.stop} is used up` : watchdog.stop);
    throw new Error(inLibraryTerms(`The search did not finish (${why}). The same call goes on with it.`));
  } finally {
    watchdog.dismiss();
  }
}
