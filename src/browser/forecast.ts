// The calculator's two tables. Each has its own accuracy, and the costs at that accuracy.
import type { Scenario } from "../analysis/simulation.js";
import { count, oneTo, present } from "../base/lists.js";
import { blockHtml } from "../report/html/blocks.js";
import { type Html, html } from "../report/html/markup.js";
import { figure, finePercent, givenPercent, NO_DATA, percent } from "../report/page/figures.js";
import { strong, type Text, table } from "../report/page/page.js";
import {
  accuracyNeeded,
  chainForecast,
  type Forecast,
  MOST_CALLS_SHOWN,
  priceOf,
  STRATEGIES,
  type StepOdds,
  type Strategy,
} from "../stats/compound.js";
import { type ChangedInputs, stepsOf, valuesOf } from "./calculator-inputs.js";

const BLANK = [NO_DATA, NO_DATA, NO_DATA];

const wholeChain = (steps: readonly StepOdds[], strategy: Strategy): Forecast =>
  present(chainForecast(steps, strategy).at(-1), "length");

function costCells(forecast: Forecast): string[] {
  const price = priceOf(forecast);
  const beyond = forecast.success > 0 && forecast.calls > 0 ? `over ${figure(MOST_CALLS_SHOWN)}` : NO_DATA;
  return [figure(forecast.calls, 1), price === null ? beyond : figure(price, 1)];
}

function asSet(scenario: Scenario, moved: ChangedInputs, strategy: Strategy): Text[] {
  const forecast = wholeChain(stepsOf(scenario, moved), strategy);
  return [strong(percent(forecast.success)), ...costCells(forecast)];
}

/** The accuracy that the target asks of each step that a model does. */
function atTarget(scenario: Scenario, moved: ChangedInputs, strategy: Strategy): Text[] {
  const { target, ...odds } = valuesOf(scenario, moved);
  const byModel = count(stepsOf(scenario, moved), ({ byCode }) => !byCode);
  if (byModel === 0) return BLANK;
  const accuracy = accuracyNeeded(target, byModel, odds, strategy);
  const steps = oneTo(byModel).map(() => ({ ...odds, accuracy }));
  return [strong(finePercent(accuracy)), ...costCells(wholeChain(steps, strategy))];
}

function titlesOf(scenario: Scenario, moved: ChangedInputs | undefined): string[] {
  if (!moved) return ["No forecast: correct the marked input", "No target figures either"];
  const { accuracy, target } = valuesOf(scenario, moved);
  const hasOwnOdds = scenario.from !== null && moved.accuracy === undefined;
  return [
    hasOwnOdds ? "With each step as right as in the run" : `With each step ${givenPercent(accuracy)} right`,
    `For ${givenPercent(target)} of chains to succeed`,
  ];
}

/** Without `moved` the tables are blank, since any figure in them would be for something that was not typed. */
export function forecastHtml(scenario: Scenario, moved: ChangedInputs | undefined): Html {
  const titles = titlesOf(scenario, moved);
  const tables = [
    { id: "as-set", column: ">Chains that succeed", cellsOf: asSet },
    { id: "at-target", column: ">Each step needs", cellsOf: atTarget },
  ].map(({ id, column, cellsOf }, index) => {
    const rows = STRATEGIES.map((name) => [name, ...(moved ? cellsOf(scenario, moved, name) : BLANK)]);
    const columns = ["Mitigation", column, ">Calls a chain", ">Calls a success"];
    return html`<section id="${id}"><h2>${titles[index]}</h2>${blockHtml(table(columns, rows))}</section>`;
  });
  return html`${tables}`;
}
