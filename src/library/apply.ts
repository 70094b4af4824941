import type { NamedSetup } from "../answer/setup/setup.js";
import { SetupError } from "../base/errors.js";
import { fingerprint } from "../base/json.js";
import { parseSettings } from "../base/settings.js";
import type { Model } from "../models/model.js";
import { subjectOf } from "../program/subject-of.js";
import { freeze } from "../run/freeze.js";
import { type Job, schedule } from "../run/scheduler.js";
import { runSettings } from "../run/settings.js";
import { Watchdog } from "../run/watchdog.js";
import { type Applied, applyTo } from "../workflows/apply/apply-one.js";
import { prepareToApply } from "../workflows/apply/prepare.js";
import type { SubjectOptions } from "./models.js";
import { definedIn, type ModelOptions, setupAndModels } from "./models.js";

export interface ApplyOptions extends SubjectOptions, ModelOptions {
  text: string;
  model?: Model;
  seed?: number;
  /** Vouches for the weights of a model that names no digest, which lets `cache` hold its calls. */
  weights?: string;
  /** Aborts the call in flight. The promise then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** Choosing examples and sizes takes many documents, so it is done once for a set-up, and not for every text. */
const frozenSetups = new WeakMap<object, Map<string, NamedSetup>>();

/**
 * Runs a chain or an agent on one text, with the requests of a measured run whose first document it is. It rejects if the
 * infrastructure loses a call, or the chain's own code throws. `warnings` says what is no longer as the set-up was measured.
 */
export async function apply(options: ApplyOptions): Promise<Applied & { warnings: string[] }> {
  const { text, chain, agent, signal = new AbortController().signal, seed, weights, ...rest } = options;
  const unknown = Object.keys(rest).find((key) => !["setup", "model", "verifier", "models", "cache"].includes(key));
  if (unknown) throw new SetupError(`apply() has no option "${unknown}". How steps are answered goes into its setup.`);
  if (typeof text !== "string" || text.trim() === "")
    throw new SetupError("apply() needs the document as { text }, and not an empty one.");
  const { mock, setup, ...access } = setupAndModels(rest, {}, "apply");
  if (mock) throw new SetupError("The mock answers from the truth, and apply() has none. Give it a model.");
  const settings = parseSettings(runSettings, { seed, weights });
  const defined = definedIn({ chain, agent }, "apply");
  const watchdog = new Watchdog({}, signal);
  const subject = await subjectOf(defined);
  const frozen = frozenSetups.get(defined) ?? new Map<string, NamedSetup>();
  const key = fingerprint(setup);
  const { program, warnings } = await prepareToApply(
    subject,
    frozen.get(key) ?? setup,
    { ...access, weights, signal },
    { signal },
  );
  // A file of lessons may have been edited by the next call.
  if (!setup.measured && program.choices.every(({ lessons }) => typeof lessons !== "string")) {
    frozenSetups.set(defined, frozen.set(key, { ...freeze(program), measured: undefined }));
  }

  let result: Applied | undefined;
  const job: Job = async (context) => {
    const { applied, suspicion } = await applyTo(
      program,
      { number: 1, id: "1", text },
      { ...context, seed: settings.seed },
    );
    if (suspicion && applied.status === "stopped") throw suspicion.error(1);
    result = applied;
  };
  await schedule([[job]], 1, watchdog).finally(() => program.close());
  if (!result) throw signal.reason;
  return { ...result, warnings };
}
