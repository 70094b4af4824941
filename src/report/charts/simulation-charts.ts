import type { Simulation } from "../../analysis/simulation.js";
import { priceOf, STRATEGIES } from "../../stats/compound.js";
import { figure, percent } from "../page/figures.js";
import type { Chart } from "../page/page.js";
import { chart, RATE_AXIS, SERIES, SHAPES } from "./theme.js";

export function simulationCharts({ lengths }: Simulation, subtitle: string): Chart[] {
  const values = lengths.flatMap((length) =>
    STRATEGIES.map((strategy) => {
      const { success, monteCarlo } = length[strategy];
      const perSuccess = priceOf(length[strategy]);
      return {
        steps: length.steps,
        strategy,
        success,
        monteCarlo,
        perSuccess,
        rate: percent(success),
        played: percent(monteCarlo),
        price: figure(perSuccess, 1),
      };
    }),
  );
  const domain = [...STRATEGIES];
  const series = { field: "strategy", type: "nominal" } as const;
  const encoding = {
    x: {
      field: "steps",
      type: "quantitative" as const,
      title: "Steps in the chain",
      scale: { domain: [1, Math.max(2, lengths.length)], nice: false },
      axis: { tickMinStep: 1, format: "d", grid: false },
    },
    color: { ...series, scale: { domain, range: SERIES } },
  };
  const shape = { ...series, scale: { domain, range: SHAPES } };
  const marks = { type: "point", filled: true, size: lengths.length > 30 ? 15 : 70, opacity: 1 } as const;
  const rate = (field: string) => ({ field, ...RATE_AXIS, title: "Chains that succeed" });
  const ticks = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 3 * power]);
  const price = {
    field: "perSuccess",
    type: "quantitative",
    title: "Calls per successful chain (log scale)",
    scale: { type: "log" },
    axis: { values: ticks, format: "~s" },
  } as const;
  // Labels at the ends of the lines, where they do not cover each other.
  const ends = (field: "rate" | "price", place: (value: (typeof values)[number]) => number, gap: number) => {
    const last = values.slice(-STRATEGIES.length);
    return {
      data: {
        values: last.filter((value, index) =>
          last.slice(0, index).every((other) => Math.abs(place(other) - place(value)) > gap),
        ),
      },
      mark: { type: "text", align: "left", dx: 10, fontWeight: "bold", fontSize: 13 } as const,
      text: { field },
    };
  };
  const rateEnds = ends("rate", ({ success }) => success, 0.04);
  const priceEnds = ends("price", ({ perSuccess }) => Math.log10(perSuccess ?? 1), 0.08);
  return [
    chart(
      "success",
      {
        title: "Small errors compound",
        subtitle: `${subtitle} · lines: the formula; marks: Monte Carlo`,
        simulated: true,
      },
      {
        height: 300,
        data: { values },
        encoding,
        layer: [
          { mark: { type: "line", strokeWidth: 2.5 }, encoding: { y: rate("success") } },
          {
            mark: marks,
            encoding: {
              y: rate("monteCarlo"),
              shape,
              tooltip: [
                series,
                { field: "steps" },
                { field: "rate", title: "formula" },
                { field: "played", title: "Monte Carlo" },
              ],
            },
          },
          { data: rateEnds.data, mark: rateEnds.mark, encoding: { y: rate("success"), text: rateEnds.text } },
        ],
      },
    ),
    chart(
      "cost",
      { title: "What a success costs", subtitle, simulated: true },
      {
        height: 300,
        data: { values },
        encoding,
        layer: [
          { mark: { type: "line", strokeWidth: 2.5 }, encoding: { y: price } },
          {
            mark: marks,
            encoding: { y: price, shape, tooltip: [series, { field: "steps" }, { field: "price", title: "calls" }] },
          },
          { data: priceEnds.data, mark: priceEnds.mark, encoding: { y: price, text: priceEnds.text } },
        ],
      },
    ),
  ];
}
