import type { z } from "zod";
import { simulate as forecast, type Scenario, scenarioFrom } from "../../analysis/simulation.js";
import { loadRun } from "../../analysis/trials/run-log.js";
import { SetupError } from "../../base/errors.js";
import { oneTo } from "../../base/lists.js";
import { parseSettings } from "../../base/settings.js";
import { saveCalculator } from "../../report/html/calculator-page.js";
import { simulationReport } from "../../report/simulation-report.js";
import { simulateSettings, TEXTBOOK } from "../command-settings.js";
import type { Flags } from "../flags.js";
import { printResult } from "../output.js";
import { reportStem } from "../paths.js";
import { saveReport } from "../save-report.js";

function scenarioOf(settings: z.output<typeof simulateSettings>): Scenario {
  const { accuracy, steps, visible, recall, falseFlags, from } = settings;
  if (from !== undefined) {
    if ((accuracy ?? steps ?? visible) !== undefined) {
      throw new SetupError("--from takes the accuracy, the steps and --visible from the log. Leave them out.");
    }
    return scenarioFrom(loadRun(from), { recall, falseFlags }, TEXTBOOK);
  }
  const overall = {
    visible: visible ?? null,
    recall: recall ?? TEXTBOOK.recall,
    falseFlags: falseFlags ?? TEXTBOOK.falseFlags,
  };
  return {
    steps: oneTo(steps ?? TEXTBOOK.steps).map(() => ({ accuracy: accuracy ?? TEXTBOOK.accuracy, ...overall })),
    overall,
    from: null,
  };
}

export async function simulate(flags: Flags): Promise<void> {
  const settings = parseSettings(simulateSettings, flags);
  const scenario = scenarioOf(settings);
  const simulation = forecast(scenario, settings.trials, settings.seed);
  const page = simulationReport(simulation);
  const stem = reportStem(settings.out);
  const { Report: report } = await saveReport(page, stem, false);
  const calculator = flags.html ? saveCalculator(scenario, stem) : undefined;
  printResult(flags.json, simulation, page.slice(1), { Report: report, Page: calculator });
}
