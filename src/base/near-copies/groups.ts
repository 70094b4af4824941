// Sorts documents into groups of near copies. The groups do not depend on the order of the documents, and the work
// grows as n log n.
import { canonicalJson } from "../json.js";
import { groupBy, inTurn, present } from "../lists.js";
import { shortHash, type Wording, wordingOf } from "./wording.js";

interface Worded {
  wording: Wording;
}

export interface AnsweredText extends Worded {
  /** The `answerHash` of the document's right answer. */
  answer: string;
}

/** Works out a document's right answer. It is asked only about documents that are worded like another. */
export type AnswerOf<Document> = (document: Document) => Promise<unknown>;

export const answerHash = (answer: unknown): string => shortHash(canonicalJson(answer).toLowerCase());

/**
 * Two documents are near copies if they are the same text, or if they have the same right answer and differ only in
 * stamps, figures, letter case, spacing, punctuation, a greeting, a signature or a typo or two. A copy of a copy is in
 * the group too. A document without copies is a group of one.
 */
export function groupNearCopies<Item extends AnsweredText>(items: readonly Item[]): Item[][] {
  return wordedAlike(items).flatMap(splitByAnswer);
}

/** As `groupNearCopies`, where it takes work to find a right answer. */
export async function findNearCopies<Document extends { text: string }>(
  documents: readonly Document[],
  answerOf: AnswerOf<Document>,
): Promise<Document[][]> {
  const families = wordedAlike(documents.map((document) => ({ document, wording: wordingOf(document.text) })));
  const groups = await splitFamilies(families, async ({ document }) => answerHash(await answerOf(document)));
  return groups.map((group) => group.map(({ document }) => document));
}

/** Applies `splitByAnswer` to each family. It works out no answer for a family of one. */
export async function splitFamilies<Item extends Worded>(families: Item[][], hashOf: (item: Item) => Promise<string>) {
  const answered = async (item: Item) => ({ ...item, answer: await hashOf(item) });
  const split = async (family: Item[]): Promise<Item[][]> =>
    family.length === 1 ? [family] : splitByAnswer(await inTurn(family, answered));
  return (await inTurn(families, split)).flat();
}

/** Groups items by wording alone. Each group is a "family", which `splitByAnswer` then divides into near copies. */
export function wordedAlike<Item extends Worded>(items: readonly Item[]): Item[][] {
  return connected(items, [
    ...sharingAKey(items, ({ wording }) => [wording.exact, ...wording.keys, ...wording.looseKeys]),
    ...typoPairs(items),
  ]);
}

/**
 * If a family has several right answers, then some difference between its texts decides the answer. Figures and loose
 * phrases then count too, so `Parked 7 hours` is no copy of `Parked 8 hours` even if both cost the same.
 */
function splitByAnswer<Item extends AnsweredText>(family: readonly Item[]): Item[][] {
  if (family.every(({ answer }) => answer === family[0]?.answer)) return [[...family]];
  const agreeing = [...groupBy(family, ({ answer, wording }) => answer + wording.figures).values()];
  return connected(family, [
    ...sharingAKey(family, ({ wording }) => [wording.exact]),
    ...agreeing.flatMap((items) => [...sharingAKey(items, ({ wording }) => wording.keys), ...typoPairs(items)]),
  ]);
}

type Pair<Item> = [Item, Item];

function* sharingAKey<Item>(items: readonly Item[], keysOf: (item: Item) => string[]): Generator<Pair<Item>> {
  const owners = new Map<string, Item>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      const owner = owners.get(key);
      if (owner) yield [owner, item];
      else owners.set(key, item);
    }
  }
}

const NEIGHBOURS = 8;
const LETTERS_PER_TYPO = 8;
const MOST_TYPOS = 2;

/**
 * The sorted neighbourhood method of Hernández and Stolfo (1995). A late typo leaves a text near its original in
 * alphabetical order, and an early one does when both are read backwards. So each is compared with only a few others.
 */
function* typoPairs<Item extends Worded>(items: readonly Item[]): Generator<Pair<Item>> {
  for (const read of [(letters: string) => letters, (letters: string) => letters.split("").reverse().join("")]) {
    const owners = new Map(items.map((item) => [read(item.wording.letters), item]));
    const sorted = [...owners.keys()].sort();
    for (const [index, letters] of sorted.entries()) {
      for (const other of sorted.slice(index + 1, index + 1 + NEIGHBOURS)) {
        const typos = Math.min(MOST_TYPOS, Math.floor(Math.max(letters.length, other.length) / LETTERS_PER_TYPO));
        if (isWithinTypos(letters, other, typos))
          yield [present(owners.get(letters), "text"), present(owners.get(other), "text")];
      }
    }
  }
}

/** A typo is a letter that is added, left out, replaced, or swapped with the next. */
function isWithinTypos(a: string, b: string, typos: number): boolean {
  if (typos === 0 || a === b) return a === b;
  if (Math.abs(a.length - b.length) > typos) return false;
  let at = 0;
  while (a[at] === b[at]) at++;
  const skipping = (ofA: number, ofB: number): boolean =>
    isWithinTypos(a.slice(at + ofA), b.slice(at + ofB), typos - 1);
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at];
  return skipping(1, 1) || skipping(1, 0) || skipping(0, 1) || (isSwap && skipping(2, 2));
}

/** The sets of items that the pairs join, found by union-find. */
function connected<Item>(items: readonly Item[], pairs: readonly Pair<Item>[]): Item[][] {
  const parents = new Map<Item, Item>();
  function rootOf(item: Item): Item {
    const path: Item[] = [];
    let root = item;
    for (let parent = parents.get(root); parent !== undefined; parent = parents.get(root)) {
      path.push(root);
      root = parent;
    }
    for (const member of path) parents.set(member, root);
    return root;
  }
  for (const [one, other] of pairs) {
    const [first, second] = [rootOf(one), rootOf(other)];
    if (first !== second) parents.set(second, first);
  }
  return [...groupBy(items, rootOf).values()];
}
