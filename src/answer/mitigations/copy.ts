import { z } from "zod";
import { closestStretch, standsIn, stretchesOf, stretchesOfDay } from "../../base/in-text.js";
import { leavesOf, pathText } from "../../base/json.js";
import { setting, text } from "../../base/settings.js";
import { clip } from "../../base/words.js";
import type { Field } from "../../step/form.js";
import { formOf, mapValues } from "../../step/form.js";
import { isPlain } from "../../step/json-schema.js";
import type { Problem } from "../../step/step.js";
import { textKey } from "../../step/text-key.js";
import { defineMitigation } from "../mitigation.js";
import { formatError } from "../read/reading.js";

const digitsOf = (text: string): string => text.replace(/\D/g, "");

/** A label may correct a name that a scan has misread, and the model has then learnt the right one from an example. */
export function mendsMisreading(value: string, printed: string, labels: ReadonlySet<string>): boolean {
  const { start, end = 0 } = closestStretch(value, printed) ?? {};
  const isWhole = start === 0 && !/[\p{L}\p{N}]/u.test(printed.slice(end));
  return isWhole && labels.has(textKey(value)) && digitsOf(printed) === digitsOf(value);
}

/** The value as the text has it, or undefined if the text has nothing like it. `known` are the labels of the examples. */
function asInText(value: unknown, text: string, known: ReadonlySet<string>): unknown {
  if (typeof value === "number") return standsIn(value, text) ? value : undefined;
  if (typeof value !== "string" || value.trim() === "") return value;
  const stretch = stretchesOf(value, text)[0] ?? stretchesOfDay(value, text)[0] ?? closestStretch(value, text);
  const printed = stretch && text.slice(stretch.start, stretch.end).replace(/\s+/g, " ");
  if (printed === undefined) return undefined;
  return textKey(printed) === textKey(value) || mendsMisreading(value, printed, known) ? value : printed;
}

export const COPIED = {
  copied: setting(z.array(text).optional(), {
    value: "<keys>",
    list: "commas",
    help: "the keys whose values are copied from the text, for copy and locate",
  }),
};

/** Holds values to the step's input. One that is slightly miscopied is set right, and any other is a format error. */
export const copy = defineMitigation({
  name: "copy",
  summary: "holds the values that are copied from the text to what is printed there",
  helpsWith: {},
  options: COPIED,
  needsOption: "copied",
  obstacle: ({ tools, jsonSchema }) =>
    tools.length > 0 || isPlain(jsonSchema) ? "its answer is not a JSON object" : undefined,
  create({ examples, pool, options: { copied = [] } }) {
    const known = new Set(
      [...examples, ...pool].flatMap(({ answer }) => leavesOf(answer).map(({ value }) => textKey(String(value)))),
    );
    return {
      sample(inner, task) {
        const form = formOf(task.brief.schema);
        const { data } = task.piece?.of ?? task;
        return inner({
          ...task,
          read(reply, prepare = (value) => value) {
            let problem: Problem | undefined;
            const held = (value: unknown, { key, path }: Field): unknown => {
              const found = copied.includes(key) ? asInText(value, data, known) : value;
              if (found !== undefined) return found;
              const message = `"${clip(pathText(path), 60)}" is ${clip(JSON.stringify(value), 60)}, which is not in the text. Copy it as it is printed there.`;
              problem ??= { reason: "not_in_text", message };
              return value;
            };
            const reading = task.read(reply, (value) => mapValues(prepare(value), form, held));
            return problem && !reading.fault ? { fault: formatError(problem) } : reading;
          },
        });
      },
    };
  },
});
