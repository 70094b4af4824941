// The calculator's line charts. Vega would add half a megabyte to the page, and lag behind a slider.
import { type Html, html } from "../report/html/markup.js";

interface Curves {
  title: string;
  /** A value for each length of chain, from 1. Null where there is none to draw. */
  series: { name: string; values: (number | null)[] }[];
  ticks: number[];
  /** Where a value lies, from 0 at the bottom to 1 at the top. */
  place(value: number): number;
  tickText(value: number): string;
  valueText(value: number): string;
}

const HEIGHT = 280;
const EDGE = { top: 12, right: 14, bottom: 44, left: 48 };
const SHAPES = ["M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "M-4-4h8v8h-8z", "M0-5l5 9h-10z"];
const MOST_MARKS = 30;
/** The pixels that a number along the axis needs. */
const TICK_ROOM = 35;

const shape = (index: number, attributes: Html): Html => html`<path d="${SHAPES[index]}" ${attributes}/>`;

export function curvesHtml({ title, series, ticks, place, tickText, valueText }: Curves, width: number): Html {
  const length = series[0]?.values.length ?? 1;
  const x = (steps: number): number =>
    EDGE.left + ((steps - 1) / Math.max(1, length - 1)) * (width - EDGE.left - EDGE.right);
  const y = (value: number): number => HEIGHT - EDGE.bottom - place(value) * (HEIGHT - EDGE.top - EDGE.bottom);
  const stride = (most: number): number => [1, 2, 5, 10, 20, 50, 100].find((n) => length / n <= most) ?? 200;

  const grid = ticks.map(
    (tick) =>
      html`<path class="rule" d="M${EDGE.left} ${y(tick)}H${width - EDGE.right}"/><text x="${EDGE.left - 8}" y="${y(tick) + 4}" text-anchor="end">${tickText(tick)}</text>`,
  );
  const lengths = Array.from({ length }, (_, index) => index + 1)
    .filter((steps) => steps === 1 || steps % stride(width / TICK_ROOM) === 0)
    .map((steps) => html`<text x="${x(steps)}" y="${HEIGHT - 26}" text-anchor="middle">${steps}</text>`);
  const lines = series.map(({ name, values }, index) => {
    const points = values.flatMap((value, at) => (value === null ? [] : [{ steps: at + 1, value }]));
    const marks = points
      .filter(({ steps }) => steps === length || steps % stride(MOST_MARKS) === 0)
      .map(({ steps, value }) =>
        shape(
          index,
          html`transform="translate(${x(steps)} ${y(value)})" role="graphics-symbol" aria-roledescription="datum" aria-label="${name} · steps: ${steps} · ${valueText(value)}"`,
        ),
      );
    return html`<g class="${name}"><polyline points="${points.map(({ steps, value }) => `${x(steps)},${y(value)} `)}"/>${marks}</g>`;
  });
  const legend = series.map(
    ({ name }, index) =>
      html`<li><svg class="curves" viewBox="-6 -6 12 12" width="12" height="12">${shape(index, html`class="${name}"`)}</svg> ${name}</li>`,
  );
  return html`<figcaption><strong>${title}</strong></figcaption><ul class="legend">${legend}</ul><svg class="curves" viewBox="0 0 ${width} ${HEIGHT}">${grid}${lengths}<text x="${(width + EDGE.left) / 2}" y="${HEIGHT - 4}" text-anchor="middle">Steps in the chain</text>${lines}</svg>`;
}
