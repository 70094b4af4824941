import type { Chart } from "../page/page.js";
import { point, seriesBy, tooltipOf } from "./marks.js";
import type { Caption } from "./theme.js";
import { COLOURS, label, ROW_AXIS, rowChart } from "./theme.js";

const ENDINGS = {
  kept: { name: "kept", colour: COLOURS.blue, shape: "circle" },
  slipped: { name: "kept despite a slip", colour: COLOURS.purple, shape: "triangle-up" },
  wrong: { name: "lost by a wrong answer", colour: COLOURS.red, shape: "diamond" },
  stopped: { name: "lost by a stop", colour: COLOURS.orange, shape: "square" },
};

export interface Lane {
  option: string;
  /** By the document's index. */
  endings: ReadonlyMap<number, keyof typeof ENDINGS>;
}

/** A lane for each option that was tried, and in it a mark for each document that it was given. */
export function raceChart(name: string, caption: Caption, lanes: readonly Lane[], documents: number): Chart {
  const values = lanes.flatMap(({ option, endings }) =>
    [...endings].map(([index, ending]) => ({ row: label(option), document: index + 1, result: ENDINGS[ending].name })),
  );
  const kinds = Object.values(ENDINGS).filter((kind) => values.some((value) => value.result === kind.name));
  const each = (key: "name" | "colour" | "shape"): string[] => kinds.map((kind) => kind[key]);
  const series = seriesBy("result", each("name"), each("colour"), each("shape"));
  const x = {
    field: "document",
    type: "quantitative" as const,
    title: "Tuning document",
    scale: { domain: [0.5, documents + 0.5], nice: false, zero: false },
    axis: { tickMinStep: 1, tickCount: 6, grid: false },
  };
  const mark = point({ expr: `clamp(pow(width / ${documents}, 2) / 3, 8, 110)` });
  const tooltip = tooltipOf({ row: "option", document: "document", result: "result" });
  const layer = [{ mark, encoding: { y: ROW_AXIS, x, ...series, tooltip } }];
  return { ...rowChart(name, caption, 24, { width: 440, data: { values }, layer }), inPlace: true };
}
