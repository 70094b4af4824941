import { z } from "zod";
import { comparePairs } from "../../analysis/compare/comparison.js";
import { isComplete } from "../../analysis/summary/summary.js";
import { SetupError } from "../../base/errors.js";
import { present } from "../../base/lists.js";
import { parseSettings } from "../../base/settings.js";
import { modelName } from "../../models/settings.js";
import { flagsFor } from "../../program/source-hash.js";
import { requirePagePath } from "../../report/html/html-file.js";
import { optimizeReport, optimizeSummary } from "../../report/optimize/optimize-report.js";
import { figure } from "../../report/page/figures.js";
import { code, paragraph, table, warning } from "../../report/page/page.js";
import { requireReportPath } from "../../report/page/save-page.js";
import { modelsFrom } from "../../run/model-sources.js";
import { optimize as search } from "../../workflows/optimize/optimize.js";
import { SearchStopped } from "../../workflows/optimize/option-tester.js";
import { planSearch, type SearchPlan, setupPathOf, stemOfSetup, tooFewFor } from "../../workflows/optimize/plan.js";
import { optimizeSettings } from "../../workflows/optimize/settings.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { Flags } from "../flags.js";
import { loadChain, originOf } from "../load.js";
import { commandLine, printResult } from "../output.js";
import { publishRun } from "../publish-run.js";
import { saveReport } from "../save-report.js";
import { conclude, supervised } from "../supervise.js";

export async function optimize(flags: Flags): Promise<ExitCode> {
  const schema = optimizeSettings.extend({ models: z.array(modelName).default([]) });
  const { models: modelNames, ...settings } = parseSettings(schema, flags);
  const access = modelsFrom(flags);
  if (modelNames.length > 0 === (access.mock !== undefined)) {
    throw new SetupError("Name the models with --models a,b, cheapest first, or try it with --mock, but not both.");
  }
  const chain = await loadChain(flags);
  const origin = originOf(flags);
  if (settings.dryRun) return preview(await planSearch(chain, modelNames, settings), flags.json);

  const stem = stemOfSetup(setupPathOf(chain, settings.out));
  requireReportPath(stem);
  requirePagePath(stem);
  const { result: found, stop } = await supervised(settings, (watchdog, signal, progress) => {
    const inputs = { ...access, chain, origin, modelNames, watchdog, signal, onProgress: progress.update };
    return search(inputs, settings).catch((error) => (error instanceof SearchStopped ? error : Promise.reject(error)));
  });
  if (found instanceof SearchStopped) return conclude(false, stop, found.message);

  const { result, runs } = found;
  for (const { log, path } of Object.values(runs)) await publishRun(log, path);
  const server = ["host", "api", "weights"].flatMap((flag) =>
    typeof flags[flag] === "string" ? [`--${flag}`, flags[flag]] : [],
  );
  const applyFlags = ["--setup", result.setup, ...flagsFor("--chain", origin), ...server];
  const facts = {
    ...found,
    target: settings.target,
    countSlips: settings.countSlips,
    pair: present(comparePairs([[runs.baseline.log, runs.confirmed.log]])[0], "pair"),
    applyCommand: commandLine(["apply", ...applyFlags, "--documents", "PATH"]),
  };
  const logs = [
    { name: "optimized", path: runs.confirmed.path },
    { name: "bare", path: runs.baseline.path },
  ];
  const saved = await saveReport(optimizeReport(facts), stem, { logs });
  const paths = { "Set-up": result.setup, ...saved, Log: runs.confirmed.path };
  printResult(flags.json, result, optimizeSummary(facts), paths);
  const summaries = [result.confirmed, result.baseline];
  return conclude(summaries.every(isComplete), stop, summaries.flatMap(({ infra }) => infra)[0]?.example);
}

const kindsIn = (options: readonly { mitigation?: string }[]): string[] => [
  ...new Set(options.flatMap(({ mitigation = "none" }) => mitigation.split(","))),
];

function preview(plan: SearchPlan, json: boolean | undefined): ExitCode {
  const { options, calls, tuners, teachers, fresh: docs, settings, split } = plan;
  const steps = plan.steps.map(({ visible: { name } }, index) => ({
    name,
    options: options[index]?.map(({ model = null, mitigation }) => ({ model, mitigation })) ?? [],
  }));
  printResult(json, { steps, tune: tuners.length, docs, fewestCalls: calls.fewest, mostCalls: calls.most }, [
    table(
      ["Step", ">Options", "Made of"],
      steps.map((step) => [code(step.name), figure(step.options.length), kindsIn(step.options).join(", ")]),
    ),
    paragraph(
      `The search takes ${figure(calls.fewest)} to ${figure(calls.most)} calls on ${tuners.length} documents, with examples from ${teachers.length} others. Then the winner runs on up to ${docs} fresh ones, and the bare chain on the first of those.`,
    ),
    ...[...split.warnings, ...tooFewFor(settings.target, docs)].map(warning),
  ]);
  return EXIT.done;
}
