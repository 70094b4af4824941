import { isRecord } from "../../base/json.js";
import { clip } from "../../base/words.js";
import { type JsonSchema, mapFields, shapeOf } from "../../chain/json-schema.js";
import { workOut } from "../arithmetic.js";
import { defineMitigation } from "../mitigation.js";
import { formatError } from "../reading.js";

const RULE =
  "Do not work out any result yourself. In its place write the arithmetic that gives it, with the data's own numbers and + - * / ( ). A calculator does the rest.";

const ID = /(?:^|_)id$|[a-z]Id$/;

/** The keys that hold a result. Beside a decimal one, a whole number is more likely a label or a count. */
function resultKeys(schema: JsonSchema): Set<string> {
  const keys = { number: new Set<string>(), integer: new Set<string>() };
  mapFields(schema, (field, key) => {
    if ((field.type === "number" || field.type === "integer") && !field.enum && !ID.test(key))
      keys[field.type].add(key);
    return field;
  });
  return keys.number.size > 0 ? keys.number : keys.integer;
}

function mapResults(value: unknown, keys: Set<string>, change: (result: unknown) => unknown, key = ""): unknown {
  if (Array.isArray(value)) return value.map((entry) => mapResults(entry, keys, change, key));
  if (!isRecord(value)) return keys.has(key) ? change(value) : value;
  // The keys of a record are not in its schema, so their values stand under the record's own name.
  const entries = Object.entries(value).map(([name, part]) => [
    name,
    mapResults(part, keys, change, keys.has(key) ? key : name),
  ]);
  return Object.fromEntries(entries);
}

/** The model writes arithmetic where a number is wanted, and code works it out. */
export const calculate = defineMitigation({
  name: "calculate",
  helpsWith: { wrong_value: 2.7 },
  obstacle: ({ tools, jsonSchema }) =>
    tools.length === 0 && resultKeys(jsonSchema).size > 0 ? undefined : "its answer holds no number",
  create: () => ({
    sample(inner, task) {
      const keys = resultKeys(task.brief.schema);
      const schema = mapFields(task.brief.schema, (field, key) =>
        keys.has(key) && field.type !== "null" ? { type: "string", description: "arithmetic" } : field,
      );
      return inner({
        ...task,
        brief: { duty: `${task.brief.duty}\n${RULE}`, shape: shapeOf(schema), schema },
        inForm: (written) =>
          mapResults(task.inForm?.(written) ?? written, keys, (result) =>
            typeof result === "number" ? String(result) : result,
          ),
        read(reply, prepare = (value) => value) {
          let bad: string | undefined;
          const solved = (result: unknown): unknown => {
            const value = typeof result === "string" ? workOut(result) : result;
            if (value === undefined) bad ??= String(result);
            return value ?? result;
          };
          const reading = task.read(reply, (value) => mapResults(prepare(value), keys, solved));
          if (!reading.fault || bad === undefined) return reading;
          const message = `${JSON.stringify(clip(bad, 60))} is not arithmetic. Use only numbers, + - * / and brackets.`;
          return { fault: formatError({ reason: "bad_arithmetic", message }) };
        },
      });
    },
  }),
});
