import { groupBy, present } from "../../base/lists.js";

/** The first item with each key, and how many items have that key. */
export function tally<T extends object>(items: Iterable<T>, keyOf: (item: T) => string): (T & { count: number })[] {
  return [...groupBy(items, keyOf).values()].map((alike) => ({ ...present(alike[0], "item"), count: alike.length }));
}

export const commonestFirst = (a: { count: number }, b: { count: number }): number => b.count - a.count;

export interface ReasonCount {
  reason: string;
  count: number;
  /** The message of the first fault with this reason. */
  example: string;
}

export function countByReason(faults: readonly { reason: string; message: string }[]): ReasonCount[] {
  return tally(faults, ({ reason }) => reason).map(({ reason, count, message }) => ({
    reason,
    count,
    example: message,
  }));
}
