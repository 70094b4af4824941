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

export function moneyDifference(field: string, given: number, expected: number): Difference[] {
  const size = Math.abs(addMoney([given, -expected]));
  return size === 0 ? [] : [{ field, expected, given, reason: "wrong_amount", size, unit: "money" }];
}

export function isIsoDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
}

/** Between two ISO dates. JavaScript reads `YYYY-MM-DD` as UTC in every time zone. */
export function daysBetween(start: string, end: string): number {
  return (Date.parse(end) - Date.parse(start)) / 86_400_000;
}
