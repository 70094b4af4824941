import { canonicalJson } from "../../base/json.js";
import { clip, clipApart } from "../../base/words.js";
import type { LoggedDifference } from "../../log/records.js";
import { figure, sizeText } from "../page/figures.js";
import { type Prose, table } from "../page/page.js";

const LONGEST = 120;
const MOST_IN_A_LINE = 3;

const wholeText = (value: unknown): string => ((value ?? null) === null ? "(none)" : canonicalJson(value));
export const valueText = (value: unknown): string => clip(wholeText(value), LONGEST);

/** Expected beside given, field by field. It is empty if they do not differ. */
export function differenceTable(differences: readonly LoggedDifference[]): Prose {
  const hasSizes = differences.some(({ size }) => size !== null);
  const rows = differences.map(({ field, expected, given, size, unit }) => [
    clip(field, 80) || "(the answer)",
    ...clipApart(wholeText(expected), wholeText(given), LONGEST),
    ...(hasSizes ? [sizeText(size, unit)] : []),
  ]);
  return table(["Field", "Expected", "Given", ...(hasSizes ? [">Off by"] : [])], rows);
}

/** The first few differences, in a line. */
export function differencesLine(differences: readonly LoggedDifference[]): string {
  const fields = differences
    .slice(0, MOST_IN_A_LINE)
    .map(({ field, given, expected }) => `${field} ${valueText(given)} for ${valueText(expected)}`);
  const more = differences.length - fields.length;
  return [...fields, ...(more > 0 ? [`${figure(more)} more`] : [])].join("; ");
}
