// What a chain or an agent says about its documents.

import type { z } from "zod";
import { SetupError } from "../base/errors.js";
import type { Random } from "../base/random.js";
import { refuseUnknownKeys } from "../step/check-definition.js";

/** A document's text, which the model reads, and its truth, which only the grader does. Truth must be plain JSON. */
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

/** What a chain and an agent say of themselves and their documents. */
export interface DocumentsDefinition<Truth> {
  name: string;
  /** Raise it when the grading changes, so that old and new runs are not mixed. The default is "1". */
  version?: string;
  /** Makes document `id`. With neither this nor `cases`, every run needs `--documents`. */
  generate?: (input: GeneratorInput) => Case<Truth>;
  /** A fixed list of documents. */
  cases?: readonly Case<Truth>[];
  /** The traps that the generator knows, and those among them that `--hard` turns on (all, by default). */
  traps?: readonly string[];
  hardTraps?: readonly string[];
  /** Keys of the truth that describe traps. They are left out when a hard document is paired with its clean twin. */
  trapKeys?: readonly string[];
  /** Reads the truth of the user's own documents: a `.truth.json`, or the rest of a data set's row. */
  truthFile?: z.ZodType<NoInfer<Truth>>;
  drafting?: Drafting;
}

export interface Documented {
  readonly definition: DocumentsDefinition<unknown>;
}

export function checkDocumentsDefinition(
  kind: string,
  definition: DocumentsDefinition<unknown>,
  ownKeys: string,
): void {
  const { name, generate, cases } = definition;
  if (typeof name !== "string" || name === "") throw new SetupError(`Every ${kind.toLowerCase()} needs a name.`);
  refuseUnknownKeys(
    `${kind} ${name}`,
    definition,
    `name version generate cases traps hardTraps trapKeys truthFile drafting ${ownKeys}`,
  );
  if (generate && cases?.length)
    throw new SetupError(`${kind} ${name} needs only one of generate() and a list of cases.`);
  if (!generate && cases?.length === 0)
    throw new SetupError(`${kind} ${name} has an empty list of cases. Add some, or leave it out.`);
}
