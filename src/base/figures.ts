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
