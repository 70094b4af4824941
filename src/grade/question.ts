import { SetupError } from "../base/errors.js";
import type { JsonSchema } from "../step/json-schema.js";
import { type RightAnswer, UNWRITABLE } from "../step/right-answer.js";
import type { Step } from "../step/step.js";

/** A step's conditional truth. */
export interface Expected extends RightAnswer {
  /** What `compute` or `expect` returned. */
  returned: unknown;
  /** What to compare against. It may hold hints for the step's own comparison, which no model sees. */
  reference: unknown;
}

/** A step on one document, with its conditional truth. */
export interface Question {
  step: Step;
  input: unknown;
  expected: Expected;
  /** The schema that the model is shown, which for a tool step goes into the calls. */
  schema: JsonSchema;
  /** A reply's JSON as the program would keep it, or undefined if code can see an error in it. */
  wellFormed(written: unknown): unknown;
}

export function unwritableMessage({ step }: Question): string {
  return `No reply is known that the schema's transform turns into the right answer to ${step.name}.`;
}

/** The right answer as a reply would have it, for what must show one. */
export function writtenForm(question: Question): unknown {
  if (question.expected.written !== UNWRITABLE) return question.expected.written;
  throw new SetupError(
    `${unwritableMessage(question)} The mock, an audit and an example need one. Use z.codec() in its place, or move it into the next step's input().`,
  );
}

/** The right answer to each piece of a step, as a reply would have it. */
export function writtenParts(question: Question): unknown[] {
  const { step, input } = question;
  const parts = step.split?.partsOf(writtenForm(question), input);
  if (parts) return parts;
  throw new SetupError(
    `The mock and an example need the right answer to each piece of ${step.name}. Give its split a parts().`,
  );
}
