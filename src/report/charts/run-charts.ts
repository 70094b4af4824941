import type { ConfidenceSummary } from "../../analysis/summary/confidence.js";
import type { StepSummary } from "../../analysis/summary/step-summary.js";
import type { Summary } from "../../analysis/summary/summary.js";
import { sum } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import type { StepOutcome } from "../../grade/outcome.js";
import { wilson } from "../../stats/intervals.js";
import { figure, percent, runLabel } from "../page/figures.js";
import type { Chart } from "../page/page.js";
import type { View } from "../page/view.js";
import { bandLayer, rateAxis, TEXT, tooltipOf } from "./marks.js";
import { byWidth, type Caption, COLOURS, chart, label, ROW_AXIS, rowChart } from "./theme.js";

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

interface OutcomeRow {
  name: string;
  view: View;
  /** The steps whose outcomes the row adds up. */
  steps: readonly StepSummary[];
}

/** Stacked bars of outcomes, a row for each step or run. */
export function outcomeBars(name: string, caption: Caption, rows: OutcomeRow[], unit: string): Chart {
  const countOf = ({ steps }: OutcomeRow, outcome: StepOutcome): number => sum(steps, (step) => step[outcome]);
  const classes = [...CLASSES, ...UNRATED.filter(({ outcome }) => rows.some((row) => countOf(row, outcome) > 0))];
  const values = rows.flatMap((row) => {
    const total = sum(classes, ({ outcome }) => countOf(row, outcome));
    const occurring = classes.filter(({ outcome }) => countOf(row, outcome) > 0);
    let end = 0;
    return occurring.map(({ outcome, name: kind, ink }) => {
      const start = end;
      end += countOf(row, outcome) / total;
      const count = figure(countOf(row, outcome));
      const fits = end - start > 0.012 + 0.013 * count.length;
      const bar = { row: label(row.name), outcome: kind, count, start, end, view: { ...row.view, outcome } };
      return { ...bar, middle: (start + end) / 2, ink, text: fits ? count : "" };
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
          x: rateAxis("start", `Share of ${unit}`),
          x2: { field: "end" },
          color: { field: "outcome", type: "nominal", scale },
          tooltip: tooltipOf({ row: "of", outcome: "outcome", count: "count" }),
        },
      },
      {
        mark: { type: "text", fontWeight: "bold" },
        encoding: {
          x: { field: "middle", type: "quantitative" },
          text: TEXT,
          fill: { field: "ink", type: "nominal", scale: null },
        },
      },
    ],
  });
}

export function outcomesChart(summary: Summary): Chart {
  const rows = summary.steps.map((step) => ({
    steps: [step],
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
  const start = { step: "(start)", rate: 1, low: 1, high: 1, product };
  const points = summary.steps.map(({ name, rate, survival }) => {
    product *= rate ?? 1;
    const [low, high] = survival.interval ?? [];
    return { step: label(name), rate: survival.rate, low, high, view: { outcome: "survived", at: name }, product };
  });
  const hasRoom = points.length <= MOST_LABELLED;
  const values = [start, ...points].map((one) => ({ ...one, text: percent(one.rate), expected: percent(one.product) }));
  const scale = { domain: [measured, expected], range: [COLOURS.blue, COLOURS.orange] };
  const y = (field: string) => rateAxis(field, "Share of documents");
  const axis = { labelAngle: -30, labelOverlap: !hasRoom };
  const tooltip = tooltipOf({ step: "step", text: "can still pass", expected: "product" });
  return chart("survival", captionOf(summary, "Survival along the chain"), {
    height: 280,
    data: { values },
    encoding: {
      x: { field: "step", type: "ordinal", sort: null, title: null, scale: { type: "point", padding: 0.4 }, axis },
    },
    layer: [
      bandLayer("Share of documents"),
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
        mark: { type: "circle", size: hasRoom ? 70 : 25, opacity: 1, fill: COLOURS.blue },
        encoding: { y: y("rate"), tooltip },
      },
      ...(hasRoom ? [{ mark: FIGURE_ON_LINE, encoding: { y: y("rate"), text: TEXT } }] : []),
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
  const scale = { domain: [0, Math.min(1, Math.max(0.1, longest * 1.2))] };
  const x = { ...rateAxis("share", "Share of documents: the most that a fix could gain"), scale };
  const caption = captionOf(summary, "Which step lost each failed document");
  return rowChart("blame", caption, values.length > MOST_LABELLED ? 20 : 28, {
    data: { values },
    encoding: { y: ROW_AXIS, x },
    layer: [
      {
        mark: { type: "bar", color: COLOURS.red, height: { band: 0.8 } },
        encoding: { tooltip: tooltipOf({ row: "step", text: "lost" }) },
      },
      { mark: { type: "text", align: "left", dx: 6 }, encoding: { text: TEXT } },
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
  const y = rateAxis("rate", "pass^k");
  const axis = { labelAngle: 0, labelOverlap: true };
  const tooltip = tooltipOf({ k: "k", text: "pass^k" });
  const figures = { mark: { type: "text", dy: -13, fontWeight: "bold" } as const, encoding: { y, text: TEXT } };
  const caption = captionOf(summary, "The chance that k tries of a document all pass", " · 95% interval shaded");
  return chart("pass-k", caption, {
    height: 260,
    data: { values },
    encoding: { x: { field: "k", type: "ordinal", title: "k", scale: { type: "point", padding: 0.3 }, axis } },
    layer: [
      bandLayer("pass^k"),
      { mark: { type: "line", color: COLOURS.blue, strokeWidth: 3 }, encoding: { y } },
      { mark: { type: "circle", size: 70, opacity: 1, color: COLOURS.blue }, encoding: { y, tooltip } },
      ...(values.length <= MOST_LABELLED ? [figures] : []),
    ],
  });
}

export function confidenceChart(summary: Summary, curve: ConfidenceSummary["curve"]): Chart {
  const values = curve.map(({ threshold, accepted, wrong }) => {
    const [low, high] = wilson(wrong, accepted) ?? [];
    return { share: accepted / summary.endToEnd.total, rate: wrong / accepted, low, high, threshold, accepted, wrong };
  });
  const y = rateAxis("rate", "Wrong among those accepted");
  const tooltip = tooltipOf({ threshold: "least confidence", accepted: "accepted", wrong: "wrong" });
  return chart(
    "confidence",
    captionOf(summary, "The error, if only the most confident answers are accepted", " · 95% interval shaded"),
    {
      height: 260,
      data: { values },
      encoding: { x: rateAxis("share", "Share of documents accepted") },
      layer: [
        bandLayer(y.title),
        { mark: { type: "line", color: COLOURS.blue, strokeWidth: 3 }, encoding: { y } },
        { mark: { type: "circle", size: 25, opacity: 1, color: COLOURS.blue }, encoding: { y, tooltip } },
      ],
    },
  );
}
