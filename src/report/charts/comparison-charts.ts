import type { Pair } from "../../analysis/compare/comparison.js";
import type { RunFigures } from "../../analysis/compare/side-by-side.js";
import type { Summary } from "../../analysis/summary/summary.js";
import type { Interval } from "../../stats/intervals.js";
import { figure, percent, points, range } from "../page/figures.js";
import type { Chart } from "../page/page.js";
import type { View } from "../page/view.js";
import { point, rateAxis, seriesBy, TEXT, tooltipOf, WHISKER } from "./marks.js";
import { outcomeBars } from "./run-charts.js";
import { type Caption, COLOURS, label, ROW_AXIS, rowChart } from "./theme.js";

export interface NamedRun {
  name: string;
  summary: Summary;
  /** Where the explorer shows the documents of that summary. */
  view: View;
}

/** A run in a table or a chart of rates. */
export interface RunRow {
  name: string;
  summary: RunFigures;
  /** A row on only some of a run's documents or steps has none. */
  view?: View;
  /** The documents that such a row counts as passed. */
  passed?: View;
}

export const viewOfPassed = ({ view, passed }: Omit<RunRow, "name">): View | undefined =>
  view ? { ...view, result: "passed" } : passed;

/** A study's cell, by the path of its log. */
export type RunOf = (log: string) => NamedRun;

export const captionOf = (runs: readonly { summary: Summary }[], title: string, subtitle: string): Caption => ({
  title,
  subtitle,
  simulated: runs.some(({ summary }) => summary.run.simulated),
});

/** A figure is printed beside its estimate, since at the end of the interval it would be read as the limit. */
const BESIDE_POINT = { type: "text", align: "left", dx: 7, dy: -9 } as const;

/** Estimates with their intervals, a row each. */
export function intervalRows(
  name: string,
  caption: Caption,
  rows: { name: string; series: string; rate: number | null; interval: Interval | null; view?: View }[],
  axisTitle: string,
): Chart {
  const values = rows.flatMap(({ name: row, series, rate, interval, view }) => {
    if (!interval) return [];
    const [low, high] = interval;
    return {
      row: label(row),
      series: label(series),
      rate,
      low,
      high,
      text: percent(rate),
      interval: range(interval),
      view,
    };
  });
  const domain = [...new Set(values.map(({ series }) => series))];
  const x = (field: string) => rateAxis(field, axisTitle);
  const { color, shape } = seriesBy("series", domain);
  const legend = { sort: domain, ...(domain.length < 2 && { legend: null }) };
  const tooltip = tooltipOf({ row: "of", text: "rate", interval: "interval" });
  return rowChart(name, caption, 12 + 26 * domain.length, {
    data: { values },
    encoding: {
      y: { ...ROW_AXIS, scale: { paddingInner: 0.25, paddingOuter: 0.1 } },
      yOffset: { field: "series", sort: domain },
      color: { ...color, ...legend },
    },
    layer: [
      { mark: WHISKER, encoding: { x: x("low"), x2: { field: "high" } } },
      { mark: point(110), encoding: { x: x("rate"), shape: { ...shape, ...legend }, tooltip } },
      { mark: BESIDE_POINT, encoding: { x: x("rate"), text: TEXT, color: { value: COLOURS.ink } } },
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

export function classesChart(runs: readonly NamedRun[]): Chart {
  const rows = runs
    .filter(({ summary }) => summary.endToEnd.total > 0)
    .map(({ name, view, summary }) => ({ name, view, steps: summary.steps }));
  const hasCode = runs.some(({ summary }) => summary.steps.some(({ byCode }) => byCode));
  const subtitle = hasCode ? "All steps, with those done by code counted as right" : "All steps of each run";
  return outcomeBars("classes", captionOf(runs, "How the failure classes differ", subtitle), rows, "steps");
}

export function movesChart(name: string, baseline: NamedRun, candidate: NamedRun, pair: Pair, both: View): Chart {
  const tests = [
    ...pair.steps.map((step) => ({ ...step, view: { ...both, change: "either", at: step.name } })),
    { ...pair.stepsRight, name: "(all steps)", view: { ...both, change: "either" } },
    { ...pair, name: "(end to end)", view: { ...both, result: "flipped" } },
  ];
  const values = tests.flatMap(({ name: step, difference, interval, verdict, view }) => {
    if (difference === null || !interval) return [];
    const [low, high] = interval.map((limit) => 100 * limit);
    return { row: label(step), difference: 100 * difference, low, high, verdict, text: points(difference), view };
  });
  const x = (field: string) => ({
    field,
    type: "quantitative" as const,
    title: "Change in the share right, in points",
    axis: { tickCount: 7 },
  });
  const colours = [COLOURS.blue, COLOURS.red, COLOURS.grey];
  const shapes = ["triangle-up", "triangle-down", "circle"];
  const { color, shape } = seriesBy("verdict", ["better", "worse", "inconclusive"], colours, shapes);
  const tooltip = tooltipOf({ row: "step", text: "points", verdict: "verdict" });
  const subtitle = `${candidate.name} against ${baseline.name} · ${figure(pair.documents)} paired documents`;
  const caption = captionOf([baseline, candidate], "Which steps moved, with 95% intervals", subtitle);
  return rowChart(name, caption, 30, {
    data: { values },
    layer: [
      { mark: { type: "rule", color: COLOURS.ink }, encoding: { x: { datum: 0 } } },
      { mark: WHISKER, encoding: { y: ROW_AXIS, x: x("low"), x2: { field: "high" }, color } },
      { mark: point(130), encoding: { y: ROW_AXIS, x: x("difference"), color, shape, tooltip } },
      { mark: BESIDE_POINT, encoding: { y: ROW_AXIS, x: x("difference"), text: TEXT } },
    ],
  });
}
