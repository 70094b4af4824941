import type { Ranking } from "../../analysis/ranking.js";
import { unlikeSpeeds } from "../../analysis/speeds.js";
import { percent } from "../figures.js";
import type { Chart } from "../page.js";
import { captionOf, type RunOf } from "./comparison-charts.js";
import { COLOURS, chart, label, RATE_AXIS, SERIES, SHAPES } from "./theme.js";

const PLOT = { width: 460, height: 320 } as const;
/** The room that a rank of two digits takes, in pixels, with enough to spare for a phone's narrower plot. */
const LABEL = { width: 28, height: 14 } as const;

interface Point {
  rate: number | null;
  seconds: number;
}

/** Each label stands `lift` pixels above its point. Where the place is taken, it moves on towards the middle of the plot. */
function withLifts<T extends Point>(points: readonly T[], edge: number): (T & { lift: number })[] {
  const taken: { x: number; y: number }[] = [];
  return points.map((point) => {
    const x = (PLOT.width * point.seconds) / (edge || 1);
    const base = PLOT.height * (point.rate ?? 0);
    const isTaken = (y: number): boolean =>
      taken.some((other) => Math.abs(other.x - x) < LABEL.width && Math.abs(other.y - y) < LABEL.height);
    const step = base < PLOT.height / 2 ? LABEL.height : -LABEL.height;
    let lift = step;
    while (isTaken(base + lift)) lift += step;
    taken.push({ x, y: base + lift });
    return { ...point, lift };
  });
}

/** Success against seconds. Where no cell passed a document, steps right still tell the cells apart. */
export function frontierChart(name: string, { cells, hard }: Ranking, runOf: RunOf): Chart {
  const bySteps = cells.every(({ summary }) => summary.endToEnd.passed === 0);
  const values = cells.flatMap(({ log, summary, allSteps, rank, frontier }) => {
    const { rate, interval } = bySteps ? allSteps : summary.endToEnd;
    const seconds = summary.cost.perDocument?.seconds;
    if (!interval || seconds === undefined) return [];
    return [
      {
        cell: label(`${rank}. ${runOf(log).name}`),
        view: runOf(log).view,
        rank,
        frontier,
        rate,
        low: interval[0],
        high: interval[1],
        seconds,
        text: percent(rate),
      },
    ];
  });
  const domain = values.map(({ cell }) => cell);
  const edge = 1.1 * Math.max(...values.map(({ seconds }) => seconds));
  const legend = { orient: "right", offset: 16, rowPadding: 6, symbolLimit: 0 } as const;
  const cell = { field: "cell", type: "nominal", legend } as const;
  const color = { ...cell, scale: { domain, range: SERIES } };
  const x = {
    field: "seconds",
    type: "quantitative" as const,
    title: "Model seconds per chain, to its end or first stop",
    scale: { zero: true, domainMax: edge },
    axis: { tickCount: 6 },
  };
  const y = (field: string) => ({
    field,
    ...RATE_AXIS,
    title: bySteps ? "Steps right (no cell passed a document)" : "Documents passed end to end",
  });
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
        data: { values: [...values.filter(({ frontier }) => frontier), { ...values[0], seconds: edge }] },
        mark: { type: "line", interpolate: "step-after", strokeDash: [5, 4], color: COLOURS.grey, strokeWidth: 1.5 },
        encoding: { x, y: y("rate") },
      },
      {
        mark: { type: "rule", strokeWidth: 2, opacity: 0.5 },
        encoding: { x, y: y("low"), y2: { field: "high" }, color },
      },
      {
        mark: { type: "point", filled: true, size: 150, opacity: 1 },
        encoding: {
          x,
          y: y("rate"),
          color,
          shape: { ...cell, scale: { domain, range: SHAPES } },
          tooltip: [{ field: "cell" }, { field: "text", title: "rate" }, { field: "seconds", format: ".1f" }],
        },
      },
      {
        data: { values: withLifts(values, edge) },
        mark: { type: "text", align: "left", dx: 4, dy: { expr: "-datum.lift" }, fontWeight: "bold" },
        encoding: { x, y: y("rate"), text: { field: "rank" } },
      },
    ],
  });
}
