import { heldValues, isAmong, isLeftFree } from "../answer/grammar/held-values.js";
import { pathText } from "../base/json.js";
import { formOf, mapValues } from "../step/form.js";
import { mapFields } from "../step/json-schema.js";
import type { Candidates } from "../step/step.js";
import { corruptionsOf } from "./corruptions.js";
import type { Question } from "./question.js";

/** Each single value of an answer that `ground` holds to candidates. */
function heldIn(written: unknown, { schema }: Question, candidates: Candidates) {
  const found: { field: string; options: unknown[]; isAllowed: boolean }[] = [];
  mapValues(written, formOf(schema), (value, { key, path, scalars }) => {
    const held = heldValues(candidates, key, scalars);
    if (!held || isLeftFree(held)) return;
    found.push({ field: pathText(path), options: [...held.numbers, ...held.texts], isAllowed: isAmong(held, value) });
  });
  return found;
}

/** The fields whose right value is not among the step's candidates, so that `ground` rules it out. */
export function beyondCandidates(question: Question): string[] {
  const candidates = question.step.candidates?.(question.input);
  const held = candidates ? heldIn(question.expected.written, question, candidates) : [];
  return held.flatMap(({ field, isAllowed }) => (isAllowed ? [] : field));
}

/** A few other candidates for each field are enough to find a wrong one. */
const MOST_SWAPS = 3;

/** The changes to a right answer that `ground` lets a model make: to a free field, or to another candidate. */
export function groundedCorruptions(question: Question, candidates: Candidates): { answer: unknown }[] {
  const { schema, expected } = question;
  const swapped = (field: string, option: unknown): { answer: unknown } => ({
    answer: mapValues(expected.written, formOf(schema), (value, { path }) =>
      pathText(path) === field ? option : value,
    ),
  });
  const swaps = heldIn(expected.written, question, candidates).flatMap(({ field, options }) =>
    options.slice(0, MOST_SWAPS).map((option) => swapped(field, option)),
  );
  return [...corruptionsOf(question), ...swaps].filter(({ answer }) =>
    heldIn(answer, question, candidates).every(({ isAllowed }) => isAllowed),
  );
}

/** The keys of a step's candidates that no field of their type has, in its answer or in that of a piece. */
export function unusedCandidates({ step, input, schema }: Question): string[] {
  const candidates = step.candidates?.(input) ?? {};
  const unused = new Set(Object.keys(candidates));
  for (const whole of [schema, step.split?.step.jsonSchema ?? {}]) {
    mapFields(whole, (scalars, { key }) => {
      if (heldValues(candidates, key, scalars)) unused.delete(key);
      return undefined;
    });
  }
  return [...unused];
}
