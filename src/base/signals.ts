// What can be known of an answer's worth with no label and no further call, and the confidence that is made of it.

export const SIGNALS = ["probability", "likeness", "support"] as const;
export type SignalName = (typeof SIGNALS)[number];

/** Each figure runs from 0 to 1, and is absent where nothing tells it. */
export interface Signals {
  /** The probability that the model gave to the tokens of its values. */
  probability?: number;
  /** How like the text the nearest example of the pool is. */
  likeness?: number;
  /** How likely the pool finds the answer's choices and copied values. */
  support?: number;
  /** The field of which the model or the pool was least sure. */
  field?: string;
  /** The reason code of a doubt, such as a verifier's. */
  doubt?: string;
}

/** The signals of a document, from those of its answers. */
export function combined(all: readonly (Signals | undefined)[]): Signals | undefined {
  const given = all.filter((signals) => signals !== undefined);
  if (given.length <= 1) return given[0];
  const fold = (name: SignalName, join: (a: number, b: number) => number): number | undefined => {
    const values = given.flatMap((signals) => signals[name] ?? []);
    return values.length > 0 ? values.reduce((a, b) => join(a, b)) : undefined;
  };
  return {
    probability: fold("probability", (a, b) => a * b),
    likeness: fold("likeness", Math.min),
    support: fold("support", (a, b) => a * b),
    field: given.toSorted((a, b) => (a.probability ?? 1) - (b.probability ?? 1))[0]?.field,
    doubt: given.find(({ doubt }) => doubt)?.doubt,
  };
}

/**
 * The product of the named signals, by default of all that there are. It ranks answers, and is not their chance of being
 * right. A doubt makes it 0, and so does a named signal that is missing.
 */
export function confidenceOf(
  signals: Signals = {},
  names: readonly SignalName[] = SIGNALS.filter((name) => signals[name] !== undefined),
): number {
  return signals.doubt ? 0 : Number(names.reduce((product, name) => product * (signals[name] ?? 0), 1).toPrecision(6));
}

/** Which answers are accepted without review. With no threshold, none is. */
export interface ReviewRule {
  signals: SignalName[];
  threshold?: number;
  /** A text that is less like the pool than this is not of the kind that was measured. */
  leastLikeness?: number;
}

/** Why the rule sends an answer to review, or undefined if it accepts it. */
export function reviewReason(
  signals: Signals = {},
  { signals: names, threshold, leastLikeness = 0 }: ReviewRule,
): string | undefined {
  if (signals.doubt) return signals.doubt;
  if ((signals.likeness ?? 1) < leastLikeness) return "unlike_pool";
  if (threshold === undefined) return "no_bound";
  return confidenceOf(signals, names) < threshold ? "low_confidence" : undefined;
}
