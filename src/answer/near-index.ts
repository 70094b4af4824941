import { sum } from "../base/lists.js";

// Finds the texts that are most like another, by the cosine of their word weights (TF-IDF; Salton and Buckley, 1988).

export interface Neighbour {
  index: number;
  /** From 0, with no word in common, to 1. */
  likeness: number;
}

/** Up to `count` texts, the most alike first. */
export type NearIndex = (text: string, count: number) => Neighbour[];

/** Only the start of a very long text is compared, which bounds the time of a look-up. */
const MOST_CHARACTERS = 20_000;
/** The scripts that put no spaces between words count character by character. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}\p{N}])+/gu;
/** A long word also counts by its start, so that "transfers" meets "transferred". */
const STEM = 5;

function countsIn(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (term: string): unknown => counts.set(term, (counts.get(term) ?? 0) + 1);
  for (const word of text.slice(0, MOST_CHARACTERS).normalize("NFKC").toLowerCase().match(WORD) ?? []) {
    add(word);
    if (word.length >= STEM) add(`${word.slice(0, STEM)}-`);
  }
  return counts;
}

export function nearIndex(texts: readonly string[]): NearIndex {
  const counted = texts.map(countsIn);
  const postings = new Map<string, { texts: number[]; weights: number[] }>();
  for (const [index, counts] of counted.entries()) {
    for (const term of counts.keys()) {
      if (!postings.has(term)) postings.set(term, { texts: [], weights: [] });
      postings.get(term)?.texts.push(index);
    }
  }
  /** A word that no text has still counts in the length, so that a text on another subject is like none. */
  const weightsOf = (counts: Map<string, number>): [term: string, weight: number][] => {
    const weighted = [...counts].map(([term, times]): [string, number] => [
      term,
      (1 + Math.log(times)) * Math.log((texts.length + 2) / (1 + (postings.get(term)?.texts.length ?? 0))),
    ]);
    const length = Math.sqrt(sum(weighted, ([, weight]) => weight ** 2));
    return weighted.map(([term, weight]) => [term, weight / length]);
  };
  for (const counts of counted)
    for (const [term, weight] of weightsOf(counts)) postings.get(term)?.weights.push(weight);

  return (text, count) => {
    const scores = new Float64Array(texts.length);
    for (const [term, weight] of weightsOf(countsIn(text))) {
      const { texts: holders = [], weights = [] } = postings.get(term) ?? {};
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
