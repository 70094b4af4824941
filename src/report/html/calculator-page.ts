import type { Scenario } from "../../analysis/simulation.js";
import { heading } from "../page/page.js";
import { ASSUMPTIONS, FORECAST_WARNING, measuredOdds } from "../simulation-report.js";
import { proseHtml } from "./blocks.js";
import { saveHtml } from "./html-file.js";
import { html } from "./markup.js";

const TITLE = "chaingrade: what small errors do to a chain";

/** The compound model with sliders, which start at the scenario. Returns the path. */
export function saveCalculator(scenario: Scenario, stem: string): string {
  const opening = proseHtml([heading(1, TITLE), FORECAST_WARNING]);
  return saveHtml(stem, {
    title: TITLE,
    body: html`${opening}<section id="calculator"><noscript><p class="warning">The calculator needs JavaScript.</p></noscript></section><p>${ASSUMPTIONS}</p>${proseHtml(measuredOdds(scenario))}`,
    script: "calculator",
    data: scenario,
  });
}
