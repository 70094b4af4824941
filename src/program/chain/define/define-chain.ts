import type { z } from "zod";
import type { SheetFields } from "../../../answer/setup/fields.js";
import { SetupError } from "../../../base/errors.js";
import type { Eventual } from "../../../base/eventual.js";
import { checkDocumentsDefinition, type DocumentsDefinition } from "../../../documents/definition.js";
import type { Tool, toolEnvelope } from "../../../step/tool.js";
import { buildStep, type ChainStep } from "./build-step.js";
import type { LooseStep } from "./check-definition.js";
import type { OutputOf, StepDefinition } from "./define-step.js";

interface ChainDefinition<Truth> extends DocumentsDefinition<Truth> {
  /** The keys and values that the last answer must have. Without it, that answer must be a perfect agent's. */
  expect?(truth: Truth): Eventual<object>;
}

/** A chain as the harness sees it. */
export interface Chain {
  readonly definition: ChainDefinition<unknown>;
  readonly steps: readonly ChainStep[];
  /** Present if it was made from a data set's columns. Its set-ups hold them. */
  readonly fields?: SheetFields;
}

/** A chain that knows its types, and so can type the next step. */
export interface TypedChain<Truth, Earlier> extends Chain {
  /** A new chain with this step at its end. */
  step<
    const Name extends string,
    Input,
    Schema extends z.ZodType = typeof toolEnvelope,
    const Tools extends readonly Tool[] = [],
    Piece extends z.ZodType = z.ZodType,
  >(
    step: StepDefinition<Name, Earlier, Truth, Input, Schema, Tools, Piece>,
  ): TypedChain<Truth, Earlier & { [Key in Name]: OutputOf<Schema, Tools> }>;
}

export function defineChain<Truth>(definition: ChainDefinition<Truth>): TypedChain<Truth, Record<never, never>> {
  checkDocumentsDefinition("Chain", definition, "expect");
  return withSteps(definition, []);
}

function withSteps<Truth, Earlier>(
  definition: ChainDefinition<Truth>,
  steps: readonly ChainStep[],
): TypedChain<Truth, Earlier> {
  return {
    definition,
    steps,
    step(step) {
      if (steps.some(({ visible }) => visible.name === step.name)) {
        throw new SetupError(`Chain ${definition.name} has two steps named ${step.name}. Rename one.`);
      }
      return withSteps(definition, [...steps, buildStep(step as unknown as LooseStep)]);
    },
  };
}
