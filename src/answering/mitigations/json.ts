import type { MitigationKind } from "../mitigation.js";

/** Plain JSON mode: the reply is valid JSON, of any shape. It gives way to `constrain`, which is stricter. */
export const json: MitigationKind = {
  name: "json",
  fusable: true,
  create: () => ({ adapt: (draft) => (draft.tools || draft.format ? draft : { ...draft, format: "json" }) }),
};
