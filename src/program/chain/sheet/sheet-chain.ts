import { z } from "zod";
import type { SheetField, SheetFields } from "../../../answer/setup/fields.js";
import { readDate } from "../../../base/dates.js";
import { present } from "../../../base/lists.js";
import { listed } from "../../../base/words.js";
import { MissingLabel } from "../../../documents/document.js";
import type { Chain } from "../define/define-chain.js";
import { defineChain } from "../define/define-chain.js";

// A chain of one step that reads some fields from a text. It knows nothing of them but their names and their types.

export const SHEET_STEP = "extract";

function schemaOf({ type, values = [], copied, optional }: SheetField): z.ZodType {
  const schemas = {
    choice: () => z.enum(values),
    figure: z.number,
    flag: z.boolean,
    text: z.string,
    date: copied ? z.string : z.iso.date,
  };
  const schema = schemas[type]();
  return optional ? schema.nullable() : schema;
}

export function instructionsFor(fields: SheetFields): string {
  const named = (test: (field: SheetField) => unknown): string =>
    listed(Object.keys(fields).filter((key) => test(present(fields[key], "field"))));
  const [copied, optional] = [named(({ copied }) => copied), named(({ optional }) => optional)];
  return [
    `Read the text, and give its ${named(() => true)}.`,
    copied && `Copy the ${copied} from the text, just as printed there.`,
    optional && `Give null for a ${optional.replace(/ and (?!.* and )/, " or ")} that the text does not have.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** An empty cell of an optional field says that the text has no such value. */
function labelOf(truth: Record<string, unknown>, key: string, { optional, values }: SheetField): unknown {
  try {
    const label = truth[key] ?? (optional ? null : undefined);
    // A choice is text, also where its values look like numbers or flags.
    return values && typeof label === "number" ? String(label) : label;
  } catch (error) {
    if (optional && error instanceof MissingLabel && error.isEmpty) return null;
    throw error;
  }
}

export function sheetChain(name: string, fields: SheetFields): Chain {
  const entries = Object.entries(fields);
  const printedDates = entries.flatMap(([key, { type, copied }]) => (type === "date" && copied ? key : []));
  function undatedIn(answer: Record<string, unknown>): string | undefined {
    const key = printedDates.find((one) => typeof answer[one] === "string" && readDate(answer[one]).size === 0);
    return key && `"${key}" must be a date alone, with its day, month and year.`;
  }
  const chain = defineChain<Record<string, unknown>>({ name }).step({
    name: SHEET_STEP,
    input: (document) => document,
    instructions: instructionsFor(fields),
    schema: z.object(Object.fromEntries(entries.map(([key, field]) => [key, schemaOf(field)]))),
    expect: (_input, truth) => Object.fromEntries(entries.map(([key, field]) => [key, labelOf(truth, key, field)])),
    guard: printedDates.length > 0 ? undatedIn : undefined,
  });
  return { ...chain, fields };
}
