import type { Simulation } from "../../analysis/simulation.js";
import { priceOf, STRATEGIES } from "../../stats/compound.js";
import { figure, percent } from "../page/figures.js";
import type { Chart } from "../page/page.js";
import { point, rateAxis, seriesBy, tooltipOf } from "./marks.js";
import { chart } from "./theme.js";

const LOG_TICKS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 3 * power]);
const LINE = { type: "line", strokeWidth: 2.5 } as const;
const END_LABEL = { type: "text", align: "left", dx: 10, fontWeight: "bold", fontSize: 13 } as const;

/** The last point of each line, but for those whose label would cover an earlier one. */
function lineEnds<Value>(values: Value[], heightOf: (value: Value) => number, gap: number): { values: Value[] } {
  const last = values.slice(-STRATEGIES.length);
  const isApart = (a: Value, b: Value): boolean => Math.abs(heightOf(a) - heightOf(b)) > gap;
  return { values: last.filter((value, index) => last.slice(0, index).every((other) => isApart(other, value))) };
}

export function simulationCharts({ lengths }: Simulation, subtitle: string): Chart[] {
  const values = lengths.flatMap((length) =>
    STRATEGIES.map((strategy) => {
      const { success, monteCarlo } = length[strategy];
      const perSuccess = priceOf(length[strategy]);
      const texts = { rate: percent(success), played: percent(monteCarlo), price: figure(perSuccess, 1) };
      return { steps: length.steps, strategy, success, monteCarlo, perSuccess, ...texts };
    }),
  );
  const { color, shape } = seriesBy("strategy", [...STRATEGIES]);
  const x = {
    field: "steps",
    type: "quantitative" as const,
    title: "Steps in the chain",
    scale: { domain: [1, Math.max(2, lengths.length)], nice: false },
    axis: { tickMinStep: 1, format: "d", grid: false },
  };
  const frame = { height: 300, data: { values }, encoding: { x, color } };
  const mark = point(lengths.length > 30 ? 15 : 70);
  const tooltip = (lines: Record<string, string>) => tooltipOf({ strategy: "strategy", steps: "steps", ...lines });

  const rate = (field: string) => rateAxis(field, "Chains that succeed");
  const rateEnds = lineEnds(values, ({ success }) => success, 0.04);
  const rateLayers = [
    { mark: LINE, encoding: { y: rate("success") } },
    { mark, encoding: { y: rate("monteCarlo"), shape, tooltip: tooltip({ rate: "formula", played: "Monte Carlo" }) } },
    { data: rateEnds, mark: END_LABEL, encoding: { y: rate("success"), text: { field: "rate" } } },
  ];

  const price = {
    field: "perSuccess",
    type: "quantitative",
    title: "Calls per successful chain (log scale)",
    scale: { type: "log" },
    axis: { values: LOG_TICKS, format: "~s" },
  } as const;
  const priceEnds = lineEnds(values, ({ perSuccess }) => Math.log10(perSuccess ?? 1), 0.08);
  const priceLayers = [
    { mark: LINE, encoding: { y: price } },
    { mark, encoding: { y: price, shape, tooltip: tooltip({ price: "calls" }) } },
    { data: priceEnds, mark: END_LABEL, encoding: { y: price, text: { field: "price" } } },
  ];

  const withKey = `${subtitle} · lines: the formula; marks: Monte Carlo`;
  return [
    chart(
      "success",
      { title: "Small errors compound", subtitle: withKey, simulated: true },
      { ...frame, layer: rateLayers },
    ),
    chart("cost", { title: "What a success costs", subtitle, simulated: true }, { ...frame, layer: priceLayers }),
  ];
}
