import type { Identity } from "../log/records.js";

/** "was" or "were", to go with a count. */
export const were = (n: number): string => (n === 1 ? "was" : "were");

/** Leaves out the entries whose condition did not hold, so that a list can be written as `condition && "Words."`. */
export function sentences<Sentence>(...entries: (Sentence | false | null | undefined)[]): Sentence[] {
  return entries.filter((entry): entry is Sentence => Boolean(entry));
}

/** The mock's faults, as `--inject` takes them. */
export const injectionsText = ({ injections }: NonNullable<Identity["mock"]>): string =>
  injections.map(({ step, fault, rate }) => `${step}=${fault}@${rate}`).join(", ");

export const withFullStop = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);
