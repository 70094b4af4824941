// Finds out whether a model's weights have changed since a log was written. New weights can be served under an old name.

import type { Identity, RunRecord } from "../log/records.js";
import { OWN_MODELS } from "./program.js";

export type Weights = Pick<RunRecord["model"], "name" | "digest" | "traits">;

/** The real models that a run's set-up names, as workers or as verifiers. */
export function modelsOf(header: RunRecord): Weights[] {
  const uses = header.stepModels ? Object.values(header.stepModels) : [header];
  const workers = header.identity.mock ? [] : uses.map(({ model }) => model);
  const verifiers = uses.flatMap(({ verifier }) => verifier ?? []);
  return [...workers, ...verifiers].filter(({ name }) => name !== OWN_MODELS);
}

/** Says how the weights have changed, if the server shows that they have. */
export function weightsChange(logged: Weights, now: Weights): string | undefined {
  const change = (before: string, after = "none"): string =>
    `the weights of ${logged.name} have changed (the log has ${before}, and this run has ${after})`;
  if (logged.digest !== undefined && logged.digest !== now.digest) return change(logged.digest, now.digest);
  if (logged.traits && now.traits && logged.traits !== now.traits) return change(logged.traits, now.traits);
  return undefined;
}

/** The identity that the run would have if no model had a digest. */
export function identityByNames(header: RunRecord): Identity {
  const names = new Map(modelsOf(header).map(({ name, digest }) => [digest, name]));
  const named = (models: string): string =>
    models
      .split("+")
      .map((model) => names.get(model) ?? model)
      .join("+");
  const { model, verifier, steps } = header.identity;
  const namedSteps = Object.entries(steps ?? {}).map(([name, step]) => [
    name,
    { ...step, model: named(step.model), ...(step.verifier && { verifier: named(step.verifier) }) },
  ]);
  return {
    ...header.identity,
    model: named(model),
    verifier: verifier && named(verifier),
    ...(steps && { steps: Object.fromEntries(namedSteps) }),
  };
}
