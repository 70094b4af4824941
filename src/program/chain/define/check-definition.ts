import type { z } from "zod";
import { SetupError } from "../../../base/errors.js";
import { isRecord } from "../../../base/json.js";
import { listed } from "../../../base/words.js";
import type { EarlierAnswers } from "../../../step/step.js";
import type { Tool } from "../../../step/tool.js";
import type { StepDefinition } from "./define-step.js";

/** A definition without its types. They were checked where it was written. */
export type LooseStep = StepDefinition<string, EarlierAnswers, unknown, unknown, z.ZodType, readonly []>;

const STEP_KEYS =
  "name input instructions data schema shape tools compute expect validate guard compare ungraded fuse candidates split";
const TOOL_KEYS = "name description parameters run sensitive trap";

/** A chain is loaded without a type check, and a misspelt key would silently change what is measured. */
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

export function checkDefinition(step: LooseStep): void {
  const { name, schema, tools = [] } = step;
  checkStepName(name);
  const needs = (met: boolean, what: string): void => {
    if (!met) throw new SetupError(`Step ${name} needs ${what}.`);
  };
  refuseUnknownKeys(`Step ${name}`, step, STEP_KEYS);
  checkCompare(`step ${name}`, step.compare);
  for (const tool of tools as readonly Tool[]) refuseUnknownKeys(`Tool ${tool.name}`, tool, TOOL_KEYS);
  needs(typeof step.input === "function", "input(document, answers), which picks what the agent may know");
  needs(typeof step.instructions === "string", "instructions, as fixed text");
  needs(!(step.compute && step.expect), "only one of compute(input) and expect(input, truth)");
  needs(!schema !== (tools.length === 0), "exactly one of schema and tools");
  needs(step.shape === undefined || tools.length === 0, "no shape, since its tools give the form of its answer");
  if (step.split) refuseUnknownKeys(`The split of step ${name}`, step.split, "pieces instructions schema merge parts");
  needs(
    !step.split || ["pieces", "schema", "merge"].every((key) => key in Object(step.split)),
    "pieces, schema and merge in its split",
  );
  needs(!schema || "_zod" in schema, 'a zod 4 schema: import { z } from "chaingrade"');
}
