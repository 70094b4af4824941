const GROUPED = /^(?:\d+|\d{1,3}(?:[.,'’\s]\d{2,3})*(?:[.,'’\s]\d{3}))$/;

/** What a figure can mean: nothing if it is not one, and two values if it is like 1.234. */
export function readFigure(figure: string): number[] {
  const digitsOf = (text: string): string => text.replace(/\D/g, "");
  const [, whole = "", mark = "", fraction] = /^(.*)([.,])(\d+)$/s.exec(figure) ?? [];
  const isDecimal = fraction !== undefined && GROUPED.test(whole) && !whole.includes(mark);
  const isWhole = GROUPED.test(figure) && new Set(figure.match(/\D/g)).size <= 1;
  return [
    ...(isDecimal ? [Number(`${digitsOf(whole)}.${fraction}`)] : []),
    ...(isWhole ? [Number(digitsOf(figure))] : []),
  ];
}

// A run of digits with the separators that people put between them. A space counts only before a group of three.
const FIGURE = /\d+(?:[.,'’]\d+|[ \u00a0\u202f]\d{3}(?!\d))*/g;

/** Every amount that a text holds, as a whole figure: 648.06 does not hold 648, nor 6,750 hold 675. */
export function amountsIn(text: string): Set<number> {
  const amounts = [...text.matchAll(FIGURE)].flatMap(([figure]) => {
    // "Room 12 340.00" may be one amount, or a number and then an amount.
    const afterSpace = figure.replace(/^\S+\s/, "");
    // In "2026-03-02,45.50" the comma parts two fields.
    const fields = readFigure(figure).length === 0 ? figure.split(",") : [];
    return [figure, afterSpace, ...fields].flatMap(readFigure);
  });
  return new Set(amounts);
}

/** Each number that a text holds, in every way that it can be read. After a minus, or in brackets, it may be negative. */
export function numbersIn(text: string): number[] {
  const signed = [...text.matchAll(/(?<![\p{L}\p{N}])[-−(](?:\p{Sc}|[A-Z]{2,3} ?)?(\d[\d.,]*)/gu)];
  const negatives = signed.flatMap(([, figure = ""]) => [...amountsIn(figure)].map((amount) => 0 - amount));
  return [...new Set([...amountsIn(text), ...negatives])];
}

/** A text's lines, trimmed, without the empty ones. */
export function linesIn(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
