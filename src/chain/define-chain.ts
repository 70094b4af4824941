import type { z } from "zod";
import { SetupError } from "../base/errors.js";
import type { Random } from "../base/random.js";
import { buildStep, type Step } from "./build-step.js";
import { type LooseStep, refuseUnknownKeys } from "./check-definition.js";
import type { OutputOf, StepDefinition } from "./define-step.js";
import type { Tool, toolEnvelope } from "./tool.js";

/** A document's text, which the agent reads, and its truth, which only the grader does. Truth must be plain JSON. */
export interface Case<Truth = unknown> {
  text: string;
  truth: Truth;
}

export interface GeneratorInput {
  id: number;
  /** Seeded by the run's seed and the id. Draw from nothing else, or runs cannot be paired. */
  random: Random;
  /** The traps that this run asked for. */
  traps: readonly string[];
  /** `--items`, if it was given. */
  items: number | undefined;
}

/** How `label` has a model draft a document's truth. */
export interface Drafting {
  instructions: string;
  schema: z.ZodType;
  /** What a person should look at first, such as an amount that the text does not hold. */
  doubts?(draft: unknown, text: string): string[];
}

interface ChainDefinition<Truth> {
  name: string;
  /** Raise it when the grading changes, so that old and new runs are not mixed. The default is "1". */
  version?: string;
  /** Makes document `id`. Give this or `cases`. */
  generate?: (input: GeneratorInput) => Case<Truth>;
  /** A fixed list of documents. Give this or `generate`. */
  cases?: readonly Case<Truth>[];
  /** The traps that the generator knows, and those among them that `--hard` turns on (all, by default). */
  traps?: readonly string[];
  hardTraps?: readonly string[];
  /** Keys of the truth that describe traps. They are left out when a hard document is paired with its clean twin. */
  trapKeys?: readonly string[];
  /** Reads a `.truth.json` of the user's own documents. */
  truthFile?: z.ZodType<NoInfer<Truth>>;
  drafting?: Drafting;
}

/** A chain as the harness sees it. A document passes when the last step's answer is a perfect agent's. */
export interface Chain {
  readonly definition: ChainDefinition<unknown>;
  readonly steps: readonly Step[];
}

/** A chain that knows its types, and so can type the next step. */
export interface TypedChain<Truth, Earlier> extends Chain {
  /** A new chain with this step at its end. */
  step<
    const Name extends string,
    Input,
    Schema extends z.ZodType = typeof toolEnvelope,
    const Tools extends readonly Tool[] = [],
  >(
    step: StepDefinition<Name, Earlier, Truth, Input, Schema, Tools>,
  ): TypedChain<Truth, Earlier & { [Key in Name]: OutputOf<Schema, Tools> }>;
}

export function defineChain<Truth>(definition: ChainDefinition<Truth>): TypedChain<Truth, Record<never, never>> {
  if (typeof definition.name !== "string" || definition.name === "") throw new SetupError("A chain needs a name.");
  refuseUnknownKeys(
    `Chain ${definition.name}`,
    definition,
    "name version generate cases traps hardTraps trapKeys truthFile drafting",
  );
  if (!definition.generate === !definition.cases?.length) {
    throw new SetupError(`Chain ${definition.name} needs exactly one of generate() and a list of cases.`);
  }
  return withSteps(definition, []);
}

function withSteps<Truth, Earlier>(
  definition: ChainDefinition<Truth>,
  steps: readonly Step[],
): TypedChain<Truth, Earlier> {
  return {
    definition,
    steps,
    step(step) {
      if (steps.some(({ agent }) => agent.name === step.name)) {
        throw new SetupError(`Chain ${definition.name} has two steps named ${step.name}. Rename one.`);
      }
      return withSteps(definition, [...steps, buildStep(step as unknown as LooseStep)]);
    },
  };
}
