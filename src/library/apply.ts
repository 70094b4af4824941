import type { NamedSetup } from "../answer/setup/setup.js";
import { SetupError } from "../base/errors.js";
import { fingerprint } from "../base/json.js";
import { parseSettings } from "../base/settings.js";
import type { Model } from "../models/model.js";
import { subjectOf } from "../program/subject-of.js";
import { freeze } from "../run/freeze.js";
import type { PreparedProgram } from "../run/plan.js";
import { type Job, schedule } from "../run/scheduler.js";
import { runSettings } from "../run/settings.js";
import { Watchdog } from "../run/watchdog.js";
import { type Applied, applyTo } from "../workflows/apply/apply-one.js";
import { prepareToApply } from "../workflows/apply/prepare.js";
import type { ModelOptions, SubjectOptions } from "./models.js";
import { COMMON_OPTIONS, chainOrAgent, refuseUnknown, setupAndModels } from "./models.js";

export interface ApplyOptions extends SubjectOptions, ModelOptions {
  text: string;
  model?: Model;
  seed?: number;
  /** Vouches for the weights of a model that names no digest, which lets `cache` hold its calls. */
  weights?: string;
  /** Aborts the call in flight. The promise then rejects with the signal's reason. */
  signal?: AbortSignal;
}

const OPTIONS = [...COMMON_OPTIONS, "text", "seed", "weights"];

/**
 * Runs a chain or an agent on one text, sending the requests that a measured run would send for its first document. It
 * rejects if the infrastructure loses a call, or the chain's own code throws. `warnings` says what has changed since
 * the set-up was measured.
 */
export async function apply(options: ApplyOptions): Promise<Applied & { warnings: string[] }> {
  const { text, signal = new AbortController().signal, weights, model, verifier, models = [] } = options;
  refuseUnknown(options, OPTIONS, "apply", "How steps are answered goes into its setup.");
  if (typeof text !== "string" || text.trim() === "")
    throw new SetupError("apply() needs the document as { text }, and not an empty one.");
  const { mock, setup, ...access } = setupAndModels(options, "apply");
  if (mock) throw new SetupError("The mock answers from the truth, and apply() has none. Give it a model.");
  const { seed } = parseSettings(runSettings, { seed: options.seed, weights });
  const defined = chainOrAgent(options, "apply", setup);
  const subject = await subjectOf(defined);
  const { program, warnings } = await prepareOnce(defined, setup, [model, verifier, ...models], (chosen) =>
    prepareToApply(subject, chosen, { ...access, weights, signal }, { signal }),
  );

  let result: Applied | undefined;
  const job: Job = async (context) => {
    const { applied, suspicion } = await applyTo(program, { number: 1, id: "1", text }, { ...context, seed });
    if (suspicion && applied.status === "stopped") throw suspicion.error(1);
    result = applied;
  };
  const watchdog = new Watchdog({}, signal);
  await schedule([[job]], 1, watchdog).finally(() => {
    watchdog.dismiss();
    return program.close();
  });
  if (!result) throw signal.reason;
  return { ...result, warnings };
}

/** For each chain or agent, the set-ups that it was last given, by their hash. */
const remembered = new WeakMap<object, Map<string, { models: unknown[]; frozen: NamedSetup; warnings: string[] }>>();
const MOST_REMEMBERED = 32;

/** Choosing examples and sizes takes many documents, so later texts get the frozen set-up of the first. */
async function prepareOnce(
  defined: object,
  setup: NamedSetup,
  models: unknown[],
  prepare: (setup: NamedSetup) => Promise<PreparedProgram>,
): Promise<PreparedProgram> {
  const known = remembered.get(defined) ?? new Map();
  const key = fingerprint(setup);
  const earlier = remembered.get(defined)?.get(key);
  // Sizes depend on a model's limits, and another model of the same name may have other limits.
  if (earlier?.models.length === models.length && earlier.models.every((model, at) => model === models[at])) {
    return { ...(await prepare(earlier.frozen)), warnings: [...earlier.warnings] };
  }
  const { program, warnings } = await prepare(setup);
  // A measured set-up is frozen already, and a file of lessons may be edited before the next call.
  if (!setup.measured && program.choices.every(({ lessons }) => typeof lessons !== "string")) {
    if (known.size >= MOST_REMEMBERED) known.clear();
    const frozen = { ...freeze(program), measured: undefined };
    remembered.set(defined, known.set(key, { models, frozen, warnings: [...warnings] }));
  }
  return { program, warnings };
}
