import { isRecord } from "../../base/json.js";
import { type Block, heading, type Page, paragraph, strong, t, table, verbatim } from "../page/page.js";

/** A document, then its truth. Lists of records become tables, whatever the chain. */
export function documentPage(id: number | string, text: string, truth: unknown): Page {
  const entries = isRecord(truth) ? Object.entries(truth) : [["truth", truth] as const];
  return [
    heading(1, `Document ${id}`),
    verbatim(text),
    heading(2, "Truth"),
    ...entries.flatMap(([key, value]) => entryBlocks(key, value)),
  ];
}

function entryBlocks(key: string, value: unknown): Block[] {
  if (!Array.isArray(value) || value.length === 0 || !value.every(isRecord)) {
    return [paragraph(t`${strong(key)}: ${shown(value)}`)];
  }
  const fields = [...new Set(value.flatMap(Object.keys))];
  const isFigure = (field: string): boolean => value.every((row) => typeof row[field] === "number");
  // Amounts line up when a column has one number of decimals.
  const hasCents = (field: string): boolean =>
    isFigure(field) &&
    value.some((row) => /\./.test(`${row[field]}`)) &&
    value.every((row) => !/\.\d{3}/.test(`${row[field]}`));
  const cell = (field: string, content: unknown): string =>
    hasCents(field) ? Number(content).toFixed(2) : shown(content);
  return [
    paragraph(t`${strong(key)}:`),
    table(
      fields.map((field) => (isFigure(field) ? `>${field}` : field)),
      value.map((row) => fields.map((field) => cell(field, row[field]))),
    ),
  ];
}

function shown(value: unknown): string {
  if (Array.isArray(value)) return value.map(shown).join(", ") || "none";
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
