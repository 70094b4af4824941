// What a chain and an agent have in common once a set-up has given them their models. None of it sees a truth.
import type { Ask, Call } from "../answer/answerer.js";
import type { Connection } from "../answer/connection.js";
import type { ReadyStage } from "../answer/stage.js";
import type { Eventual } from "../base/eventual.js";
import type { ChatRequest } from "../models/model.js";
import type { Problem } from "../step/step.js";
import type { TaughtSetup } from "../teach/taught-setup.js";
import type { Suspicion } from "./probation.js";

/** The log has this in place of a model's name when an agent chooses its models itself. */
export const OWN_MODELS = "own-models";

/** Identifies a try, which is one run of the program on one document. */
export interface Place {
  document: number;
  epoch: number;
}

/** A step, and what went wrong there. */
export interface StepProblem extends Problem {
  step: string;
}

/** What a program made of one text. */
export interface Ending {
  answer?: unknown;
  /** Why it has no answer. */
  stop?: StepProblem;
  /** The answer of each step that gave one. */
  steps: Record<string, unknown>;
  /** Present if this ending may be the program's fault, and not the document's. */
  suspicion?: Suspicion;
}

/** Where a call goes, and as what request. */
export interface Route {
  connection: Connection;
  request: ChatRequest;
  /** chaingrade chose the limit on the reply's tokens, so a model must not be blamed if its thinking does not fit. */
  hasDefaultLimit?: boolean;
  /** The program named this model, so the log's header cannot have listed it. */
  isOwnModel?: boolean;
}

export interface Program extends TaughtSetup<ReadyStage> {
  name: string;
  /** A hash of the part of its prompts that is the same for every document. */
  promptsHash: string;
  /** The steps that it has come upon while running, beyond its `stages`. Each is answered as the last of those is. */
  found?: readonly ReadyStage[];
  /** Documents take each step together, so that the server reads the fixed part of a prompt once for them all. */
  runsInWaves: boolean;
  /** What a progress bar counts, and how many of those a document has. */
  progress: { unit: string; perDocument: number };
  run(text: string, ask: Ask, signal: AbortSignal): Promise<Ending>;
  route(call: Call, place: Place, runSeed: number): Eventual<Route>;
  /** Loads the models, so that one which cannot load fails before any file is touched. */
  warmUp(signal: AbortSignal): Promise<void>;
  /** Whether a tool may have acted for a document that got these answers. */
  mayHaveActed(steps: Ending["steps"]): boolean;
  /** The first step whose code would now give this document another answer. It calls no model and no tool. */
  findChangedStep?(text: string, steps: Ending["steps"]): Promise<string | undefined>;
  /** Ends the processes and servers that `run` has started. A later `run` starts them again. */
  close(): Eventual<void>;
}

export function connectionsOf({ stages }: Pick<Program, "stages">): Connection[] {
  return [...new Set(stages.flatMap(({ worker, verifier }) => [worker.connection, verifier.connection]))];
}

/** The reason of a stop where the user's own code threw. The error may pass, so `apply` can try the document again. */
export const CHAIN_ERROR = "chain_error";

/** A warning for each model whose weights are not those that its set-up was measured on. */
export function changedWeights(program: Program): string[] {
  const { measured: { digests = {} } = {}, source } = program.setup;
  return connectionsOf(program).flatMap(({ name, info }) =>
    Object.hasOwn(digests, name) && digests[name] !== info.digest
      ? `${name} has the digest ${info.digest ?? "(none)"}, but ${source} was measured on ${digests[name]}. Its measured rate may not hold.`
      : [],
  );
}
