import { join, parse } from "node:path";
import type { Command } from "commander";
import { rankStudy } from "../../analysis/compare/ranking.js";
import { isComplete } from "../../analysis/summary/summary.js";
import { budgetSettings } from "../../answer/setup/settings.js";
import { SetupError } from "../../base/errors.js";
import { sum } from "../../base/lists.js";
import { parseSettings } from "../../base/settings.js";
import { plural } from "../../base/words.js";
import { replyFolderFor } from "../../models/reply-folder.js";
import { requirePagePath } from "../../report/html/html-file.js";
import { figure } from "../../report/page/figures.js";
import { paragraph } from "../../report/page/page.js";
import { requireReportPath } from "../../report/page/save-page.js";
import { previewPage } from "../../report/study/study-preview.js";
import { namedCells, studyReport, studySummary } from "../../report/study/study-report.js";
import { modelsFrom } from "../../run/model-sources.js";
import { cellsOf } from "../../workflows/study/cells.js";
import { readStudyFile } from "../../workflows/study/file.js";
import { planStudy, previewStudy } from "../../workflows/study/plan.js";
import { runStudy } from "../../workflows/study/run.js";
import { studySettings } from "../../workflows/study/settings.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { Flags } from "../flags.js";
import { loadSubject } from "../load.js";
import { printResult, warn } from "../output.js";
import { RUNS_FOLDER } from "../paths.js";
import { publishRun } from "../publish-run.js";
import { saveReport } from "../save-report.js";
import { conclude, supervised } from "../supervise.js";

const CELL_KEYS_THAT_FLAGS_OVERRIDE = ["docs", "lessons", "temperature", "think"];

/** A flag overrides the file's key of the same name, in its cells too. */
export function study(file: string | undefined, { param, ...flags }: Flags, command: Command): Promise<ExitCode> {
  const typed = {
    ...Object.fromEntries(Object.entries(flags).filter(([key]) => command.getOptionValueSource(key) === "cli")),
    ...(param && { params: [param] }),
  };
  if (file === undefined) return runStudyCommand(typed, "study");
  const saved = readStudyFile(file);
  const stays = ([key]: [string, unknown]): boolean => !(key in typed && CELL_KEYS_THAT_FLAGS_OVERRIDE.includes(key));
  const cells = saved.cells?.map((cell) => Object.fromEntries(Object.entries(cell).filter(stays)));
  return runStudyCommand({ ...saved, ...typed, cells }, parse(file).name);
}

export async function runStudyCommand(flags: Flags, name: string): Promise<ExitCode> {
  const settings = parseSettings(studySettings, flags);
  const { target, untilDecided, out: folder = RUNS_FOLDER } = settings;
  const subjectWith = (param: string[]) => loadSubject({ ...flags, param });
  const first = await subjectWith([...(settings.params[0] ?? []), ...(settings.cells?.[0]?.params[0] ?? [])]);
  const { traps = [], hardTraps = traps } = first.definition;
  const cells = cellsOf(settings, flags, hardTraps.length > 0 && flags.documents === undefined);
  const models = modelsFrom(flags);
  if (settings.dryRun) {
    const rows = await previewStudy(cells, { ...models, subjectWith });
    printResult(flags.json, { cells: rows, mostCalls: sum(rows, ({ mostCalls }) => mostCalls) }, previewPage(rows));
    return EXIT.done;
  }

  const stem = join(folder, name);
  requireReportPath(stem);
  if (flags.html) requirePagePath(stem);
  const replyFolder = replyFolderFor(stem);
  const budgets = parseSettings(budgetSettings, flags);
  const { result: runs, stop } = await supervised(budgets, async (watchdog, signal, progress) => {
    // Without the cache, the cells share no call.
    const access = { ...models, replyFolder: models.cache && replyFolder, signal };
    const { plans, warnings } = await planStudy(cells, { ...access, subjectWith, watchdog }, folder);
    warn(warnings);
    if (untilDecided && plans.length < 2) {
      throw new SetupError("--until-decided needs two cells to compare. Add a model or a --mitigation.");
    }
    return runStudy(plans, {
      watchdog,
      untilDecided,
      replyFolder,
      onProgress: progress.update,
      onNotice: progress.say,
    });
  });

  const summaries = [];
  for (const { log, path } of runs) summaries.push((await publishRun(log, path)).summary);
  const ranked = rankStudy(runs, { target, untilDecided });
  const logs = namedCells(ranked).runs.map(({ log, name }) => ({ path: log, name }));
  const saved = await saveReport(studyReport(ranked), stem, flags.html === true && { logs });
  const [calls, reused] = [sum(summaries, ({ cost }) => cost.calls), sum(summaries, ({ cost }) => cost.reused)];
  const spent = paragraph(
    `${plural(calls, "call")} in ${plural(runs.length, "log")}${reused > 0 ? `, ${figure(reused)} of them reused` : ""}.`,
  );
  printResult(flags.json, ranked, [...studySummary(ranked), spent], saved);
  const fault = summaries.flatMap(({ infra }) => infra)[0]?.example;
  return conclude(summaries.every(isComplete) && stop === undefined, stop, fault);
}
