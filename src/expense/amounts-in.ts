import { readFigure } from "../chain/index.js";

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
