// The parts of a Vega-Lite layer that several charts share.
import { COLOURS, SERIES, SHAPES } from "./theme.js";

export function rateAxis(field: string, title: string) {
  return {
    field,
    title,
    type: "quantitative" as const,
    scale: { domain: [0, 1] },
    axis: { format: "%", tickCount: 5 },
  };
}

/** A tooltip from its lines: each field of the data, under the title that it is shown with. */
export const tooltipOf = (lines: Record<string, string>) =>
  Object.entries(lines).map(([field, title]) => ({ field, title }));

export const point = (size: number | { expr: string }) => ({ type: "point", filled: true, size, opacity: 1 }) as const;

/** An interval, as a line through its estimate. */
export const WHISKER = { type: "rule", strokeWidth: 2.5, opacity: 0.55 } as const;

/** The intervals along a line, as a shaded band. */
export function bandLayer(title: string) {
  const mark = { type: "area", color: COLOURS.blue, opacity: 0.12 } as const;
  return { mark, encoding: { y: rateAxis("low", title), y2: { field: "high" } } };
}

/** Prints each datum's `text`. */
export const TEXT = { field: "text" } as const;

/** Tells the values of a field apart by both colour and shape, so that a chart needs no colour vision. */
export function seriesBy(field: string, domain: string[], colours: string[] = SERIES, shapes = SHAPES) {
  const channel = (range: string[]) => ({ field, type: "nominal" as const, scale: { domain, range } });
  return { color: channel(colours), shape: channel(shapes) };
}
