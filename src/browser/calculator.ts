// The script of `simulate --html`. Its figures come from the functions that the command calls.
import type { Scenario } from "../analysis/simulation.js";
import { oneTo } from "../base/lists.js";
import { html } from "../report/html/markup.js";
import { figure, percent } from "../report/page/figures.js";
import { chainForecast, type Forecast, priceOf, STRATEGIES } from "../stats/compound.js";
import { type ChangedInputs, changedInputsOf, fragmentOf, stepsOf, typedAt } from "./calculator-inputs.js";
import { curvesHtml } from "./curves.js";
import { fill, find, markOverflows, pageData } from "./dom.js";
import { forecastHtml } from "./forecast.js";
import { afterInput, showValues, slidersHtml } from "./sliders.js";
import { showTooltips } from "./tooltips.js";

const scenario = pageData<Scenario>();
const PRESET =
  "Each step keeps its own odds from the run, until you move a slider: that then holds for every step that a model does. A longer chain repeats the run's steps.";
fill(
  find("#calculator"),
  html`${scenario.from !== null && html`<p>${PRESET}</p>`}<div><div id="forecast" role="status"></div><form id="sliders">${slidersHtml(scenario)}</form></div><div class="charts"><figure id="success" tabindex="0"></figure><figure id="cost" tabindex="0"></figure></div>`,
);
const sliders = find("#sliders");
let typed = typedAt(location.hash);

function draw(): void {
  showValues(sliders, scenario, typed);
  const moved = changedInputsOf(typed);
  fill(find("#forecast"), forecastHtml(scenario, moved));
  markOverflows();
  // The charts keep their room, so that the page does not jump while a number is half typed.
  find(".charts").style.visibility = moved ? "" : "hidden";
  if (moved) drawCharts(moved);
}

function drawCharts(moved: ChangedInputs): void {
  const steps = stepsOf(scenario, moved);
  const forecasts = STRATEGIES.map((name) => ({ name, lengths: chainForecast(steps, name) }));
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
const share = (): void => history.replaceState(null, "", fragmentOf(typed));

sliders.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  typed = afterInput(target, scenario, typed);
  draw();
  if (target.type === "text") share();
});
sliders.addEventListener("change", share);
sliders.addEventListener("submit", (event) => event.preventDefault());
find("button", sliders).addEventListener("click", () => {
  typed = {};
  draw();
  share();
});
addEventListener("hashchange", () => {
  typed = typedAt(location.hash);
  draw();
});
addEventListener("resize", draw);
showTooltips();
draw();
