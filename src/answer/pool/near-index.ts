import { termWeigher, wordsIn } from "./term-weights.js";

// Finds the texts that are most like another, by the cosine of their word weights.

export interface Neighbour {
  index: number;
  /** From 0, with no word in common, to 1. */
  likeness: number;
}

/** Up to `count` texts, the most alike first. */
export type NearIndex = (text: string, count: number) => Neighbour[];

/** Only the start of a very long text is compared, which bounds the time of a look-up. */
const MOST_CHARACTERS = 20_000;
/** A long word also counts by its start, so that "transfers" meets "transferred". */
const STEM = 5;

const termsOf = (text: string): string[] =>
  wordsIn(text.slice(0, MOST_CHARACTERS)).flatMap((word) =>
    word.length >= STEM ? [word, `${word.slice(0, STEM)}-`] : word,
  );

export function nearIndex(texts: readonly string[]): NearIndex {
  const weigh = termWeigher(texts, termsOf);
  const postings: { holders: number[]; weights: number[] }[] = [];
  for (const [index, text] of texts.entries()) {
    const { terms, weights } = weigh(text);
    for (const [at, term] of terms.entries()) {
      postings[term] ??= { holders: [], weights: [] };
      postings[term].holders.push(index);
      postings[term].weights.push(weights[at] ?? 0);
    }
  }

  return (text, count) => {
    const scores = new Float64Array(texts.length);
    const own = weigh(text);
    for (const [place, term] of own.terms.entries()) {
      const { holders = [], weights = [] } = postings[term] ?? {};
      const weight = own.weights[place] ?? 0;
      for (let at = 0; at < holders.length; at++) {
        const holder = holders[at] ?? 0;
        scores[holder] = (scores[holder] ?? 0) + weight * (weights[at] ?? 0);
      }
    }
    const best: Neighbour[] = [];
    for (let index = 0; index < scores.length; index++) {
      const likeness = scores[index] ?? 0;
      if (best.length === count && likeness <= (best[count - 1]?.likeness ?? 1)) continue;
      best.splice(best.findLastIndex((other) => other.likeness >= likeness) + 1, 0, { index, likeness });
      best.length = Math.min(best.length, count);
    }
    return best;
  };
}
