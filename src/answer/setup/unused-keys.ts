// Refuses a set-up's key that has no effect on its step, since the user would believe that it had been measured.

import { SetupError } from "../../base/errors.js";
import { kebab } from "../../base/settings.js";
import { listed } from "../../base/words.js";
import type { MitigationKind } from "../mitigation.js";
import { MITIGATIONS } from "../mitigations/index.js";

function uses({ options = {}, usesAttempts, usesVerifier, learnsFrom }: MitigationKind, key: string): boolean {
  if (key === "attempts") return usesAttempts === true;
  if (key === "example") return learnsFrom === "examples";
  return key.startsWith("verifier") ? usesVerifier === true : key in options;
}

/** `keys` are a step's own in a set-up, and `kinds` the mitigations of the call that answers it. */
export function refuseUnusedKeys(keys: { mitigation?: string }, kinds: readonly MitigationKind[], where: string): void {
  const refusal = (what: string, why: string): SetupError =>
    new SetupError(`${where}: ${what} would have no effect, because ${why}.`);
  const solver = kinds.find(({ solves }) => solves);
  const byCode = `${solver?.name} does this step without a model. Leave one of them out`;
  for (const key of Object.keys(keys).filter((key) => key !== "mitigation" && key !== "when")) {
    if (solver) throw refusal(kebab(key), byCode);
    const users = MITIGATIONS.filter((kind) => uses(kind, key));
    if (users.length === 0 || users.some((kind) => kinds.includes(kind))) continue;
    const names = users.map(({ name }) => name);
    throw refusal(kebab(key), `it needs the mitigation ${listed(names, "or")}. Add that, or leave the key out`);
  }
  // The mitigations at the top of a set-up are for the steps that can use them.
  const idle = solver && keys.mitigation && kinds.find((kind) => kind !== solver && kind.learnsFrom !== "lessons");
  if (idle) throw refusal(idle.name, byCode);
}
