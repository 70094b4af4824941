import { isRecord } from "../../base/json.js";
import { defineMitigation } from "../mitigation.js";

const KEY = "reasoning";
/** Under a constraint, this ends a model that would reason until it is cut off. */
const LONGEST = 600;

function withoutReasoning(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const { [KEY]: _reasoning, ...answer } = value;
  return answer;
}

/** A few free words before the answer, which are neither required nor graded. */
export const reason = defineMitigation({
  name: "reason",
  summary: "lets the model think in a few free words before it answers",
  helpsWith: { wrong_value: 3.5 },
  addsKey: KEY,
  obstacle({ tools, jsonSchema: { properties }, shape }) {
    if (tools.length > 0 || !properties || !shape.startsWith("{")) return "its answer is not a plain object";
    return KEY in properties ? `its answer has a "${KEY}" of its own` : undefined;
  },
  create: () => ({
    sample(inner, task) {
      const { shape = "{}", schema } = task.brief;
      const properties = { [KEY]: { type: "string" as const, maxLength: LONGEST }, ...schema.properties };
      return inner({
        ...task,
        brief: {
          ...task.brief,
          shape: `{"${KEY}":"<work it out, in a few short sentences>",${shape.slice(1)}`,
          schema: { ...schema, properties, required: [KEY, ...(schema.required ?? [])] },
        },
        read: (reply, prepare = (value) => value) => task.read(reply, (value) => withoutReasoning(prepare(value))),
      });
    },
  }),
});
