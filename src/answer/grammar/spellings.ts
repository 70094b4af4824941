import { readFigure } from "../../base/figures.js";

const FIGURE = /\.?\d(?:[\d.,'’]*\d)?/g;

/**
 * Maps each way in which a model may write one of these numbers to that number: plainly, padded with zeros, and as `text`
 * prints it. If the grammar lacked a spelling, it would force other digits on the model in the middle of a figure, so
 * that 12.00 became 12.75.
 */
export function spellingsOf(numbers: readonly number[], text: string): Map<string, number> {
  const spellings = new Map<string, number>();
  for (const number of numbers) {
    for (const spelling of [String(number), number.toFixed(1), number.toFixed(2)]) {
      if (Number(spelling) === number) spellings.set(spelling, number);
    }
  }
  const offered = new Set(numbers);
  for (const figure of new Set(text.match(FIGURE))) {
    // In a reply, 1.234 has a decimal point and 1,234 is over a thousand, unless only the other reading is offered.
    const readings = [Number(figure), ...readFigure(figure).toReversed()];
    const positive = readings.find((amount) => offered.has(amount));
    const negative = readings.find((amount) => amount !== 0 && offered.has(-amount));
    if (positive !== undefined) spellings.set(figure, positive);
    if (negative !== undefined) spellings.set(`-${figure}`, -negative);
  }
  return spellings;
}
