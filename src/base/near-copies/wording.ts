// Reduces a text to what its near copies share, by dropping dates, reference numbers, greetings and signatures.
import { sha256 } from "../json.js";

/** A text as `groupNearCopies` compares it. Every part but `letters` is a hash. */
export interface Wording {
  /** The whole text, whatever its letter case and spacing. */
  exact: string;
  /** The letters of its body, which is the text without stamps, greeting and signature. */
  letters: string;
  /** The figures of its body. */
  figures: string;
  /** The letters of its body, and then those of the whole text. Copies share one of these. */
  keys: string[];
  /** Hashes of the body without a short first or last phrase ("loose"), which may be an unknown greeting or signature. */
  looseKeys: string[];
}

const anyOf = (...patterns: string[]): string => `(?:${patterns.join("|")})`;

const MONTH = String.raw`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?`;
const DAY = String.raw`\d{1,2}(?:st|nd|rd|th|\.)?`;
const WEEKDAY = String.raw`(?:mon|tue|wed|thu|fri|sat|sun)(?:day|sday|nesday|rsday|urday)?\b[., ]{0,3}`;
const DATE = anyOf(
  String.raw`\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}t?`,
  String.raw`${DAY}[- ]{0,3}${MONTH}(?:[-, ]{1,3}\d{4})?`,
  String.raw`${MONTH} {1,3}${DAY}(?!\d)(?:[, ]{1,3}\d{4})?`,
);
const TIME = String.raw`\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?:am|pm|utc|gmt|z)\b)?`;
const REFERENCE = anyOf(
  String.raw`\b(?:(?:ticket|case|reference|ref|request|issue|order|invoice|number|no|nr|id)[ .:#-]{0,4}){1,2}[a-z]{0,5}-?\d[\w-]*`,
  String.raw`#\w+`,
  String.raw`\b[a-z]{1,5}-\d[\w-]*`,
  // A code that mixes digits and letters, such as 7f3a9c or a UUID.
  String.raw`\b(?=\w{0,30}\d[a-z]{1,8}\d)\w{6}[\w-]*`,
  String.raw`[([]\d+[)\]]`,
  String.raw`(?:^\d{3,}|(?<![\d.,])\d{5,})(?![.,]?\d)`,
);
/** Dates, times and reference numbers. */
const STAMP = new RegExp(anyOf(String.raw`(?:\b${WEEKDAY})?(?<!\d)${DATE}`, TIME, REFERENCE), "g");

/** Punctuation ends a phrase, except inside a figure. */
const PHRASE_END = /\n|[,.:](?!\d)|[!?;|()[\]。、]|\s[-–—]+(?=\s)/;
const WORD = /[\p{L}\p{M}]+|\d+(?:[.,]\d+)*/gu;

// The next two patterns are matched against a text with one phrase on each line.
const GREETING =
  /^(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day)|to whom it may concern|hallo|bonjour|hola)(?=\s)(?:(?: \S+){0,3}\n| (?:there|team|all|support)(?=\s))?/m;
const SIGNATURE =
  /\s(?:(?:kind|best|warm|many|yours) )?(?:regards|thanks|thank you|cheers|sincerely|faithfully|best wishes|best(?=\n)|sent from my)(?! to )(?: \S+){0,3}(?:\n\S+(?:\s\S+){0,12})?$/;

const LONGEST_LOOSE_PHRASE = 5;
const MOST_LOOSE_ENDINGS = 2;

export const shortHash = (text: string): string => sha256(text).slice(0, 12);

const folded = (text: string): string => text.normalize("NFKC").toUpperCase().toLowerCase().trim();
const lettersOf = (words: string): string => words.replace(/[\d\s.,]+/g, "");

function phrasesOf(text: string): string {
  return folded(text)
    .replace(STAMP, " ")
    .split(PHRASE_END)
    .flatMap((phrase) => phrase.match(WORD)?.join(" ") ?? [])
    .join("\n");
}

function bodyOf(phrases: string): string {
  return phrases.replace(GREETING, "").trim().replace(SIGNATURE, "") || phrases;
}

/** The words of a text's body, without its figures. */
export const bodyWords = (text: string): string[] => bodyOf(phrasesOf(text)).match(/[\p{L}\p{M}]+/gu) ?? [];

/** The letters that are left when short phrases are taken off either end, as long as they are most of the body. */
function shortened(body: string): string[] {
  const phrases = body.split("\n");
  const isLoose = (phrase: string): boolean => !/\d/.test(phrase) && phrase.split(" ").length <= LONGEST_LOOSE_PHRASE;
  const lastFirm = phrases.findLastIndex((phrase) => !isLoose(phrase));
  const shortest = Math.max(lastFirm + 1, phrases.length - MOST_LOOSE_ENDINGS);
  const found: string[] = [];
  for (const start of isLoose(phrases[0] ?? "") ? [0, 1] : [0]) {
    for (let end = shortest; end <= phrases.length; end++) {
      const rest = phrases.slice(start, end).join("\n");
      if (rest !== body && rest.length >= body.length / 2) found.push(lettersOf(rest));
    }
  }
  return found;
}

export function wordingOf(text: string): Wording {
  const phrases = phrasesOf(text);
  const body = bodyOf(phrases);
  const letters = lettersOf(body);
  // A text of nothing but figures has no wording to share with another.
  const hashes = (all: string[]): string[] => [...new Set(all)].filter(Boolean).map(shortHash);
  return {
    exact: shortHash(folded(text).replace(/\s+/g, " ")),
    letters,
    figures: shortHash(body.match(/\d+/g)?.join(" ") ?? ""),
    keys: hashes([letters, lettersOf(phrases)]),
    looseKeys: hashes(shortened(body)),
  };
}
