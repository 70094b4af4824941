// The script of `simulate --html`. Its figures come from the functions that the command calls.
import type { Scenario } from "../analysis/simulation.js";
import { count, oneTo, present } from "../base/lists.js";
import { figure, percent } from "../report/figures.js";
import { blockHtml } from "../report/html/blocks.js";
import { html } from "../report/html/markup.js";
import {
  accuracyNeeded,
  chainForecast,
  type Forecast,
  MOST_CALLS_SHOWN,
  priceOf,
  STRATEGIES,
  type Strategy,
} from "../stats/compound.js";
import { curvesHtml } from "./curves.js";
import { fill, find, markOverflows, pageData } from "./dom.js";
import { afterInput, fragmentOf, movedAt, showValues, slidersHtml, stepsOf, valuesOf } from "./sliders.js";
import { showTooltips } from "./tooltips.js";

const scenario = pageData<Scenario>();
const PRESET =
  "Each step keeps its own odds from the run, until you move a slider: that then holds for every step that a model does. A longer chain repeats the run's steps.";
fill(
  find("#calculator"),
  html`${scenario.from !== null && html`<p>${PRESET}</p>`}<form id="sliders">${slidersHtml(scenario)}</form><div id="forecast" role="status"></div><div class="charts"><figure id="success" tabindex="0"></figure><figure id="cost" tabindex="0"></figure></div>`,
);
const sliders = find("#sliders");
let moved = movedAt(location.hash, scenario);

/** The accuracy that the target asks of each step that a model does. */
function neededText(strategy: Strategy): string {
  const { target, ...odds } = valuesOf(scenario, moved);
  const byModel = count(stepsOf(scenario, moved), ({ byCode }) => !byCode);
  return byModel === 0 ? figure(null) : `${figure(accuracyNeeded(target, byModel, odds, strategy) * 100, 2)}%`;
}

function draw(typedIn?: EventTarget | null): void {
  showValues(sliders, scenario, moved, typedIn);
  const steps = stepsOf(scenario, moved);
  const forecasts = STRATEGIES.map((name) => ({ name, lengths: chainForecast(steps, name) }));
  const rows = forecasts.map(({ name, lengths }) => {
    const last = present(lengths.at(-1), "length");
    const price = priceOf(last);
    const beyond = last.success > 0 && last.calls > 0 ? `over ${figure(MOST_CALLS_SHOWN)}` : figure(null);
    const cost = [figure(last.calls, 1), price === null ? beyond : figure(price, 1)];
    return [name, { strong: percent(last.success) }, { strong: neededText(name) }, ...cost];
  });
  const columns = [
    "Mitigation",
    ">Chains that succeed",
    `>For ${percent(valuesOf(scenario, moved).target)}, a step needs`,
    ">Calls a chain",
    ">Calls a success",
  ];
  fill(find("#forecast"), blockHtml({ kind: "table", columns, rows }));
  markOverflows();

  const seriesOf = (value: (forecast: Forecast) => number | null) =>
    forecasts.map(({ name, lengths }) => ({ name, values: lengths.map(value) }));
  const prices = seriesOf(priceOf);
  const decades = Math.ceil(Math.log10(Math.max(10, ...prices.flatMap(({ values }) => values.map((n) => n ?? 1)))));
  const charts = {
    "#success": {
      title: "Simulated: chains that succeed",
      series: seriesOf(({ success }) => success),
      ticks: [0, 0.25, 0.5, 0.75, 1],
      place: (rate: number) => rate,
      tickText: (rate: number) => `${rate * 100}%`,
      valueText: percent,
    },
    "#cost": {
      title: "Simulated: calls per successful chain (log scale)",
      series: prices,
      ticks: oneTo(decades + 1).map((n) => 10 ** (n - 1)),
      place: (calls: number) => Math.log10(calls) / decades,
      tickText: (calls: number) => calls.toLocaleString("en-US", { notation: "compact" }),
      valueText: (calls: number) => `${figure(calls, 1)} calls`,
    },
  };
  for (const [id, curves] of Object.entries(charts)) fill(find(id), curvesHtml(curves, find(id).clientWidth));
}

// Browsers limit how often the address may change, so it follows once a slider is let go.
const share = (): void => history.replaceState(null, "", fragmentOf(moved));

sliders.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement) moved = afterInput(target, scenario, moved);
  draw(target);
  if (target instanceof HTMLInputElement && target.type === "number") share();
});
sliders.addEventListener("change", () => {
  draw();
  share();
});
sliders.addEventListener("submit", (event) => event.preventDefault());
find("button", sliders).addEventListener("click", () => {
  moved = {};
  draw();
  share();
});
addEventListener("hashchange", () => {
  moved = movedAt(location.hash, scenario);
  draw();
});
addEventListener("resize", () => draw(document.activeElement));
showTooltips();
draw();
