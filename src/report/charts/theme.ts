import type { Config, TopLevelSpec } from "vega-lite";
import { clip, oneLine } from "../../base/words.js";
import type { Chart } from "../page/page.js";

/** Okabe and Ito's palette, which readers with any common colour blindness can tell apart. */
export const COLOURS = {
  blue: "#0072B2",
  sky: "#56B4E9",
  green: "#009E73",
  yellow: "#F0E442",
  orange: "#E69F00",
  red: "#D55E00",
  purple: "#CC79A7",
  grey: "#767676",
  ink: "#1F2328",
} as const;

export const SERIES = [
  COLOURS.blue,
  COLOURS.orange,
  COLOURS.green,
  COLOURS.purple,
  COLOURS.sky,
  COLOURS.red,
  COLOURS.grey,
];
/** One fewer than the colours, so that a pairing of the two comes round only after 42 series. */
export const SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"];
const WIDTH = 560;

const SOFT_INK = "#57606A";

const CONFIG: Config = {
  // Its own white background keeps a chart legible on a dark page.
  background: "#FFFFFF",
  padding: 20,
  font: "Arimo, Arial, Helvetica, sans-serif",
  view: { stroke: null },
  title: {
    anchor: "start",
    fontSize: 18,
    color: COLOURS.ink,
    subtitleFontSize: 13,
    subtitleColor: SOFT_INK,
    subtitlePadding: 6,
    offset: 14,
  },
  axis: {
    labelFontSize: 13,
    labelColor: COLOURS.ink,
    labelLimit: 0,
    labelPadding: 6,
    titleFontSize: 13,
    titleFontWeight: "normal",
    titleColor: SOFT_INK,
    titlePadding: 10,
    gridColor: "#E6E8EB",
    domain: false,
    ticks: false,
  },
  legend: {
    orient: "top",
    offset: 24,
    title: null,
    labelFontSize: 13,
    labelColor: COLOURS.ink,
    labelLimit: 0,
    columnPadding: 16,
    symbolSize: 130,
    symbolOpacity: 1,
  },
  text: { fontSize: 12, color: COLOURS.ink },
};

/** A name from a user or a server, on one line and short enough for a chart. */
export const label = (text: string): string => clip(oneLine(text), 70);

export interface Caption {
  title: string;
  subtitle: string;
  simulated: boolean;
}

type Layers = Extract<TopLevelSpec, { layer: unknown }>;

/** A chart can travel without its report, so it says by itself what it shows and whether that is simulated. */
export function chart(name: string, { title, subtitle, simulated }: Caption, layers: Layers): Chart {
  const text = `${simulated ? "Simulated: " : ""}${clip(oneLine(title), 90)}`;
  const spec = { width: WIDTH, ...layers, title: { text, subtitle: clip(oneLine(subtitle), 130) }, config: CONFIG };
  return { kind: "chart", name, alt: text, subtitle, spec };
}

export const ROW_AXIS = { field: "row", type: "nominal", sort: null, title: null, scale: { type: "band" } } as const;

/** A chart with a named row for each step, run or option. */
export function rowChart(
  name: string,
  caption: Caption,
  rowHeight: number,
  layers: Layers & { data: { values: { row: string }[] } },
): Chart {
  const count = new Set(layers.data.values.map(({ row }) => row)).size;
  return { ...chart(name, caption, { ...layers, height: count * rowHeight }), rows: { count, height: rowHeight } };
}

export const PHONE_WIDTH = 360;

/** A mark's property that has another value in a phone's layout. */
export function byWidth(wide: number, phone: number): { expr: string } {
  return { expr: `width <= ${PHONE_WIDTH} ? ${phone} : ${wide}` };
}
