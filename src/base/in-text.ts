import { readDate } from "./dates.js";
import { amountsIn } from "./figures.js";
import { count, present } from "./lists.js";

// Finds a value in the text that it was copied from, whatever its case, spacing and line breaks.

export interface Stretch {
  start: number;
  end: number;
}

/** A search takes the value's length times the text's, so both are bounded. */
const LONGEST = { value: 300, text: 50_000 };
/** So many of a value's characters may be miscopied for it still to be found. */
const MOST_ERRORS = 0.2;

/** The characters that count, each with its place in the text. */
function squeezed(text: string): { letters: string; places: number[] } {
  const places: number[] = [];
  let letters = "";
  for (const { 0: character, index } of text.matchAll(/\S/gu)) {
    const plain = character
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[‘’]/, "'")
      .replace(/[“”]/, '"')
      .replace(/[‐-―]/, "-");
    letters += plain;
    for (let unit = 0; unit < plain.length; unit++) places.push(index);
  }
  return { letters, places };
}

const SPACED_LETTER = /(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])\p{L}/u;

/** Whether a place lies inside a word, or inside a number. */
function splitsWord(text: string, at: number): boolean {
  return [SPACED_LETTER, /\d/].some((kind) => kind.test(text[at - 1] ?? "") && kind.test(text[at] ?? ""));
}

const endOf = (text: string, last: number): number => last + ((text.codePointAt(last) ?? 0) > 0xffff ? 2 : 1);

/** Each place where the text has the value, as whole words. */
export function stretchesOf(value: string, text: string): Stretch[] {
  const [wanted, { letters, places }] = [squeezed(value).letters, squeezed(text)];
  const found: Stretch[] = [];
  for (let at = wanted === "" ? -1 : letters.indexOf(wanted); at >= 0; at = letters.indexOf(wanted, at + 1)) {
    const [start, end] = [places[at] ?? 0, endOf(text, places[at + wanted.length - 1] ?? 0)];
    if (!splitsWord(text, start) && !splitsWord(text, end)) found.push({ start, end });
  }
  return found;
}

/** The whole words of the text that are fewest edits from the value (Sellers, 1980), if any are close. */
export function closestStretch(value: string, text: string): Stretch | undefined {
  const [wanted, { letters, places }] = [squeezed(value).letters, squeezed(text.slice(0, LONGEST.text))];
  if (wanted === "" || wanted.length > LONGEST.value) return undefined;
  let column = Array.from({ length: wanted.length + 1 }, (_, edits) => ({ edits, from: 0 }));
  let best = { edits: Math.floor(MOST_ERRORS * wanted.length) + 1, from: 0, to: -1 };
  for (let at = 0; at < letters.length; at++) {
    const next = [{ edits: 0, from: at + 1 }];
    for (let row = 1; row <= wanted.length; row++) {
      const [both, left, above] = [
        present(column[row - 1], "cell"),
        present(column[row], "cell"),
        present(next[row - 1], "cell"),
      ];
      const kept = both.edits + Number(wanted[row - 1] !== letters[at]);
      const skipped = left.edits < above.edits ? left : above;
      next.push(
        kept <= skipped.edits + 1 ? { edits: kept, from: both.from } : { edits: skipped.edits + 1, from: skipped.from },
      );
    }
    column = next;
    const last = present(next.at(-1), "cell");
    if (last.edits < best.edits) best = { ...last, to: at };
  }
  if (best.to < 0) return undefined;
  let [start, end] = [places[best.from] ?? 0, endOf(text, places[best.to] ?? 0)];
  while (splitsWord(text, start)) start--;
  while (splitsWord(text, end)) end++;
  // A short value inside a long word is not that word, miscopied.
  return squeezed(text.slice(start, end)).letters.length <= (1 + 2 * MOST_ERRORS) * wanted.length
    ? { start, end }
    : undefined;
}

const PRINTED_DATE =
  /(?<![\p{L}\d])(?=((?:\d{1,4}(?:st|nd|rd|th)?|\p{L}{3,9})[ ,./-]{1,2}(?:\d{1,2}(?:st|nd|rd|th)?|\p{L}{3,9})[ ,./-]{1,2}\d{2,4}(?!\d)|(?:19|20)\d{6}(?!\d)))/gu;

/** Each place where the text has a date. */
export const stretchesOfDates = (text: string): Stretch[] =>
  [...text.matchAll(PRINTED_DATE)].flatMap(({ 1: printed = "", index: start }) =>
    readDate(printed).size > 0 ? { start, end: start + printed.length } : [],
  );

export function canBeSameDay(one: string, other: string): boolean {
  const days = new Set(readDate(one).values());
  return [...readDate(other).values()].some((day) => days.has(day));
}

/** Each place where the text has a date that can mean the same day as the value. */
export function stretchesOfDay(value: string, text: string): Stretch[] {
  const dates = readDate(value).size > 0 ? stretchesOfDates(text) : [];
  return dates.filter(({ start, end }) => canBeSameDay(value, text.slice(start, end)));
}

export function standsIn(value: unknown, text: string): boolean {
  if (typeof value === "number") return amountsIn(text).has(Math.abs(value));
  return typeof value === "string" && stretchesOf(value, text).length > 0;
}

/** Real labels have slips, so a field counts as copied if so many of them stand in their texts. */
const NEARLY_ALWAYS = 0.85;

export function areCopied(labels: readonly { value: unknown; text: string }[]): boolean {
  return (
    labels.length > 0 && count(labels, ({ value, text }) => standsIn(value, text)) >= NEARLY_ALWAYS * labels.length
  );
}
