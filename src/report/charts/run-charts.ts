import type { Summary } from "../../analysis/summary/summary.js";
import { plural } from "../../base/words.js";
import { figure, percent, runLabel } from "../page/figures.js";
import type { Chart } from "../page/page.js";
import type { View } from "../page/view.js";
import { byWidth, type Caption, COLOURS, chart, label, RATE_AXIS, ROW_AXIS, rowChart } from "./theme.js";

const CLASSES = [
  { outcome: "success", name: "right", colour: COLOURS.blue, ink: "white" },
  { outcome: "wrong_value", name: "wrong value", colour: COLOURS.red, ink: "white" },
  { outcome: "format_error", name: "format error", colour: COLOURS.yellow, ink: "black" },
  { outcome: "tool_error", name: "tool error", colour: COLOURS.sky, ink: "black" },
] as const;

/** In the legend only where a row has some. */
const UNRATED = [
  { outcome: "unlabelled", name: "unlabelled", colour: "#8a8a8a", ink: "white" },
  { outcome: "skipped", name: "skipped", colour: "#d9d9d9", ink: "black" },
] as const;

/** Past this many steps, names and figures along an axis would run into each other. */
const MOST_LABELLED = 12;

function captionOf({ run, documents }: Summary, title: string, more = ""): Caption {
  const epochs = run.epochs > 1 ? ` × ${run.epochs} epochs` : "";
  return {
    title,
    subtitle: `${runLabel(run)} · ${plural(documents.graded, "document")}${epochs}${more}`,
    simulated: run.simulated,
  };
}

/** Stacked bars of outcomes, a row for each step or run. */
export function outcomeBars(
  name: string,
  caption: Caption,
  rows: ({ name: string; view: View } & Record<
    (typeof CLASSES)[number]["outcome"] | (typeof UNRATED)[number]["outcome"],
    number
  >)[],
  unit: string,
): Chart {
  const classes = [...CLASSES, ...UNRATED.filter(({ outcome }) => rows.some((row) => row[outcome] > 0))];
  const values = rows.flatMap((row) => {
    const total = classes.reduce((sum, { outcome }) => sum + row[outcome], 0);
    let end = 0;
    return classes
      .filter(({ outcome }) => row[outcome] > 0)
      .map(({ outcome, name: kind, ink }) => {
        const start = end;
        end += row[outcome] / total;
        const count = figure(row[outcome]);
        const fits = end - start > 0.012 + 0.013 * count.length;
        return {
          row: label(row.name),
          outcome: kind,
          count,
          start,
          end,
          middle: (start + end) / 2,
          ink,
          text: fits ? count : "",
          view: { ...row.view, outcome },
        };
      });
  });
  const scale = { domain: classes.map((kind) => kind.name), range: classes.map(({ colour }) => colour) };
  return rowChart(name, caption, rows.length > MOST_LABELLED ? 20 : 32, {
    data: { values },
    encoding: { y: ROW_AXIS },
    layer: [
      {
        mark: { type: "bar", stroke: "white", strokeWidth: 1, height: { band: 0.86 } },
        encoding: {
          x: { field: "start", ...RATE_AXIS, title: `Share of ${unit}` },
          x2: { field: "end" },
          color: { field: "outcome", type: "nominal", scale },
          tooltip: [{ field: "row", title: "of" }, { field: "outcome" }, { field: "count" }],
        },
      },
      {
        mark: { type: "text", fontWeight: "bold" },
        encoding: {
          x: { field: "middle", type: "quantitative" },
          text: { field: "text" },
          fill: { field: "ink", type: "nominal", scale: null },
        },
      },
    ],
  });
}

export function outcomesChart(summary: Summary): Chart {
  const rows = summary.steps.map((step) => ({
    ...step,
    name: step.byCode ? `${step.name} (code)` : step.name,
    view: { at: step.name },
  }));
  return outcomeBars("outcomes", captionOf(summary, "How each step turned out"), rows, "documents");
}

/** The line only falls, so the space above and to the right of a point is free. On a phone, level figures would touch. */
const FIGURE_ON_LINE = {
  type: "text",
  align: "left",
  angle: byWidth(0, 315),
  dx: byWidth(2, 8),
  dy: byWidth(-12, -2),
  fill: COLOURS.blue,
  fontWeight: "bold",
} as const;

export function survivalChart(summary: Summary): Chart {
  const [measured, expected] = ["can still pass (95% interval shaded)", "product of the step rates"];
  let product = 1;
  const start = { step: "start", rate: 1, low: 1, high: 1, product };
  const points = summary.steps.map(({ name, rate, survival }) => {
    product *= rate ?? 1;
    return {
      step: label(name),
      rate: survival.rate,
      low: survival.interval?.[0],
      high: survival.interval?.[1],
      view: { outcome: "survived", at: name },
      product,
    };
  });
  const roomy = points.length <= MOST_LABELLED;
  const values = [{ ...start, step: "(start)" }, ...points].map((point) => ({
    ...point,
    text: percent(point.rate),
    expected: percent(point.product),
  }));
  const scale = { domain: [measured, expected], range: [COLOURS.blue, COLOURS.orange] };
  const y = (field: string) => ({ field, ...RATE_AXIS, title: "Share of documents" });
  return chart("survival", captionOf(summary, "Survival along the chain"), {
    height: 280,
    data: { values },
    encoding: {
      x: {
        field: "step",
        type: "ordinal",
        sort: null,
        title: null,
        scale: { type: "point", padding: 0.4 },
        axis: { labelAngle: -30, labelOverlap: !roomy },
      },
    },
    layer: [
      { mark: { type: "area", color: COLOURS.blue, opacity: 0.12 }, encoding: { y: y("low"), y2: { field: "high" } } },
      {
        mark: { type: "line", strokeWidth: 3 },
        encoding: {
          y: y("rate"),
          color: { datum: measured, scale, legend: { symbolType: "stroke", symbolStrokeWidth: 3, symbolSize: 400 } },
        },
      },
      {
        mark: { type: "line", strokeWidth: 2.5, strokeDash: [6, 4] },
        encoding: { y: y("product"), color: { datum: expected } },
      },
      {
        mark: { type: "circle", size: roomy ? 70 : 25, opacity: 1, fill: COLOURS.blue },
        encoding: {
          y: y("rate"),
          tooltip: [
            { field: "step" },
            { field: "text", title: "can still pass" },
            { field: "expected", title: "product" },
          ],
        },
      },
      ...(roomy
        ? [
            {
              mark: FIGURE_ON_LINE,
              encoding: { y: y("rate"), text: { field: "text" } },
            },
          ]
        : []),
    ],
  });
}

export function blameChart(summary: Summary): Chart {
  const { total } = summary.endToEnd;
  const { unlabelled } = summary.blame;
  const rows = [
    ...summary.steps.map(({ name, blamed }) => ({ name, blamed, view: { outcome: "blamed", at: name } })),
    ...(unlabelled > 0 ? [{ name: "(unlabelled)", blamed: unlabelled, view: { result: "unlabelled" } }] : []),
  ];
  const values = rows.map(({ name, blamed, view }) => ({
    view,
    row: label(name),
    share: blamed / total,
    text: blamed === 0 ? "0" : `${figure(blamed)} (${percent(blamed / total)})`,
  }));
  const longest = Math.max(...values.map(({ share }) => share));
  const x = {
    field: "share",
    ...RATE_AXIS,
    scale: { domain: [0, Math.min(1, Math.max(0.1, longest * 1.2))] },
    title: "Share of documents: the most that a fix could gain",
  };
  const caption = captionOf(summary, "Which step lost each failed document");
  return rowChart("blame", caption, values.length > MOST_LABELLED ? 20 : 28, {
    data: { values },
    encoding: { y: ROW_AXIS, x },
    layer: [
      {
        mark: { type: "bar", color: COLOURS.red, height: { band: 0.8 } },
        encoding: {
          tooltip: [
            { field: "row", title: "step" },
            { field: "text", title: "lost" },
          ],
        },
      },
      { mark: { type: "text", align: "left", dx: 6 }, encoding: { text: { field: "text" } } },
    ],
  });
}

export function passKChart(summary: Summary): Chart {
  const values = summary.passK.map(({ k, rate, interval: [low, high] }) => ({
    k,
    rate,
    low,
    high,
    text: percent(rate),
  }));
  const y = (field: string) => ({ field, ...RATE_AXIS, title: "pass^k" });
  return chart(
    "pass-k",
    captionOf(summary, "The chance that k tries of a document all pass", " · 95% interval shaded"),
    {
      height: 260,
      data: { values },
      encoding: {
        x: {
          field: "k",
          type: "ordinal",
          title: "k",
          scale: { type: "point", padding: 0.3 },
          axis: { labelAngle: 0, labelOverlap: true },
        },
      },
      layer: [
        {
          mark: { type: "area", color: COLOURS.blue, opacity: 0.12 },
          encoding: { y: y("low"), y2: { field: "high" } },
        },
        { mark: { type: "line", color: COLOURS.blue, strokeWidth: 3 }, encoding: { y: y("rate") } },
        {
          mark: { type: "circle", size: 70, opacity: 1, color: COLOURS.blue },
          encoding: { y: y("rate"), tooltip: [{ field: "k" }, { field: "text", title: "pass^k" }] },
        },
        ...(values.length <= MOST_LABELLED
          ? [
              {
                mark: { type: "text", dy: -13, fontWeight: "bold" } as const,
                encoding: { y: y("rate"), text: { field: "text" } },
              },
            ]
          : []),
      ],
    },
  );
}
