// A mark identifies a document in a file that must not hold its text, such as a set-up. It is a few hashes joined
// together, which are enough to recognise the document and its near copies later.
import { textHash } from "../json.js";
import { type AnsweredText, type AnswerOf, answerHash, splitFamilies, wordedAlike } from "./groups.js";
import { bodyWords, shortHash, type Wording, wordingOf } from "./wording.js";

const SEPARATOR = "_";
const FEWEST_OUTLINED_WORDS = 4;

/** A hash of a text that ignores its line ends and spacing, which differ between a chain's list and a folder. */
export const wordsHash = (text: string): string => textHash(text.normalize("NFC").replace(/\s+/g, " "));

/** The `wordsHash` of a mark's document. A bare hash is a valid mark too, which matches only that exact text. */
export const hashIn = (mark: string): string => mark.split(SEPARATOR)[0] ?? "";

/**
 * Hashes that survive a typo, since stored hashes cannot be compared letter by letter. An outline is the first letter
 * of every word, or the last, with the text's length. One typo spares one of the two, and changes the length by one at
 * most.
 */
function outlinesOf(text: string, lengthChanges: readonly number[]): string[] {
  const words = bodyWords(text);
  if (words.length < FEWEST_OUTLINED_WORDS) return [];
  const { length } = words.join("");
  return [0, -1].flatMap((end) => {
    const ends = words.map((word) => word.at(end)).join("");
    return lengthChanges.map((change) => shortHash(`${ends} ${length + change}`));
  });
}

export function markOf(text: string, answer: unknown): string {
  const { exact, figures, keys } = wordingOf(text);
  return [wordsHash(text), answerHash(answer), exact, figures, ...keys, ...outlinesOf(text, [0])].join(SEPARATOR);
}

/** Whether a text is the very one that one of the marks stands for. */
export function isMarkedBy(marks: readonly string[]): (text: string) => boolean {
  const hashes = new Set(marks.map(hashIn));
  return (text) => hashes.has(wordsHash(text)) || hashes.has(textHash(text));
}

/** The documents that the marks stand for, and all their near copies. */
export async function markedAmong<Document extends { text: string }>(
  documents: readonly Document[],
  marks: readonly string[],
  answerOf: AnswerOf<Document>,
): Promise<Set<Document>> {
  if (marks.length === 0) return new Set();
  // Where the marked document itself is among `documents`, it is used instead of its mark, since its answer may have
  // changed.
  const givenHashes = new Set(documents.map(({ text }) => wordsHash(text)));
  const stored = marks
    .filter((mark) => !givenHashes.has(hashIn(mark)))
    .flatMap((mark): AnsweredText[] => {
      const [, answer, exact, figures = "", ...keys] = mark.split(SEPARATOR);
      return answer && exact ? [{ answer, wording: { exact, figures, keys, looseKeys: [], letters: "" } }] : [];
    });
  const storedKeys = new Set(stored.flatMap(({ wording }) => wording.keys));
  const isMarked = isMarkedBy(marks);
  const given = documents.map((document) => {
    const wording = wordingOf(document.text);
    const outlines = outlinesOf(document.text, [-1, 0, 1]).filter((key) => storedKeys.has(key));
    return { document, wording: { ...wording, keys: [...wording.keys, ...outlines] } };
  });

  type Item = { wording: Wording; document?: Document; answer?: string };
  const hasMark = (items: readonly Item[]): boolean =>
    items.some(({ document }) => !document || isMarked(document.text));
  const hashOf = async ({ answer, document }: Item) => answer ?? answerHash(document && (await answerOf(document)));
  const groups = await splitFamilies(wordedAlike<Item>([...stored, ...given]).filter(hasMark), hashOf);
  const marked = groups.filter(hasMark).flat();
  return new Set(marked.flatMap(({ document }) => document ?? []));
}
