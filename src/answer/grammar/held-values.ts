// Works out which values `ground` allows in one field of an answer. The grammar, the reader and `check` all use this.

import { allows, type JsonSchema } from "../../step/json-schema.js";
import type { Candidates } from "../../step/step.js";
import { textKey } from "../../step/text-key.js";

/** The reason of a step that stops because its model says that the value is not among the candidates. */
export const NO_CANDIDATE_FITS = "no_candidate_fits";

export interface HeldValues {
  /** The candidates that the field allows. If there are none, the field is left free. */
  numbers: number[];
  texts: string[];
  /** The field's choices that stay open beside the candidates, such as null or the literal "unknown". */
  open: JsonSchema[];
}

const kindOf = ({ type }: JsonSchema): unknown => (type === "integer" ? "number" : type);
const isListed = (choice: JsonSchema): boolean => choice.enum !== undefined || choice.const !== undefined;

/** Undefined where the key has no candidates, or none of the field's type, as where `calculate` asks for arithmetic. */
export function heldValues(
  candidates: Candidates,
  key: string,
  scalars: readonly JsonSchema[],
): HeldValues | undefined {
  const declared = Object.hasOwn(candidates, key) ? candidates[key] : undefined;
  if (!declared) return undefined;
  const kinds = new Set<unknown>(declared.length > 0 ? declared.map((value) => typeof value) : ["number", "string"]);
  const isMeant = (choice: JsonSchema): boolean =>
    kinds.has(kindOf(choice)) || (choice.enum?.some((member) => kinds.has(typeof member)) ?? false);
  if (!scalars.some(isMeant)) return undefined;

  const allowed = [...new Set(declared)].filter((value) => scalars.some((choice) => allows(choice, value)));
  const staysOpen = (choice: JsonSchema): boolean =>
    isListed(choice)
      ? !allowed.some((value) => allows(choice, value))
      : choice.type === "null" || choice.type === "boolean";
  // A literal such as z.literal(["a", null]) lists null among its members.
  const hiddenNull = scalars.some((choice) => !staysOpen(choice) && choice.enum?.includes(null));
  return {
    numbers: allowed.filter((value) => typeof value === "number"),
    texts: allowed.filter((value) => typeof value === "string"),
    open: [...scalars.filter(staysOpen), ...(hiddenNull ? [{ type: "null" as const }] : [])],
  };
}

export const isLeftFree = ({ numbers, texts }: HeldValues): boolean => numbers.length + texts.length === 0;

/** Whether a value is one that the field is held to. Text is compared as the grader compares it. */
export function isAmong({ numbers, texts, open }: HeldValues, value: unknown): boolean {
  if (typeof value !== "string" && typeof value !== "number") return true;
  if (open.some((choice) => allows(choice, value))) return true;
  if (typeof value === "number") return numbers.includes(value);
  return texts.includes(value) || texts.some((text) => textKey(text) === textKey(value));
}
