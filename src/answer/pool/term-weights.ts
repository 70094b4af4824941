// Weighs the terms of a text by how rare they are among some known texts (TF-IDF; Salton and Buckley, 1988).

/** The known terms of a text, each by its number, with their weights. */
export interface Weighted {
  terms: number[];
  weights: number[];
}

/** The scripts that put no spaces between words count character by character. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}\p{N}])+/gu;

export const wordsIn = (text: string): string[] => text.normalize("NFKC").toLowerCase().match(WORD) ?? [];

export function termWeigher(known: readonly string[], termsOf: (text: string) => string[]): (text: string) => Weighted {
  const numbers = new Map<string, number>();
  const holders: number[] = [];
  for (const text of known) {
    for (const term of new Set(termsOf(text))) {
      const number = numbers.get(term) ?? numbers.size;
      numbers.set(term, number);
      holders[number] = (holders[number] ?? 0) + 1;
    }
  }
  return (text) => {
    const counts = new Map<string, number>();
    for (const term of termsOf(text)) counts.set(term, (counts.get(term) ?? 0) + 1);
    const { terms, weights }: Weighted = { terms: [], weights: [] };
    let squares = 0;
    for (const [term, times] of counts) {
      const number = numbers.get(term);
      const rarity = Math.log((known.length + 2) / (1 + (number === undefined ? 0 : (holders[number] ?? 0))));
      const weight = (1 + Math.log(times)) * rarity;
      // A term that no known text has still counts in the length, so that a text on another subject is like none.
      squares += weight ** 2;
      if (number === undefined) continue;
      terms.push(number);
      weights.push(weight);
    }
    return { terms, weights: weights.map((weight) => weight / Math.sqrt(squares)) };
  };
}
