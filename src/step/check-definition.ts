// Checks that the definitions of chains and agents share.

import { SetupError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { listed } from "../base/words.js";

/** A definition is loaded without a type check, and a misspelt key would silently change what is measured. */
export function refuseUnknownKeys(what: string, definition: object, keys: string): void {
  const known = keys.split(" ");
  const unknown = Object.keys(definition).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new SetupError(`${what} has an unknown key "${unknown}". The keys are ${listed(known)}.`);
  }
}

export function checkStepName(name: string): void {
  // Names are used in flags, such as `--mitigation vote:a+b`, and as keys of `answers`.
  if (typeof name !== "string" || !/^[A-Za-z][\w-]*$/.test(name) || name in Object.prototype) {
    throw new SetupError(`"${name}" cannot name a step. Start with a letter, then use letters, digits, _ and -.`);
  }
}

export function checkCompare(owner: string, compare: unknown): void {
  if (isRecord(compare)) refuseUnknownKeys(`The compare of ${owner}`, compare, "ordered exactText money ignore");
}
