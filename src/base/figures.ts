// Reads numbers as people write them in any locale, such as 1,234.50, 1.234,50 and (12). Labels, candidates and guards
// all use it.

const isDigit = (code: number): boolean => /\p{Nd}/u.test(String.fromCodePoint(code));

/**
 * Unicode keeps each script's digits in order from 0 to 9, and some scripts' runs are adjacent. So a digit's value is
 * its distance from the start of the run, modulo ten.
 */
function asciiDigit(digit: string): string {
  const code = digit.codePointAt(0) ?? 0;
  let first = code;
  while (isDigit(first - 1)) first -= 1;
  return String((code - first) % 10);
}

/** The text with ASCII digits, marks, minus signs and spaces. Full normalization would turn m² into m2. */
export function withPlainDigits(text: string): string {
  if (!/\P{ASCII}/u.test(text)) return text;
  return text
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"))
    .replace(/(?![0-9])\p{Nd}/gu, asciiDigit)
    .replace(/٫|(?<=\d)·(?=\d)/g, ".")
    .replace(/[٬’]/g, "'")
    .replace(/[−‐‑‒–﹣]|[▲△](?=\d)/g, "-")
    .replace(/[\u200e\u200f\u061c]/g, "")
    .replace(/\p{Zs}/gu, " ");
}

// Plain digits, or digits grouped by one mark: in threes, or in twos and a last three as in India.
const WHOLE = /^(?:\d+|[1-9]\d{0,2}([.,'’\s])(?:(?:\d{3}\1)*|(?:\d{2}\1)*)\d{3})$/;

/** The values that an unsigned figure can have: none if it is no number, and two if it is ambiguous, as 1.234 is. */
export function readFigure(figure: string): number[] {
  const digitsOf = (text: string): string => text.replace(/\D/g, "");
  const [, whole = "", mark = "", fraction] = /^(.*)([.,])(\d+)$/s.exec(figure) ?? [];
  const isDecimal = fraction !== undefined && (whole === "" || WHOLE.test(whole)) && !whole.includes(mark);
  return [
    ...(isDecimal ? [Number(`${digitsOf(whole)}.${fraction}`)] : []),
    ...(WHOLE.test(figure) ? [Number(digitsOf(figure))] : []),
  ].filter(Number.isFinite);
}

const SCIENTIFIC = String.raw`\d(?:[.,]\d+)?[eE][-+]?\d{1,3}`;
const ONLY_SCIENTIFIC = new RegExp(`^${SCIENTIFIC}$`);
const readScientific = (figure: string): number[] => [Number(figure.replace(",", "."))].filter(Number.isFinite);
// `-amount` would turn 0 into -0, and this does not.
const negative = (amount: number): number => 0 - amount;

/** What a text that is one number can mean. Of two readings, the first takes the last mark for the decimal one. */
export function readNumber(text: string): number[] {
  const signFirst = withPlainDigits(text)
    .trim()
    .replace(/^\((.*)\)$|^(.*\d) ?-$/, "-$1$2");
  const [, sign, figure = ""] = /^([-+])? ?(.*)$/.exec(signFirst) ?? [];
  const amounts = ONLY_SCIENTIFIC.test(figure) ? readScientific(figure) : readFigure(figure);
  return sign === "-" ? amounts.map(negative) : amounts;
}

const CURRENCY_CODES = [
  ...Intl.supportedValuesOf("currency"),
  "RM",
  "RMB",
  "Rs",
  "Rp",
  "kr",
  "Fr",
  "zł",
  "Kč",
  "円",
  "元",
];
/** A pattern for a currency's sign, such as € or US$, or its code. */
const CURRENCY = String.raw`(?:[A-Z]{0,2}\p{Sc}|(?<![A-Za-z])(?:${CURRENCY_CODES.join("|")}))`;

const CURRENCY_AT_AN_END = new RegExp(
  String.raw`^([-+(]? ?)${CURRENCY}(?:(?<=\p{L})\.)? ?| ?${CURRENCY}(?=[-)]?$)`,
  "u",
);

/** An amount without the currency that stands before or after it. */
export const withoutCurrency = (amount: string): string => withPlainDigits(amount).replace(CURRENCY_AT_AN_END, "$1");

// A run of digits with the separators that people put between them. A space counts only before a group of three.
const RUN = /\d+(?:[.,']\d+| \d{3}(?!\d))*/g;
const MOST_GROUPS = 5;
/** How many characters on each side of a figure are searched for a sign, a currency or a bracket. */
const CONTEXT_CHARACTERS = 12;

const AFTER_CURRENCY = new RegExp(`${CURRENCY}[.,]$`, "u");
const MINUS_BEFORE = new RegExp(`(?:(?<![-A-Za-z\\d])|${CURRENCY})- ?(?:${CURRENCY}\\.? ?)?[.,]?$`, "u");
const MINUS_AFTER = new RegExp(`^(?: ?${CURRENCY})?(?:-(?![-\\p{L}\\d])| -(?= *$)| ?CR\\b)`, "mu");
const BRACKET_BEFORE = new RegExp(`\\( ?(?:${CURRENCY}\\.? ?)?[.,]?$`, "u");
const BRACKET_AFTER = new RegExp(`^ ?(?:${CURRENCY}|%)? ?\\)`, "u");

/** Every way to join neighbouring parts: "2 150.00" may be one amount, or a count and then an amount. */
function stretchesOf(run: string, separator: string): string[] {
  const parts = run.split(separator);
  return parts.flatMap((_, start) => {
    const following = parts.slice(start, start + MOST_GROUPS);
    return following.map((_part, end) => following.slice(0, end + 1).join(separator)).reverse();
  });
}

function readStretch(stretch: string): number[] {
  const amounts = readFigure(stretch);
  if (amounts.length > 0 || stretch.includes(" ")) return amounts;
  // What is no figure is a row of fields, as in "2026-03-02,45.50", or a date or a code, as in "25.12.2018".
  return (stretch.includes(",") ? stretchesOf(stretch, ",") : stretch.split(/[.']/)).flatMap(readFigure);
}

/** The amounts that a run starts with when a decimal mark stands before it, as in $.99 but not in No.99. */
function fractionsOf(run: string, before: string): number[] {
  const isMark = /(?<![\p{L}\d.,)])[.,]$/u.test(before) || AFTER_CURRENCY.test(before);
  return isMark ? readFigure(`.${run.split(" ")[0]}`) : [];
}

function mayBeNegative(run: string, before: string, after: string): boolean {
  // A hyphen after a word is a part of a code, as in INV-204, unless an amount with cents follows it.
  const isAmountAfterWord = /[A-Za-z]-$/.test(before) && /[.,]\d\d$/.test(run);
  return (
    isAmountAfterWord ||
    MINUS_BEFORE.test(before) ||
    MINUS_AFTER.exec(after)?.index === 0 ||
    (BRACKET_BEFORE.test(before) && BRACKET_AFTER.test(after))
  );
}

function readRun(run: string, before: string, after: string): number[] {
  const fractions = fractionsOf(run, before);
  // A comma, or a point after letters, may also be punctuation.
  const isSurelyFraction = fractions.length > 0 && /(?<!\p{L})\.$/u.test(before);
  const rest = isSurelyFraction ? run.replace(/^\d+ ?/, "") : run;
  const amounts = [...fractions, ...stretchesOf(rest, " ").flatMap(readStretch)];
  if (!mayBeNegative(run, before, after)) return amounts;
  // A sign belongs to the whole run, or to the part that it touches.
  const parts = rest.split(" ");
  const touched = [MINUS_BEFORE.test(before) && parts[0], MINUS_AFTER.exec(after)?.index === 0 && parts.at(-1)];
  const signed = [rest, ...touched].flatMap((figure) => (figure ? readFigure(figure) : []));
  return [...amounts, ...[...fractions, ...signed].map(negative)];
}

/** A stretch of a text that is written in digits, with every number that can be read from it. */
export interface Figure {
  start: number;
  written: string;
  numbers: number[];
}

const SCIENTIFIC_FIGURE = new RegExp(`(?<![\\w.,])-?${SCIENTIFIC}(?!\\w)`, "g");
const MIXED_FRACTION = /(?<!\d)(?:(\d{1,9}) ?)?([¼-¾⅐-⅞])/g;

/** The text must have plain digits already, so that the places are its own. */
export function figuresIn(plain: string): Figure[] {
  const found = (pattern: RegExp, read: (match: RegExpExecArray) => number[]): Figure[] =>
    Array.from(plain.matchAll(pattern), (match) => ({ start: match.index, written: match[0], numbers: read(match) }));
  return [
    ...found(RUN, ({ 0: run, index: start }) => {
      const end = start + run.length;
      return readRun(
        run,
        plain.slice(Math.max(0, start - CONTEXT_CHARACTERS), start),
        plain.slice(end, end + CONTEXT_CHARACTERS),
      );
    }),
    ...found(SCIENTIFIC_FIGURE, ([figure]) => readScientific(figure)),
    ...found(MIXED_FRACTION, ([, whole = "0", fraction = ""]) => {
      const [above, below] = fraction.normalize("NFKC").split("⁄");
      return [Number(whole) + Number(above) / Number(below)];
    }),
  ];
}

/** The part of a figure from which one of its numbers is read: "150.00" in "2 150.00". */
export function partFor(number: number, { start, written }: Figure): Omit<Figure, "numbers"> {
  const part = stretchesOf(written, " ").find((stretch) => readFigure(stretch).includes(Math.abs(number))) ?? written;
  return { start: start + ` ${written} `.indexOf(` ${part} `), written: part };
}

/**
 * Each number that a text holds, in every way that it can be read. One that is next to a minus sign or in brackets is
 * also given as negative.
 */
export function numbersIn(text: string): number[] {
  return [...new Set(figuresIn(withPlainDigits(text)).flatMap(({ numbers }) => numbers))];
}

/** Every amount that a text holds, without its sign. Only whole figures count: 648.06 does not hold 648. */
export function amountsIn(text: string): Set<number> {
  return new Set(numbersIn(text).map(Math.abs));
}

/** A text's lines, trimmed, without the empty ones. */
export function linesIn(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
