import type { SheetField, SheetFields } from "../../../answer/setup/fields.js";
import { asciiJson } from "../../../base/json.js";
import { instructionsFor, SHEET_STEP } from "./sheet-chain.js";

// The chain of `--expect` as code, for a user who wants to go on from it.

function schemaSource({ type, values, copied, optional }: SheetField): string {
  const schemas = {
    choice: `z.enum(${asciiJson(values ?? [])})`,
    figure: "z.number()",
    flag: "z.boolean()",
    text: "z.string()",
    date: copied ? "z.string()" : "z.iso.date()",
  };
  return schemas[type] + (optional ? ".nullable()" : "");
}

export function sheetSource(name: string, fields: SheetFields): string {
  const lines = (indent: string, codeOf: (key: string, field: SheetField) => string): string =>
    Object.entries(fields)
      .map(([key, field]) => `${indent}${asciiJson(key)}: ${codeOf(asciiJson(key), field)},`)
      .join("\n");
  return `import { defineChain, z } from "chaingrade";

const answer = z.object({
${lines("  ", (_key, field) => schemaSource(field))}
});

export default defineChain<z.output<typeof answer>>({ name: ${asciiJson(name)} }).step({
  name: "${SHEET_STEP}",
  input: (document) => document,
  instructions: ${asciiJson(instructionsFor(fields))},
  schema: answer,
  // The truth is the rest of the document's row.
  expect: (_input, truth) => ({
${lines("    ", (key, { optional }) => (optional ? `${key} in truth ? truth[${key}] : null` : `truth[${key}]`))}
  }),
});
`;
}
