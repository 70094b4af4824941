import type { Ranking } from "../../analysis/compare/ranking.js";
import { unlikeSpeeds } from "../../analysis/compare/speeds.js";
import { percent } from "../page/figures.js";
import type { Chart } from "../page/page.js";
import { captionOf, type RunOf } from "./comparison-charts.js";
import { point, rateAxis, seriesBy, tooltipOf } from "./marks.js";
import { COLOURS, chart, label, SERIES, SHAPES } from "./theme.js";

const PLOT = { width: 460, height: 320 } as const;
/** The room that a rank of two digits takes, in pixels, with enough to spare for a phone's narrower plot. */
const LABEL = { width: 28, height: 14 } as const;
/** How far a label's middle stands above or below its point. */
const LIFT = 11;

interface PlottedCell {
  rate: number | null;
  seconds: number;
}

/**
 * The points that have room for a label just above or below them. Any further away, a label would read as another
 * rate, so the rest are left to the legend.
 */
function withLabelRoom<T extends PlottedCell>(points: readonly T[], rightEdge: number): (T & { lift: number })[] {
  const taken: { x: number; y: number }[] = [];
  return points.flatMap((point) => {
    const x = (PLOT.width * point.seconds) / (rightEdge || 1);
    const base = PLOT.height * (point.rate ?? 0);
    const isFree = (y: number): boolean =>
      y > 0 && taken.every((other) => Math.abs(other.x - x) >= LABEL.width || Math.abs(other.y - y) >= LABEL.height);
    const lift = [LIFT, -LIFT].find((offset) => isFree(base + offset));
    if (lift === undefined) return [];
    taken.push({ x, y: base + lift });
    return { ...point, lift };
  });
}

/** Success against seconds. Where no cell passed a document, steps right still tell the cells apart. */
export function frontierChart(name: string, { cells, hard }: Ranking, runOf: RunOf): Chart {
  const bySteps = cells.every(({ summary }) => summary.endToEnd.passed === 0);
  const points = cells.flatMap(({ log, summary, allSteps, rank, frontier }) => {
    const { rate, interval } = bySteps ? allSteps : summary.endToEnd;
    const seconds = summary.cost.perDocument?.seconds;
    if (!interval || seconds === undefined) return [];
    const [low, high] = interval;
    const { name: run, view } = runOf(log);
    return { cell: label(`${rank}. ${run}`), view, rank, frontier, rate, low, high, seconds, text: percent(rate) };
  });
  // Cells at 0% crowd one line, and none of them is worth choosing. Several share one mark and one line of the legend.
  const atZero = points.filter(({ rate }) => rate === 0);
  const crowd = atZero.length > 1 ? atZero : [];
  const named = points.filter((point) => !crowd.includes(point));
  const values = points.map((point) => ({
    ...point,
    series: crowd.includes(point) ? `${crowd.length} cells at 0%` : point.cell,
  }));
  /** A colour or a shape for each line of the legend, of which the crowd's is the last. */
  const rangeOf = (choices: readonly string[], ofCrowd: string): string[] => [
    ...named.map((_, index) => choices[index % choices.length] ?? ofCrowd),
    ofCrowd,
  ];
  const domain = [...new Set(values.map(({ series }) => series))];
  const rightEdge = 1.1 * Math.max(...values.map(({ seconds }) => seconds));
  const legend = { orient: "right", offset: 16, rowPadding: 6, symbolLimit: 0 } as const;
  const series = seriesBy("series", domain, rangeOf(SERIES, COLOURS.grey), rangeOf(SHAPES, "wedge"));
  const [color, shape] = [series.color, series.shape].map((channel) => ({ ...channel, legend }));
  const tooltip = [...tooltipOf({ cell: "cell", text: "rate" }), { field: "seconds", format: ".1f" }];
  const x = {
    field: "seconds",
    type: "quantitative" as const,
    title: "Model seconds per chain, to its end or first stop",
    scale: { zero: true, domainMax: rightEdge },
    axis: { tickCount: 6 },
  };
  const y = (field: string) =>
    rateAxis(field, bySteps ? "Steps right (no cell passed a document)" : "Documents passed end to end");
  const caption = captionOf(
    cells,
    `Success against time${hard ? ", hard documents" : ""}`,
    unlikeSpeeds(cells).length > 0
      ? "Bars are 95% intervals. One model ran at unlike speeds, so the seconds and the dashed frontier may mislead."
      : "Bars are 95% intervals. The dashed frontier is the best rate for each price.",
  );
  return chart(name, caption, {
    ...PLOT,
    data: { values },
    layer: [
      {
        data: { values: [...values.filter(({ frontier }) => frontier), { ...values[0], seconds: rightEdge }] },
        mark: { type: "line", interpolate: "step-after", strokeDash: [5, 4], color: COLOURS.grey, strokeWidth: 1.5 },
        encoding: { x, y: y("rate") },
      },
      {
        mark: { type: "rule", strokeWidth: 2, opacity: 0.5 },
        encoding: { x, y: y("low"), y2: { field: "high" }, color },
      },
      { mark: point(150), encoding: { x, y: y("rate"), color, shape, tooltip } },
      {
        data: { values: withLabelRoom(named, rightEdge) },
        mark: { type: "text", align: "left", dx: 6, dy: { expr: "-datum.lift" }, fontWeight: "bold" },
        encoding: { x, y: y("rate"), text: { field: "rank" } },
      },
    ],
  });
}
