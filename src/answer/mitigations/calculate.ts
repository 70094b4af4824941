import { clip } from "../../base/words.js";
import { type Field, formOf, mapValues } from "../../step/form.js";
import { allows, isPlain, type JsonSchema, mapFields, shapeOf } from "../../step/json-schema.js";
import { workOut } from "../arithmetic.js";
import { defineMitigation } from "../mitigation.js";
import { formatError } from "../read/reading.js";

const RULE =
  "Do not work out any result yourself. In its place write the arithmetic that gives it, with the data's own numbers and + - * / ( ). A calculator does the rest.";

const ARITHMETIC: JsonSchema = { type: "string", description: "arithmetic" };

const ID = /(?:^|_)id$|[a-z]Id$/;

const isFreeNumber = (choice: JsonSchema): boolean =>
  (choice.type === "number" || choice.type === "integer") && !choice.enum && choice.const === undefined;

/** The keys that hold a result. If the answer has decimal fields, its integer fields are taken for labels or counts. */
function resultKeys(schema: JsonSchema): Set<string> {
  const [decimal, whole] = [new Set<string>(), new Set<string>()];
  mapFields(schema, (scalars, { key }) => {
    const numbers = ID.test(key) ? [] : scalars.filter(isFreeNumber);
    for (const { type } of numbers) (type === "number" ? decimal : whole).add(key);
    return undefined;
  });
  return decimal.size > 0 ? decimal : whole;
}

/** The field takes this as text, so it need not be arithmetic. */
const takesText = (scalars: readonly JsonSchema[], text: string): boolean =>
  scalars.some((choice) => allows(choice, text));

/** The model writes arithmetic where a number is wanted, and code works it out. */
export const calculate = defineMitigation({
  name: "calculate",
  summary: "has the model write each sum, and code work it out",
  helpsWith: { wrong_value: 2.7 },
  obstacle({ tools, jsonSchema }) {
    if (tools.length > 0 || resultKeys(jsonSchema).size === 0) return "its answer holds no number";
    return isPlain(jsonSchema) ? "its answer is not JSON" : undefined;
  },
  create: () => ({
    sample(inner, task) {
      const keys = resultKeys(task.brief.schema);
      const isResult = (key: string, scalars: readonly JsonSchema[]): boolean =>
        keys.has(key) && scalars.some(isFreeNumber);
      const schema = mapFields(task.brief.schema, (scalars, { key }) =>
        isResult(key, scalars) ? [ARITHMETIC, ...scalars.filter((choice) => !isFreeNumber(choice))] : undefined,
      );
      const form = formOf(task.brief.schema);
      return inner({
        ...task,
        brief: { duty: `${task.brief.duty}\n${RULE}`, shape: shapeOf(schema), schema },
        inForm: (written) =>
          mapValues(task.inForm?.(written) ?? written, form, (value, { key, scalars }) =>
            typeof value === "number" && isResult(key, scalars) ? String(value) : value,
          ),
        read(reply, prepare = (value) => value) {
          let bad: string | undefined;
          const solved = (value: unknown, { key, scalars }: Field): unknown => {
            if (typeof value !== "string" || !isResult(key, scalars)) return value;
            const result = workOut(value);
            if (result === undefined && !takesText(scalars, value)) bad ??= value;
            return result ?? value;
          };
          const reading = task.read(reply, (value) => mapValues(prepare(value), form, solved));
          if (!reading.fault || bad === undefined) return reading;
          const message = `${JSON.stringify(clip(bad, 60))} is not arithmetic. Use only numbers, + - * / and brackets.`;
          return { fault: formatError({ reason: "bad_arithmetic", message }) };
        },
      });
    },
  }),
});
