import { canonicalJson } from "../base/json.js";
import { clip } from "../base/words.js";
import type { LoggedDifference } from "../log/records.js";
import { sizeText } from "./figures.js";
import { type Block, table, when } from "./page.js";

export const valueText = (value: unknown): string =>
  (value ?? null) === null ? "(none)" : clip(canonicalJson(value), 120);

/** Expected beside given, field by field. Nothing, if they do not differ. */
export function differenceTable(differences: readonly LoggedDifference[]): Block[] {
  const rows = differences.map(({ field, expected, given, size, unit }) => [
    clip(field, 80) || "(the answer)",
    valueText(expected),
    valueText(given),
    sizeText(size, unit),
  ]);
  return when(rows.length > 0, table(["Field", "Expected", "Given", ">Off by"], rows));
}
