import { safeSchema } from "../grammar/safe-schema.js";
import { defineMitigation, needsSchema } from "../mitigation.js";

/** Holds decoding to the reply's schema, a verifier's too. A native call is left free: a format would suppress it. */
export const constrain = defineMitigation({
  name: "constrain",
  summary: "lets the model write only what fits the step's schema",
  obstacle: needsSchema,
  helpsWith: { format_error: 1 },
  fusable: true,
  create: () => ({ adapt: (draft) => (draft.tools ? draft : { ...draft, format: safeSchema(draft.schema) }) }),
});
