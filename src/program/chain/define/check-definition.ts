import type { z } from "zod";
import { SetupError } from "../../../base/errors.js";
import { checkCompare, checkStepName, refuseUnknownKeys } from "../../../step/check-definition.js";
import type { EarlierAnswers } from "../../../step/step.js";
import type { Tool } from "../../../step/tool.js";
import type { StepDefinition } from "./define-step.js";

/** A definition without its types. They were checked where it was written. */
export type LooseStep = StepDefinition<string, EarlierAnswers, unknown, unknown, z.ZodType, readonly []>;

const STEP_KEYS =
  "name input instructions data schema shape tools compute expect validate guard compare ungraded fuse candidates split";
const TOOL_KEYS = "name description parameters run sensitive trap";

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
