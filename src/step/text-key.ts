// Which differences between two texts can be ignored. Each rule lists what it drops, and all else counts: a mark that
// is not known to be decoration may be a sign, a unit or a grade, as in "-$5", "60%" and "A-".

const PLAIN_WORDS = /^[a-z]+(?: [a-z]+)*$/i;

/** Ligatures and full-width forms are other spellings. Superscripts and fractions are not: 10² is not 102. */
const RESPELLED = /[\p{LC}\p{Lo}\uff01-\uffee…]+/gu;
const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g;

/**
 * Matches every space, and captures those that matter: between two words or two numbers, as in "now here" and "1 1/2".
 * Chinese, Japanese and Thai do not separate words with spaces.
 */
const LETTER = String.raw`(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}]`;
const SPACE = new RegExp(String.raw`((?<=${LETTER}) (?=${LETTER})|(?<=\p{N}[.,]?) (?=[-.]?\p{N}))| `, "gu");

const BULLET = /^(?:[•·▪] ?|[-*] (?=\p{L}{2}[^\p{N}]*$))/u;
const SENTENCE_ENDS = ".,;:!?。、";
const QUOTES = ['""', "''", "``", "**", "«»", "「」"];
/** Brackets are decoration only around words. Around a figure they mean a negative amount or an interval. */
const BRACKETS = ["()", "[]"];
const MOST_WRAPPINGS = 4;

/**
 * A key that is equal for texts that differ only in case, typography, insignificant spaces or decoration at their ends.
 */
export function textKey(text: string): string {
  if (PLAIN_WORDS.test(text)) return text.toLowerCase();
  const plain = text
    .replace(INVISIBLE, "")
    .replace(RESPELLED, (letters) => letters.normalize("NFKC"))
    .replace(/[‘’‚ʼ′]/g, "'")
    .replace(/[“”„″]/g, '"')
    .replace(/[\u2010-\u2015−]/g, "-")
    // Going through upper case makes ß equal to SS.
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .normalize("NFC")
    .replace(/\s+/g, " ")
    .trim();
  return undecorated(plain).replace(SPACE, "$1");
}

function undecorated(text: string): string {
  if (!/[\p{L}\p{N}]/u.test(text)) return text;
  let core = withoutEnding(text.replace(BULLET, ""));
  for (let layer = 0; layer < MOST_WRAPPINGS && isWrapped(core); layer++)
    core = withoutEnding(core.slice(1, -1).trim());
  return core;
}

function isWrapped(text: string): boolean {
  const ends = text.charAt(0) + text.charAt(text.length - 1);
  return QUOTES.includes(ends) || (BRACKETS.includes(ends) && !/\p{N}/u.test(text));
}

function withoutEnding(text: string): string {
  let end = text.length;
  while (end > 0 && ` ${SENTENCE_ENDS}`.includes(text.charAt(end - 1))) end--;
  // "5!" is a factorial.
  const isFactorial = text[end] === "!" && /\d/.test(text.charAt(end - 1));
  // A trailing dash after a word is left over from a line such as "Taxi - 12.50".
  return text.slice(0, isFactorial ? end + 1 : end).replace(/(?<=\p{L}{3}) -$/u, "");
}
