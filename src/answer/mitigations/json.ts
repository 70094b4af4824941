import { isPlain } from "../../step/json-schema.js";
import { defineMitigation } from "../mitigation.js";

/** Plain JSON mode: the reply is valid JSON, of any shape. It does nothing where `constrain` has set a schema. */
export const json = defineMitigation({
  name: "json",
  summary: "asks the server for valid JSON, of any shape",
  obstacle: (step) => (isPlain(step.jsonSchema) ? "its answer is not known to be JSON" : undefined),
  helpsWith: {},
  fusable: true,
  create: () => ({ adapt: (draft) => (draft.tools || draft.format ? draft : { ...draft, format: "json" }) }),
});
