import type { z } from "zod";
import { parseSettings } from "../base/settings.js";
import { expenseChain } from "../expense/chain.js";
import type { Model } from "../models/model.js";
import type { Chain } from "../program/chain/define/define-chain.js";
import { Watchdog } from "../run/watchdog.js";
import { type Optimized, optimize as search } from "../workflows/optimize/optimize.js";
import { SearchStopped } from "../workflows/optimize/option-tester.js";
import { optimizeSettings } from "../workflows/optimize/settings.js";
import { type Mock, refuseUnknown, setupAndModels } from "./models.js";
import { inLibraryTerms } from "./option-names.js";

const librarySettings = optimizeSettings.omit({ timeout: true, dryRun: true });

/** The other options are the flags of `chaingrade optimize`, in camel case. */
export interface OptimizeOptions extends z.input<typeof librarySettings> {
  /** The default is the expense chain. */
  chain?: Chain;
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
  const { chain = expenseChain(), models: given = [], cache, signal = new AbortController().signal } = options;
  refuseUnknown(options, ["chain", "models", "cache", "signal", ...Object.keys(librarySettings.shape)], "optimize");
  const models = given.flatMap((model) => ("mock" in model ? [] : model));
  const access = setupAndModels({ model: given[0], models, cache }, "optimize");
  const settings = parseSettings(optimizeSettings, options);
  const watchdog = new Watchdog(settings, signal);
  try {
    const modelNames = models.map(({ name }) => name.trim());
    return (await search({ ...access, chain, modelNames, watchdog, signal }, settings)).result;
  } catch (error) {
    if (!(error instanceof SearchStopped)) throw error;
    const why = error.message || (watchdog.stop?.startsWith("max-") ? `--${watchdog.stop} is used up` : watchdog.stop);
    throw new Error(inLibraryTerms(`The search did not finish (${why}). The same call goes on with it.`));
  } finally {
    watchdog.dismiss();
  }
}
