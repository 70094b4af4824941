import { safeSchema } from "../grammar/safe-schema.js";
import { defineMitigation } from "../mitigation.js";

/** Restricts decoding to the schema, for the verifier too. Native tool calls are exempt, as a format suppresses them. */
export const constrain = defineMitigation({
  name: "constrain",
  summary: "lets the model write only what fits the step's schema",
  obstacle: (step) => (step.isFreeText ? "it has no schema" : undefined),
  helpsWith: { format_error: 1 },
  fusable: true,
  create: () => ({ adapt: (draft) => (draft.tools ? draft : { ...draft, format: safeSchema(draft.schema) }) }),
});
