import type { Pair } from "../../analysis/compare/comparison.js";
import type { Figures } from "../../analysis/compare/side-by-side.js";
import type { Summary } from "../../analysis/summary/summary.js";
import { sum } from "../../base/lists.js";
import type { Interval } from "../../stats/intervals.js";
import { figure, percent, points, range } from "../page/figures.js";
import type { Chart } from "../page/page.js";
import type { View } from "../page/view.js";
import { outcomeBars } from "./run-charts.js";
import { type Caption, COLOURS, label, RATE_AXIS, ROW_AXIS, rowChart, SERIES, SHAPES } from "./theme.js";

export interface Named {
  name: string;
  summary: Summary;
  /** Where the explorer shows the documents of that summary. */
  view: View;
}

/** A run in a table or a chart of rates. */
export interface RunRow {
  name: string;
  summary: Figures;
  /** A row on only some of a run's documents or steps has none. */
  view?: View;
  /** The documents that such a row counts as passed. */
  passed?: View;
}

export const viewOfPassed = ({ view, passed }: Omit<RunRow, "name">): View | undefined =>
  view ? { ...view, result: "passed" } : passed;

/** A study's cell, by the path of its log. */
export type RunOf = (log: string) => Named;

export const captionOf = (runs: readonly { summary: Summary }[], title: string, subtitle: string): Caption => ({
  title,
  subtitle,
  simulated: runs.some(({ summary }) => summary.run.simulated),
});

/** A figure stands by its estimate. At the end of the interval it would be read as the limit. */
const BESIDE_POINT = { type: "text", align: "left", dx: 7, dy: -9 } as const;

/** Estimates with their intervals, a row each. */
export function intervalRows(
  name: string,
  caption: Caption,
  rows: { name: string; series: string; rate: number | null; interval: Interval | null; view?: View }[],
  axisTitle: string,
): Chart {
  const values = rows.flatMap(({ name: rowName, series, rate, interval, view }) =>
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
            view,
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
  return rowChart(name, caption, 12 + 26 * domain.length, {
    data: { values },
    encoding: {
      y: { ...ROW_AXIS, scale: { paddingInner: 0.25, paddingOuter: 0.1 } },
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

/** `rightSteps` is the explorer's name for the steps that the rows count as right. */
export function ratesChart(caption: Caption, runs: readonly RunRow[], rightSteps: "success" | "model_right"): Chart {
  const rows = runs.flatMap(({ name, summary, view, passed }) => [
    { name, series: "documents passed", ...summary.endToEnd, view: viewOfPassed({ summary, view, passed }) },
    { name, series: "steps right", ...summary.stepsRight, view: view && { ...view, outcome: rightSteps } },
  ]);
  return intervalRows("rates", caption, rows, "Rate");
}

export function classesChart(runs: readonly Named[]): Chart {
  const rows = runs
    .filter(({ summary }) => summary.endToEnd.total > 0)
    .map(({ name, view, summary: { steps } }) => ({
      name,
      view,
      success: sum(steps, (step) => step.success),
      wrong_value: sum(steps, (step) => step.wrong_value),
      format_error: sum(steps, (step) => step.format_error),
      tool_error: sum(steps, (step) => step.tool_error),
      unlabelled: sum(steps, (step) => step.unlabelled),
      skipped: sum(steps, (step) => step.skipped),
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

export function movesChart(name: string, baseline: Named, candidate: Named, pair: Pair, both: View): Chart {
  const tests = [
    ...pair.steps.map((step) => ({ ...step, view: { ...both, change: "either", at: step.name } })),
    { ...pair.stepsRight, name: "(all steps)", view: { ...both, change: "either" } },
    { ...pair, name: "(end to end)", view: { ...both, result: "flipped" } },
  ];
  const values = tests.flatMap(({ name: step, difference, interval, verdict, view }) =>
    difference !== null && interval
      ? [
          {
            row: label(step),
            difference: 100 * difference,
            low: 100 * interval[0],
            high: 100 * interval[1],
            verdict,
            text: points(difference),
            view,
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
  const caption = captionOf([baseline, candidate], "Which steps moved, with 95% intervals", subtitle);
  return rowChart(name, caption, 30, {
    data: { values },
    layer: [
      { mark: { type: "rule", color: COLOURS.ink }, encoding: { x: { datum: 0 } } },
      {
        mark: { type: "rule", strokeWidth: 2.5, opacity: 0.55 },
        encoding: { y: ROW_AXIS, x: x("low"), x2: { field: "high" }, color },
      },
      {
        mark: { type: "point", filled: true, size: 130, opacity: 1 },
        encoding: {
          y: ROW_AXIS,
          x: x("difference"),
          color,
          shape: { ...verdict, scale: { domain, range: ["triangle-up", "triangle-down", "circle"] } },
          tooltip: [{ field: "row", title: "step" }, { field: "text", title: "points" }, verdict],
        },
      },
      { mark: BESIDE_POINT, encoding: { y: ROW_AXIS, x: x("difference"), text: { field: "text" } } },
    ],
  });
}
