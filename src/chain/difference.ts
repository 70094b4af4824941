import { addMoney } from "./money.js";

/** One way in which an answer is not the expected one. */
export interface Difference {
  field: string;
  /** null where the answer has something that should not be there. */
  expected: unknown;
  /** null where the answer lacks something. */
  given: unknown;
  /** A short code that reports count by. */
  reason?: string;
  /** How far off the answer is, where that can be measured. */
  size?: number | null;
  /** `--tolerance` forgives differences in money alone. */
  unit?: "money" | "days";
}

export interface FullDifference extends Difference {
  reason: string;
  size: number | null;
}

/** Fills in what a step's own comparison may leave out. */
export function inFull({
  field,
  expected = null,
  given = null,
  reason = "wrong_field",
  size,
  unit,
}: Difference): FullDifference {
  return {
    field,
    expected,
    given,
    reason,
    size: Number.isFinite(size) ? Math.abs(size ?? 0) : null,
    ...(unit && { unit }),
  };
}

export function moneyDifference(field: string, given: number, expected: number): Difference[] {
  const size = Math.abs(addMoney([given, -expected]));
  return size === 0 ? [] : [{ field, expected, given, reason: "wrong_amount", size, unit: "money" }];
}

export function isIsoDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
}

/** Between two `YYYY-MM-DD` dates, which JavaScript reads as UTC in every time zone. */
export function daysBetween(start: string, end: string): number {
  return (Date.parse(end) - Date.parse(start)) / 86_400_000;
}

// Signs and currency symbols stay: "-5" is not "5".
const LOOSE_END = /[\s\p{P}]/u;

/** Text without regard to case, spacing, or punctuation at its ends. */
export function textKey(text: string): string {
  if (/^[a-z](?:[a-z ]*[a-z])?$/i.test(text)) return text.toLowerCase().replaceAll(" ", "");
  const characters = [...text.normalize("NFKC").toLowerCase()];
  const matters = (character: string, index: number): boolean =>
    !LOOSE_END.test(character) || (/[-.]/.test(character) && /\d/.test(characters[index + 1] ?? ""));
  const first = characters.findIndex(matters);
  const kept = first === -1 ? characters : characters.slice(first, characters.findLastIndex(matters) + 1);
  return kept.join("").replace(/\s+/g, "");
}
