import { heldValues, isAmong, isLeftFree } from "../answering/held-values.js";
import { pathText } from "../base/json.js";
import { formOf, mapValues } from "../chain/form.js";
import type { Question } from "./corruptions.js";

/** The fields whose right value is not among the step's candidates, so that `ground` rules it out. */
export function beyondCandidates({ step, input, schema, expected }: Question): string[] {
  if (!step.candidates) return [];
  const candidates = step.candidates(input);
  const fields: string[] = [];
  mapValues(expected.written, formOf(schema), (value, { key, path, scalars }) => {
    const held = heldValues(candidates, key, scalars);
    if (held && !isLeftFree(held) && !isAmong(held, value)) fields.push(pathText(path));
    return value;
  });
  return fields;
}
