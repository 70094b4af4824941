import type { Pair } from "../../analysis/comparison.js";
import type { Ranking } from "../../analysis/ranking.js";
import type { Summary } from "../../analysis/summary.js";
import { sum } from "../../base/lists.js";
import type { Interval } from "../../stats/intervals.js";
import { figure, percent, points, range } from "../figures.js";
import type { Chart } from "../page.js";
import { outcomeBars } from "./run-charts.js";
import { type Caption, COLOURS, chart, label, RATE_AXIS, SERIES, SHAPES } from "./theme.js";

export interface Named {
  name: string;
  summary: Summary;
}

const captionOf = (runs: readonly Named[], title: string, subtitle: string): Caption => ({
  title,
  subtitle,
  simulated: runs.some(({ summary }) => summary.run.simulated),
});

const row = { field: "row", type: "nominal", sort: null, title: null } as const;
/** A figure stands by its estimate. At the end of the interval it would be read as the limit. */
const BESIDE_POINT = { type: "text", align: "left", dx: 7, dy: -9 } as const;

/** Estimates with their intervals, a row each. */
export function intervalRows(
  name: string,
  caption: Caption,
  rows: { name: string; series: string; rate: number | null; interval: Interval | null }[],
  axisTitle: string,
): Chart {
  const values = rows.flatMap(({ name: rowName, series, rate, interval }) =>
    interval
      ? [
          {
            row: label(rowName),
            series: label(series),
            rate,
            low: interval[0],
            high: interval[1],
            text: percent(rate),
            interval: range(interval),
          },
        ]
      : [],
  );
  const domain = [...new Set(values.map(({ series }) => series))];
  const x = (field: string) => ({ field, ...RATE_AXIS, title: axisTitle });
  const series = {
    field: "series",
    type: "nominal",
    sort: domain,
    ...(domain.length < 2 && { legend: null }),
  } as const;
  return chart(name, caption, {
    height: new Set(values.map((value) => value.row)).size * (12 + 26 * domain.length),
    data: { values },
    encoding: {
      y: { ...row, scale: { paddingInner: 0.25, paddingOuter: 0.1 } },
      yOffset: { field: "series", sort: domain },
      color: { ...series, scale: { domain, range: SERIES } },
    },
    layer: [
      { mark: { type: "rule", strokeWidth: 2.5, opacity: 0.55 }, encoding: { x: x("low"), x2: { field: "high" } } },
      {
        mark: { type: "point", filled: true, size: 110, opacity: 1 },
        encoding: {
          x: x("rate"),
          shape: { ...series, scale: { domain, range: SHAPES } },
          tooltip: [{ field: "row", title: "of" }, { field: "text", title: "rate" }, { field: "interval" }],
        },
      },
      {
        mark: BESIDE_POINT,
        encoding: { x: x("rate"), text: { field: "text" }, color: { value: COLOURS.ink } },
      },
    ],
  });
}

export function ratesChart(name: string, runs: readonly Named[], title: string, scope: string): Chart {
  const rows = runs.flatMap((run) => [
    { name: run.name, series: "documents passed", ...run.summary.endToEnd },
    { name: run.name, series: "steps right", ...run.summary.stepsRight },
  ]);
  return intervalRows(name, captionOf(runs, title, `${scope}, with 95% intervals`), rows, "Rate");
}

export function classesChart(runs: readonly Named[]): Chart {
  const rows = runs
    .filter(({ summary }) => summary.endToEnd.total > 0)
    .map(({ name, summary: { steps } }) => ({
      name,
      success: sum(steps, (step) => step.success),
      wrong_value: sum(steps, (step) => step.wrong_value),
      format_error: sum(steps, (step) => step.format_error),
      tool_error: sum(steps, (step) => step.tool_error),
    }));
  const hasCode = runs.some(({ summary }) => summary.steps.some(({ byCode }) => byCode));
  return outcomeBars(
    "classes",
    captionOf(
      runs,
      "How the failure classes differ",
      hasCode ? "All steps, with those done by code counted as right" : "All steps of each run",
    ),
    rows,
    "steps",
  );
}

export function movesChart(name: string, baseline: Named, candidate: Named, pair: Pair): Chart {
  const tests = [...pair.steps, { ...pair.stepsRight, name: "(all steps)" }, { ...pair, name: "(end to end)" }];
  const values = tests.flatMap(({ name: step, difference, interval, verdict }) =>
    difference !== null && interval
      ? [
          {
            row: label(step),
            difference: 100 * difference,
            low: 100 * interval[0],
            high: 100 * interval[1],
            verdict,
            text: points(difference),
          },
        ]
      : [],
  );
  const domain = ["better", "worse", "inconclusive"];
  const x = (field: string) => ({
    field,
    type: "quantitative" as const,
    title: "Change in the share right, in points",
    axis: { tickCount: 7 },
  });
  const verdict = { field: "verdict", type: "nominal" } as const;
  const color = { ...verdict, scale: { domain, range: [COLOURS.blue, COLOURS.red, COLOURS.grey] } };
  const subtitle = `${candidate.name} against ${baseline.name} · ${figure(pair.documents)} paired documents`;
  return chart(name, captionOf([baseline, candidate], "Which steps moved, with 95% intervals", subtitle), {
    height: { step: 30 },
    data: { values },
    layer: [
      { mark: { type: "rule", color: COLOURS.ink }, encoding: { x: { datum: 0 } } },
      {
        mark: { type: "rule", strokeWidth: 2.5, opacity: 0.55 },
        encoding: { y: row, x: x("low"), x2: { field: "high" }, color },
      },
      {
        mark: { type: "point", filled: true, size: 130, opacity: 1 },
        encoding: {
          y: row,
          x: x("difference"),
          color,
          shape: { ...verdict, scale: { domain, range: ["triangle-up", "triangle-down", "circle"] } },
          tooltip: [{ field: "row", title: "step" }, { field: "text", title: "points" }, verdict],
        },
      },
      { mark: BESIDE_POINT, encoding: { y: row, x: x("difference"), text: { field: "text" } } },
    ],
  });
}

/** Points that lie within `reach` seconds of each other at one rate share a label, beside the last of them. */
function rankLabels(cells: readonly { rank: number; rate: number | null; seconds: number }[], reach: number) {
  const labels: { ranks: string; rate: number | null; seconds: number }[] = [];
  for (const { rank, rate, seconds } of cells.toSorted((a, b) => a.seconds - b.seconds)) {
    const near = labels.findLast((other) => other.rate === rate && seconds - other.seconds < reach);
    if (near) Object.assign(near, { ranks: `${near.ranks}, ${rank}`, seconds });
    else labels.push({ ranks: String(rank), rate, seconds });
  }
  return labels;
}

/** Success against seconds. Where no cell passed a document, steps right still tell the cells apart. */
export function frontierChart(name: string, { cells, hard }: Ranking, nameOf: (log: string) => string): Chart {
  const bySteps = cells.every(({ summary }) => summary.endToEnd.passed === 0);
  const values = cells.flatMap(({ log, summary, allSteps, rank, frontier }) => {
    const { rate, interval } = bySteps ? allSteps : summary.endToEnd;
    const seconds = summary.cost.perDocument?.seconds;
    if (!interval || seconds === undefined) return [];
    return [
      {
        cell: label(`${rank}. ${nameOf(log)}`),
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
  const runs = cells.map(({ summary }) => ({ name: "", summary }));
  const caption = captionOf(
    runs,
    `Success against time${hard ? ", hard documents" : ""}`,
    "Bars are 95% intervals. The dashed frontier is the best rate for each price.",
  );
  return chart(name, caption, {
    width: 460,
    height: 320,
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
        data: { values: rankLabels(values, edge / 15) },
        mark: { type: "text", align: "left", dx: 9, dy: -8, fontWeight: "bold" },
        encoding: { x, y: y("rate"), text: { field: "ranks" } },
      },
    ],
  });
}
