import type { Scenario, Simulation } from "../analysis/simulation.js";
import { present } from "../base/lists.js";
import { listed, plural } from "../base/words.js";
import { STRATEGIES } from "../stats/compound.js";
import { simulationCharts } from "./charts/simulation-charts.js";
import { figure, finePercent, givenPercent, percent, runLabel } from "./page/figures.js";
import { type Block, code, heading, type Page, paragraph, strong, table, warning } from "./page/page.js";

export const FORECAST_WARNING = warning("Simulated: a forecast from a formula, not a measurement of any model.");
export const ASSUMPTIONS =
  "This assumes two attempts, that every failure is fatal, and that a second attempt is as likely to be right as a first. Real models often repeat their mistake.";

export function simulationReport(simulation: Simulation): Page {
  const { steps, lengths, from, overall, trials, seed } = simulation;
  const last = present(lengths.at(-1), "length");
  const odds = from ? `odds from ${runLabel(from.run)}` : `each step ${givenPercent(steps[0]?.accuracy ?? 0)} right`;
  // Odds from a run are estimates, and are rounded as such. Any others were typed.
  const verifierOdds = (key: "recall" | "falseFlags"): string =>
    (from && !from.assumed.includes(key) ? percent : givenPercent)(overall[key]);
  const rows = lengths.map((length) => [
    String(length.steps),
    ...STRATEGIES.flatMap((strategy) => [
      percent(length[strategy].success),
      percent(length[strategy].monteCarlo),
      figure(length[strategy].calls, 1),
    ]),
  ]);
  const needed = simulation.accuracyNeeded.map((row) => [
    percent(row.target),
    String(row.steps),
    ...STRATEGIES.map((strategy) => finePercent(row[strategy])),
  ]);
  return [
    heading(1, "chaingrade: the compound model"),
    FORECAST_WARNING,
    paragraph(
      strong(`${plural(steps.length, "step")}, ${odds}: ${percent(last.none.success)} of chains succeed.`),
      `With retry ${percent(last.retry.success)} do, at ${figure(last.retry.calls, 1)} calls a chain; with verify ${percent(last.verify.success)}, at ${figure(last.verify.calls, 1)}.`,
    ),
    paragraph(
      ASSUMPTIONS,
      from && overall.visible === null
        ? "No first answer of that run failed."
        : overall.visible === null
          ? "It is generous to retry, which here sees every failure: set --visible to the share that code can see."
          : `Code sees ${(from ? percent : givenPercent)(overall.visible)} of failures.`,
      `The verifier fails ${verifierOdds("recall")} of wrong answers and ${verifierOdds("falseFlags")} of right ones.`,
    ),
    ...measuredOdds(simulation),
    ...simulationCharts(simulation, odds),
    heading(2, "Success by length"),
    table([">Steps", ...STRATEGIES.flatMap((strategy) => [`>${strategy}`, ">Monte Carlo", ">Calls"])], rows),
    paragraph(`The Monte Carlo plays ${plural(trials, "chain")} for each mitigation, from seed ${seed}.`),
    heading(2, "The accuracy that each step needs"),
    table([">For", ">At steps", ...STRATEGIES.map((strategy) => `>${strategy}`)], needed),
  ];
}

export function measuredOdds({ from, steps }: Scenario): Block[] {
  if (!from) return [];
  const assumed = from.assumed.map((key) => (key === "recall" ? "recall" : "false-flag rate"));
  const rows = steps.map((step) => [
    code(step.name ?? ""),
    ...[step.accuracy, step.accuracy < 1 ? step.visible : null, step.recall, step.falseFlags].map(percent),
  ]);
  return [
    heading(2, "The odds of each step"),
    paragraph(
      `From the first answers on ${plural(from.documents, "document")} of ${from.run.simulated ? "a simulated run" : runLabel(from.run)}, which itself passed ${percent(from.rate)}.`,
      "Few documents give rough odds, and a step that was never right stays at 0% whatever is tried.",
      assumed.length > 0 &&
        `The verifier's ${listed(assumed)} ${assumed.length > 1 ? "are" : "is"} assumed, not measured: a run with verify would measure ${assumed.length > 1 ? "them" : "it"}.`,
    ),
    table(["Step", ">Right", ">Failures that code sees", ">Recall", ">False flags"], rows),
  ];
}
