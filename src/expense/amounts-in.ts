// A run of digits with the separators that people put between them. A space counts only before a group of three.
const FIGURE = /\d+(?:[.,'’]\d+|[ \u00a0\u202f]\d{3}(?!\d))*/g;

/**
 * Every amount that a text holds, as a whole figure: 648.06 does not hold 648, nor 6,750 hold 675.
 * A figure that can be read in two ways, such as 1.234, gives both.
 */
export function amountsIn(text: string): Set<number> {
  const amounts = new Set<number>();
  for (const [figure] of text.matchAll(FIGURE)) {
    // "Room 12 340.00" may be a number and an amount, or one amount.
    const spaced = figure.split(/[ \u00a0\u202f]/);
    for (const reading of [figure, ...(spaced.length > 1 ? [spaced.slice(1).join("")] : [])]) {
      const [, whole = reading, fraction = ""] = /^(.*)[.,](\d+)$/.exec(reading) ?? [];
      const digits = whole.replace(/\D/g, "");
      amounts.add(Number(`${digits}.${fraction}`));
      if (fraction.length === 3) amounts.add(Number(digits + fraction));
    }
  }
  return amounts;
}
