import type { z } from "zod";
import type { Eventual } from "../../../base/eventual.js";
import type { Compare } from "../../../step/comparison.js";
import type { Candidates, Problem } from "../../../step/step.js";
import type { CallOf, ResultOf, Tool, toolEnvelope } from "../../../step/tool.js";

type StepAnswer<Schema extends z.ZodType, Tools extends readonly Tool[]> = Tools extends readonly []
  ? z.output<Schema>
  : { tool_calls: CallOf<Tools[number]>[] };

/** What later steps find under a step's name. */
export type OutputOf<Schema extends z.ZodType, Tools extends readonly Tool[]> = Tools extends readonly []
  ? z.output<Schema>
  : { tool_calls: ResultOf<Tools[number]>[] };

export interface StepDefinition<
  Name extends string,
  Earlier,
  Truth,
  Input,
  Schema extends z.ZodType,
  Tools extends readonly Tool[],
  Piece extends z.ZodType = z.ZodType,
> {
  name: Name;
  /** All that the agent may know at this step. `answers` holds its own earlier answers, wrong ones too. */
  input: (document: string, answers: Earlier) => Input | Promise<Input>;
  /** The fixed part of the prompt. chaingrade adds the answer's shape. */
  instructions: string;
  /** This document's part of the prompt. By default the input itself: text as it is, anything else as JSON. */
  data?: (input: Input) => string;
  /** The answer's schema, a JSON object. A tool step has `tools` in its place. */
  schema?: Schema;
  /** Replaces the shape that the prompt derives from the schema. Use placeholders, never values. */
  shape?: string;
  /** Makes this a tool step. These are the only tools that it may call. */
  tools?: Tools;
  /** The right answer, where it follows from the input. With neither this nor `expect`, the step is unlabelled. */
  compute?: (input: Input) => NoInfer<StepAnswer<Schema, Tools>>;
  /** The right answer, where it takes reading or judgement. */
  expect?: (input: Input, truth: Truth) => NoInfer<Eventual<StepAnswer<Schema, Tools>>>;
  /** Names what makes an answer unusable, such as an unknown id: a format error, or at a tool step a tool error. */
  validate?: (answer: StepAnswer<Schema, Tools>, input: Input) => string | Problem | undefined;
  /** Names a broken invariant. Runs only under the `guard` mitigation. */
  guard?: (answer: StepAnswer<Schema, Tools>, input: Input) => string | undefined;
  /** Rules for the default comparison, or a function, which gets what `compute` or `expect` returned. */
  compare?: Compare<StepAnswer<Schema, Tools>>;
  /** Names the fields that `compare` lets pass on this document for want of a truth. Reports say where that happened. */
  ungraded?: (expected: StepAnswer<Schema, Tools>) => string[];
  /** For `ground`: the values that each key of the answer may have, at any depth, such as `{ total: numbersIn(text) }`. */
  candidates?: (input: Input) => Candidates;
  /** For `split`: one small call for each piece of the input. */
  split?: {
    /** Each piece is the data of one call: text as it is, anything else as JSON. */
    pieces: (input: Input) => readonly unknown[];
    /** By default the step's own. */
    instructions?: string;
    schema: Piece;
    merge: (answers: z.output<Piece>[], input: Input) => NoInfer<StepAnswer<Schema, Tools>>;
    /** Each piece's part of a right answer, for examples and the mock. It is derived where that has an entry for each. */
    parts?: (answer: StepAnswer<Schema, Tools>, input: Input) => NoInfer<z.input<Piece>>[];
  };
  /** Lets `fuse` join this step to the one before: the data for both, without that step's answer. */
  fuse?: (document: string, answers: Earlier) => string;
}

/** Gives a step its types where it stands apart from a chain. Inside `.step()` it is not needed. */
export function defineStep<
  const Name extends string,
  Input,
  Earlier = unknown,
  Truth = unknown,
  Schema extends z.ZodType = typeof toolEnvelope,
  const Tools extends readonly Tool[] = [],
  Piece extends z.ZodType = z.ZodType,
>(
  step: StepDefinition<Name, Earlier, Truth, Input, Schema, Tools, Piece>,
): StepDefinition<Name, Earlier, Truth, Input, Schema, Tools, Piece> {
  return step;
}
