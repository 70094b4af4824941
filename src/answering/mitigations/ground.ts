import type { Candidates } from "../../chain/agent-step.js";
import { type JsonSchema, mapFields } from "../../chain/json-schema.js";
import { defineMitigation } from "../mitigation.js";
import { safeSchema } from "../safe-schema.js";

function heldTo(schema: JsonSchema, candidates: Candidates): JsonSchema {
  return mapFields(schema, (field, key) => {
    const wanted = field.type === "integer" ? "number" : field.type;
    // Where nothing fits, as where `calculate` has asked for arithmetic, the field is left free.
    const fitting =
      (Object.hasOwn(candidates, key) && candidates[key]?.filter((value) => typeof value === wanted)) || [];
    return fitting.length > 0 ? { type: field.type, enum: [...new Set(fitting)] } : field;
  });
}

/** As `constrain`, and each key that has candidates may take only those, so that a figure cannot be miscopied. */
export const ground = defineMitigation({
  name: "ground",
  helpsWith: { wrong_value: 1.5 },
  usesCandidates: true,
  obstacle: (step) => (step.candidates ? undefined : "it declares no candidates()"),
  create: () => ({
    adapt(draft, task) {
      if (draft.role !== "worker" || draft.tools) return draft;
      const {
        steps: [step],
        input,
      } = task.piece?.of ?? task;
      return { ...draft, format: safeSchema(heldTo(draft.schema, step.candidates?.(input) ?? {})) };
    },
  }),
});
