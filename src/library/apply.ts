import { SetupError } from "../base/errors.js";
import { parseSettings } from "../base/settings.js";
import { expenseChain } from "../expense/chain.js";
import type { Model } from "../models/model.js";
import type { Chain } from "../program/chain/define/define-chain.js";
import { type Job, schedule } from "../run/schedule.js";
import { runSettings } from "../run/settings.js";
import { Watchdog } from "../run/watchdog.js";
import { type Applied, type ApplyResult, applyTo } from "../workflows/apply/apply-one.js";
import { prepareToApply } from "../workflows/apply/prepare.js";
import { type ModelOptions, setupAndModels } from "./models.js";

export interface ApplyOptions extends ModelOptions {
  text: string;
  /** The default is the expense chain. */
  chain?: Chain;
  model?: Model;
  seed?: number;
  /** Vouches for the weights of a model that names no digest, which lets `cache` hold its calls. */
  weights?: string;
  /** Aborts the call in flight. The promise then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/**
 * Runs a chain on one text, with the requests of a measured run whose first document it is. It rejects if the
 * infrastructure loses a call, or the chain's own code throws. `warnings` says what is no longer as the set-up was measured.
 */
export async function apply(options: ApplyOptions): Promise<Applied & { warnings: string[] }> {
  const { text, chain = expenseChain(), signal = new AbortController().signal, seed, weights, ...rest } = options;
  const unknown = Object.keys(rest).find((key) => !["setup", "model", "verifier", "models", "cache"].includes(key));
  if (unknown) throw new SetupError(`apply() has no option "${unknown}". How steps are answered goes into its setup.`);
  if (typeof text !== "string" || text.trim() === "")
    throw new SetupError("apply() needs the document as { text }, and not an empty one.");
  const { mock, ...inputs } = setupAndModels(rest, {}, "apply");
  if (mock) throw new SetupError("The mock answers from the truth, and apply() has none. Give it a model.");
  const settings = parseSettings(runSettings, { seed, weights });
  const watchdog = new Watchdog({}, signal);
  try {
    const { stages, warnings } = await prepareToApply({ ...inputs, chain, weights, watchdog, signal });
    let result = undefined as ApplyResult | undefined;
    async function* job(): Job {
      result = yield* applyTo(stages, { number: 1, id: "1", text }, settings.seed);
    }
    await schedule([[job()]].values(), 1, watchdog);
    if (!result?.applied || result.error) throw result?.error ?? signal.reason;
    return { ...result.applied, warnings };
  } finally {
    watchdog.dismiss();
  }
}
