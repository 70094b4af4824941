import { z } from "zod";
import { comparePairs } from "../../analysis/compare/comparison.js";
import { isComplete } from "../../analysis/summary/summary.js";
import type { SheetFields } from "../../answer/setup/fields.js";
import { stemOfSetup } from "../../answer/setup/setup-file.js";
import { SetupError } from "../../base/errors.js";
import { present } from "../../base/lists.js";
import { parseSettings } from "../../base/settings.js";
import { modelName } from "../../models/settings.js";
import { searcherOf, subjectOf } from "../../program/subject-of.js";
import { requirePagePath } from "../../report/html/html-file.js";
import { doubtfulSection, fieldsTable } from "../../report/optimize/optimize-data.js";
import { optimizeReport, optimizeSummary } from "../../report/optimize/optimize-report.js";
import { figure } from "../../report/page/figures.js";
import { code, paragraph, table, warning } from "../../report/page/page.js";
import { requireReportPath } from "../../report/page/save-page.js";
import { modelsFrom } from "../../run/model-sources.js";
import { optimizeSettings } from "../../search/settings.js";
import { SearchStopped } from "../../search/trials.js";
import type { Optimization } from "../../workflows/optimize/optimize.js";
import { optimize as search } from "../../workflows/optimize/optimize.js";
import { planSearch, type SearchPlan, setupPathOf, tooFewFor } from "../../workflows/optimize/plan.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { Flags } from "../flags.js";
import { loadDefined } from "../load.js";
import { commandLine, printResult } from "../output.js";
import { publishRun } from "../publish-run.js";
import { saveReport } from "../save-report.js";
import { conclude, supervised } from "../supervise.js";

export const optimize = (flags: Flags): Promise<ExitCode> => runOptimizeCommand(flags);

export async function runOptimizeCommand(flags: Flags, onFound?: (found: Optimization) => void): Promise<ExitCode> {
  const settings = parseSettings(optimizeSettings, flags);
  const { models: modelNames } = parseSettings(z.object({ models: z.array(modelName).default([]) }), flags);
  const access = modelsFrom(flags);
  if (modelNames.length > 0 === (access.mock !== undefined)) {
    throw new SetupError("Name the models with --models a,b, cheapest first, or try it with --mock, but not both.");
  }
  const { defined, origin } = await loadDefined(flags);
  const subject = await subjectOf(defined, origin);
  const searched = { subject, searcher: await searcherOf(defined, subject, origin), modelNames };
  if (settings.dryRun) return preview(await planSearch(searched, settings), searched.searcher.fields, flags.json);

  const stem = stemOfSetup(setupPathOf(subject, settings.out));
  requireReportPath(stem);
  requirePagePath(stem);
  const { result: found, stop } = await supervised(settings, (watchdog, signal, progress) => {
    const inputs = { ...access, ...searched, watchdog, signal, onProgress: progress.update };
    return search(inputs, settings).catch((error) => (error instanceof SearchStopped ? error : Promise.reject(error)));
  });
  if (found instanceof SearchStopped) return conclude(false, stop, found.message);

  onFound?.(found);
  const { result, runs } = found;
  for (const { log, path } of Object.values(runs)) await publishRun(log, path);
  const server = ["host", "api", "weights"].flatMap((flag) =>
    typeof flags[flag] === "string" ? [`--${flag}`, flags[flag]] : [],
  );
  const [command = "", ...own] = searched.searcher.shipWith;
  const facts = {
    ...found,
    target: settings.target,
    countSlips: settings.countSlips,
    pair: present(comparePairs([[runs.baseline.log, runs.confirmed.log]])[0], "pair"),
    applyCommand: commandLine([command, "--setup", result.setup, ...server, ...own]),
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

const namesIn = (options: readonly { mitigation?: string }[]): string[] => [
  ...new Set(options.flatMap(({ mitigation = "none" }) => mitigation.split(","))),
];

function preview(plan: SearchPlan, fields: SheetFields | undefined, json: boolean | undefined): ExitCode {
  const { work, fresh: docs, settings, split } = plan;
  const { unit, fewest, most, forEachFoundStep } = work;
  const steps = plan.steps.map(({ name, options }) => ({
    name,
    options: options.map(({ model = null, mitigation }) => ({ model, mitigation })),
  }));
  const counts =
    unit === "calls"
      ? { fewestCalls: fewest, mostCalls: most }
      : { fewestRuns: fewest, mostRuns: most, runsForEachFoundStep: forEachFoundStep };
  const range = `${figure(fewest)} to ${figure(most)}`;
  printResult(json, { steps, tune: split.tune.length, docs, ...counts, fields, doubtfulLabels: plan.doubtfulLabels }, [
    fieldsTable(fields),
    table(
      ["Step", ">Options", "Made of"],
      steps.map((step) => [code(step.name), figure(step.options.length), namesIn(step.options).join(", ")]),
    ),
    paragraph(
      `The search ${unit === "calls" ? `takes ${range} calls` : `runs the agent, and so its tools, ${range} times`} on ${split.tune.length} documents, with examples from ${split.teach.length} others.`,
      forEachFoundStep !== undefined && `Each step that it finds adds up to ${figure(forEachFoundStep)} runs.`,
      `Then the winner runs on up to ${docs} fresh ones, and the bare ${plan.subject.kind} on the first ${Math.min(docs, settings.baselineDocs)} of those.`,
    ),
    ...doubtfulSection(plan.doubtfulLabels, 20),
    ...[...split.warnings, ...tooFewFor(settings.target, docs)].map(warning),
  ]);
  return EXIT.done;
}
