import type { z } from "zod";
import type { Eventual } from "../base/eventual.js";
import type { FullDifference } from "./difference.js";
import type { JsonSchema } from "./json-schema.js";
import type { Tool } from "./tool.js";

/** The answers that a chain's earlier steps gave, by step name. */
export type EarlierAnswers = Readonly<Record<string, unknown>>;

export const withAnswer = (earlier: EarlierAnswers, { name }: Step, answer: unknown): EarlierAnswers =>
  Object.assign({}, earlier, { [name]: answer });

/** A fault that code can see. The message goes back to the model, so it names the field and what is allowed. */
export interface Problem {
  reason: string;
  /** Every reason, where there is more than one. */
  reasons?: string[];
  message: string;
}

export type Candidates = Readonly<Record<string, readonly (string | number)[]>>;

/** A step as several small calls. */
export interface Pieces {
  /** Answers one piece, which is its input. */
  step: Step;
  of(input: unknown): unknown[];
  /** The step's answer as a reply would have it. */
  merge(answers: unknown[], input: unknown): unknown;
  /** The other way round: each piece's part of a reply. Undefined if that is not known. */
  partsOf(written: unknown, input: unknown): unknown[] | undefined;
}

/** All that the answerer may know of a step. Nothing here takes or returns the truth. */
export interface Step {
  readonly name: string;
  readonly instructions: string;
  /** The answer's form as the prompt shows it. */
  readonly shape: string;
  readonly jsonSchema: JsonSchema;
  /** Empty, unless this is a tool step. */
  readonly tools: readonly Tool[];
  input(document: string, answers: EarlierAnswers): Eventual<unknown>;
  data(input: unknown): string;
  parse(value: unknown): z.ZodSafeParseResult<unknown>;
  /** The answer as a reply would have it. Undefined where the schema would turn that into something else. */
  write(answer: unknown): unknown;
  compare(given: unknown, expected: unknown): Eventual<FullDifference[]>;
  /** Its `compare` is async: a judge, which is slow, and need not give the same verdict twice. */
  isJudged(): boolean;
  /** Whether two of the model's answers are the same. No judge is asked. */
  agree(a: unknown, b: unknown): boolean;
  /** It has no schema, so any text is an answer. */
  readonly isFreeText?: boolean;
  /** Each request brings its own tools, so `tools` does not list them. */
  readonly hasToolsPerRequest?: boolean;
  compute?(input: unknown): unknown;
  validate?(answer: unknown, input: unknown): Problem | undefined;
  guard?(answer: unknown, input: unknown): string | undefined;
  /** The values that each key of the answer may have, drawn from the input. */
  candidates?(input: unknown): Candidates;
  readonly split?: Pieces;
  /** The data of one call that does the step before this one and this one. */
  fuse?(document: string, answers: EarlierAnswers): string;
}
