import { defineMitigation } from "../mitigation.js";

/** Plain JSON mode: the reply is valid JSON, of any shape. It gives way to `constrain`, which is stricter. */
export const json = defineMitigation({
  name: "json",
  helpsWith: {},
  fusable: true,
  create: () => ({ adapt: (draft) => (draft.tools || draft.format ? draft : { ...draft, format: "json" }) }),
});
