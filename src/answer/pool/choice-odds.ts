import { oneTo } from "../../base/lists.js";
import { randomFor } from "../../base/random.js";
import { softmax } from "./softmax.js";
import type { Weighted } from "./term-weights.js";
import { termWeigher, wordsIn } from "./term-weights.js";

// Learns from labelled texts how likely each choice is for another text. It is a softmax regression on pieces of words,
// fitted by stochastic gradient descent.

export interface LabelledText {
  text: string;
  choice: unknown;
}

/** The probability of each choice, in the order in which they were given. */
export type ChoiceOdds = (text: string) => number[];

/** These bound the time and the memory of learning. Terms beyond the last share their weights with earlier ones. */
const MOST = { characters: 1500, terms: 2 ** 15, passes: 8, steps: 16_000 };
const LEARNING_RATE = 5;
/** A smaller error moves no weight, which spares most of the work where there are many choices. */
const LEAST_ERROR = 1e-3;

/** Each word, its runs of three letters, which get past misspellings and endings, and its pair with the next word. */
function termsOf(text: string): string[] {
  const words = wordsIn(text.slice(0, MOST.characters));
  return words.flatMap((word, at) => [
    `#${word}`,
    ...Array.from(word, (_letter, start) => ` ${word} `.slice(start, start + 3)),
    `${word.slice(0, 4)}_${words[at + 1]?.slice(0, 4) ?? ""}`,
  ]);
}

export function choiceOdds(labelled: readonly LabelledText[], choices: readonly unknown[]): ChoiceOdds {
  // The name of a choice is one more text about it, and the only one where no row has that choice.
  const rows = [
    ...labelled.filter(({ choice }) => choices.includes(choice)),
    ...choices.map((choice) => ({ text: String(choice), choice })),
  ];
  const weigh = termWeigher(
    rows.map(({ text }) => text),
    termsOf,
  );
  const table = new Float32Array(MOST.terms * choices.length);
  const startOf = (term: number): number => (term % MOST.terms) * choices.length;

  function oddsOf({ terms, weights }: Weighted): number[] {
    const scores = new Float64Array(choices.length);
    for (const [at, term] of terms.entries()) {
      const [start, weight = 0] = [startOf(term), weights[at]];
      for (let choice = 0; choice < scores.length; choice++)
        scores[choice] = (scores[choice] ?? 0) + weight * (table[start + choice] ?? 0);
    }
    return softmax([...scores]);
  }

  function learn(text: Weighted, right: number): void {
    for (const [choice, odds] of oddsOf(text).entries()) {
      const error = Number(choice === right) - odds;
      if (Math.abs(error) < LEAST_ERROR) continue;
      for (let at = 0; at < text.terms.length; at++) {
        const cell = startOf(text.terms[at] ?? 0) + choice;
        table[cell] = (table[cell] ?? 0) + LEARNING_RATE * error * (text.weights[at] ?? 0);
      }
    }
  }

  const lessons = rows.map(({ text, choice }) => ({ text: weigh(text), right: choices.indexOf(choice) }));
  const random = randomFor("choice odds");
  for (const _pass of oneTo(Math.min(MOST.passes, Math.ceil(MOST.steps / rows.length))))
    for (const { text, right } of random.shuffle(lessons)) learn(text, right);
  return (text) => oddsOf(weigh(text));
}
