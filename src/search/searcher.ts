import type { ModelAccess } from "../answer/connection.js";
import type { SheetFields } from "../answer/setup/fields.js";
import type { Setup, StepKeys } from "../answer/setup/setup.js";
import type { AnswerOf } from "../base/near-copies/groups.js";
import type { Signals } from "../base/signals.js";
import type { Document } from "../documents/document.js";
import type { MockSettings } from "../mock/settings.js";
import type { ModelInfo } from "../models/model.js";
import type { TimeLimit } from "../step/time-limit.js";
import type { OnTry, StepRace } from "./contest.js";
import type { DocumentSplit } from "./documents.js";
import type { OptimizeSettings } from "./settings.js";
import type { Trials } from "./trials.js";

// What `optimize` needs of a chain or an agent. src/program has the two implementations.

export interface SearchInputs {
  settings: OptimizeSettings;
  split: DocumentSplit;
  /** Cheapest first. The mock has no name. */
  models: readonly (string | undefined)[];
  timeLimit: TimeLimit;
}

/** A search as far as it can be planned without a server. */
export interface OptionPlan {
  steps: { name: string; options: StepKeys[] }[];
  /** How often the search asks a model, or runs an agent. */
  work: { unit: "calls" | "runs"; fewest: number; most: number; forEachFoundStep?: number };
  /** All that decides the search beside its documents, by which a repeated command is recognised. */
  identity: unknown[];
  run(context: SearchContext): Promise<FoundSetup>;
}

export interface SearchContext {
  access: ModelAccess;
  mock?: MockSettings;
  /** What the server says of each of the models. */
  infos: readonly (ModelInfo | undefined)[];
  /** The documents that may join the pool. */
  pool(): Document[];
  trials: Trials;
  onTry: OnTry;
}

export interface TunedAnswer {
  signals?: Signals;
  isRight: boolean;
}

export interface FoundSetup {
  setup: Setup;
  /** What the confirmation holds it against. */
  bare: Setup;
  promptsHash: string;
  races: StepRace[];
  /** The set-up's answers to the tuning documents, without those that it stopped. */
  tuned: TunedAnswer[];
}

export interface Searcher {
  /** Gives a document's right final answer, which near copies must share. */
  answerOf(timeLimit: TimeLimit): AnswerOf<Document>;
  plan(inputs: SearchInputs): Promise<OptionPlan>;
  /** The command that uses a set-up, without the flags that name it and the server. */
  shipWith: string[];
  /** What was inferred, where the program was made from a data set's columns. */
  fields?: SheetFields;
}
