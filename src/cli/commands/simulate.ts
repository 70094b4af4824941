import { join } from "node:path";
import { z } from "zod";
import { simulate as forecast, type Scenario, scenarioFrom } from "../../analysis/simulation.js";
import { loadRun } from "../../analysis/trials/run-log.js";
import { SetupError } from "../../base/errors.js";
import { oneTo } from "../../base/lists.js";
import { numberFrom, parseSettings, wholeNumber } from "../../base/settings.js";
import { documentSettings } from "../../documents/settings.js";
import { saveCalculator } from "../../report/html/calculator-page.js";
import { simulationReport } from "../../report/simulation-report.js";
import { MOST_STEPS } from "../../stats/compound.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { OutputFlags } from "../flags.js";
import { printResult } from "../output.js";
import { RUNS_FOLDER, reportStem } from "../paths.js";
import { saveReport } from "../save-report.js";

const rate = numberFrom(0, 1).optional();
const simulateSettings = z.object({
  accuracy: rate,
  steps: wholeNumber(1, MOST_STEPS).optional(),
  visible: rate,
  recall: rate,
  falseFlags: rate,
  from: z.string().optional(),
  trials: wholeNumber(1, 1_000_000).default(10_000),
  seed: documentSettings.shape.seed,
});

const TEXTBOOK = { accuracy: 0.85, steps: 10, recall: 0.9, falseFlags: 0 };

function scenarioOf({
  accuracy,
  steps,
  visible,
  recall,
  falseFlags,
  from,
}: z.output<typeof simulateSettings>): Scenario {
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

export async function simulate(flags: OutputFlags): Promise<ExitCode> {
  const settings = parseSettings(simulateSettings, flags);
  const scenario = scenarioOf(settings);
  const simulation = forecast(scenario, settings.trials, settings.seed);
  const page = simulationReport(simulation);
  const stem = reportStem(flags.out ?? join(RUNS_FOLDER, "simulate"));
  const { Report: report } = await saveReport(page, stem, false);
  const calculator = flags.html ? saveCalculator(scenario, stem) : undefined;
  printResult(flags.json, simulation, page.slice(1), { Report: report, Page: calculator });
  return EXIT.done;
}
