import { join, parse } from "node:path";
import type { Command } from "commander";
import { rankStudy } from "../../analysis/ranking.js";
import { isComplete } from "../../analysis/summary.js";
import { mitigationText } from "../../answering/bind-mitigations.js";
import { SetupError } from "../../base/errors.js";
import { sum } from "../../base/lists.js";
import { parseSettings } from "../../base/settings.js";
import { plural } from "../../base/words.js";
import type { Chain } from "../../chain/define-chain.js";
import { defaultName, lessonsHash } from "../../evaluation/identity.js";
import { draftPlan, planRun, type RunInputs } from "../../evaluation/plan.js";
import type { RunSettings } from "../../evaluation/settings.js";
import { canThink } from "../../execution/connection.js";
import { budgetSettings } from "../../execution/settings.js";
import { figure } from "../../report/figures.js";
import { htmlPath } from "../../report/html/html-file.js";
import { paragraph, table } from "../../report/page.js";
import { earlierReport } from "../../report/save-page.js";
import { namedCells, studyReport, studySummary } from "../../report/study-report.js";
import { type Cell, cellsOf, studySettings } from "../../workflows/study/cells.js";
import { readStudyFile } from "../../workflows/study/file.js";
import { type CellPlan, mostCalls, runStudy } from "../../workflows/study/run.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import { chainFlagsOf, loadChain } from "../load-chain.js";
import { modelsFrom } from "../models-from-flags.js";
import type { ChainFlags, OutputFlags } from "../options.js";
import { printResult, warn } from "../output.js";
import { RUNS_FOLDER, stemOf } from "../paths.js";
import { Progress } from "../progress.js";
import { publishRun } from "../publish-run.js";
import { saveReport } from "../save-report.js";
import { conclude, supervised } from "../supervise.js";

type StudyFlags = ChainFlags & OutputFlags;

/** A flag overrides the file's key of the same name. */
export function study(file: string | undefined, flags: StudyFlags, command: Command): Promise<ExitCode> {
  if (file === undefined) return conduct(flags, "study");
  const typed = Object.fromEntries(
    Object.entries(flags).filter(([key]) => command.getOptionValueSource(key) === "cli"),
  );
  const saved = readStudyFile(file, command);
  const cells = saved.cells?.map((cell) => ({
    ...cell,
    docs: typed.docs ?? cell.docs,
    think: typed.think === undefined ? cell.think : undefined,
    lessons: cell.lessons && (typed.lessons ?? cell.lessons),
  }));
  return conduct({ ...saved, ...typed, cells }, parse(file).name);
}

export async function conduct(flags: StudyFlags, name: string): Promise<ExitCode> {
  const { target, untilDecided, dryRun } = parseSettings(studySettings, flags);
  const chain = await loadChain(flags);
  const { traps = [], hardTraps = traps } = chain.definition;
  const cells = cellsOf(flags, hardTraps.length > 0 && flags.documents === undefined);
  if (dryRun) return preview(cells, chain, flags.json);

  const folder = flags.out ?? RUNS_FOLDER;
  const stem = join(folder, name);
  earlierReport(stem);
  if (flags.html) htmlPath(stem);
  const progress = new Progress();
  const onProgress = ({ path }: CellPlan, done: number, total: number): void =>
    progress.update(parse(stemOf(path)).base, done, total);
  const { result: runs, stop } = await supervised(parseSettings(budgetSettings, flags), async (watchdog, signal) => {
    const plans = await planCells(cells, { chain, signal, watchdog, chainFlags: chainFlagsOf(flags) }, folder);
    if (untilDecided && plans.length < 2) {
      throw new SetupError("--until-decided needs two cells to compare. Add a model or a --mitigation.");
    }
    return runStudy(plans, { watchdog, untilDecided, onProgress }).finally(() => progress.stop());
  });

  const summaries = [];
  for (const { log, path } of runs) summaries.push((await publishRun(log, path)).summary);
  const ranked = rankStudy(runs, { target, untilDecided });
  const { nameOf } = namedCells(ranked);
  const logs = runs.map(({ path }) => ({ path, name: nameOf(path) }));
  const saved = await saveReport(studyReport(ranked), stem, flags.html === true && { logs });
  const [calls, reused] = [sum(summaries, ({ cost }) => cost.calls), sum(summaries, ({ cost }) => cost.reused)];
  const spent = paragraph(
    `${plural(calls, "call")} in ${plural(runs.length, "log")}${reused > 0 ? `, ${figure(reused)} of them reused from the cache` : ""}.`,
  );
  printResult(flags.json, ranked, [...studySummary(ranked), spent], saved);
  return conclude(
    summaries.every(isComplete) && stop === undefined,
    stop,
    summaries.flatMap(({ infra }) => infra)[0]?.example,
  );
}

async function planCells(
  cells: readonly Cell[],
  inputs: Omit<RunInputs, "model">,
  folder: string,
): Promise<CellPlan[]> {
  const entries = [];
  for (const cell of cells) {
    const models = await modelsFrom(cell.flags);
    const { model } = models;
    const cannotThink = cell.sharesThink && !("mock" in model) && !(await canThink(model, inputs.signal));
    entries.push({ ...cell, models, cannotThink });
  }
  // The study's --think is for the models that can. If none can, it is a mistake, which planning names.
  const someCan = entries.some(({ cannotThink }) => !cannotThink);
  const plans = new Map<string, CellPlan>();
  for (const { flags, settings, models, cannotThink } of entries) {
    const goesWithout = cannotThink && someCan;
    const plan = await planRun({ ...inputs, ...models }, goesWithout ? { ...settings, think: false } : settings);
    warn([...(goesWithout ? [`${plan.worker.name} cannot think, so its cells run without.`] : []), ...plan.warnings]);
    const path = join(folder, `${defaultName(plan, flags.chain === undefined)}.jsonl`);
    const twin = plans.get(path)?.plan;
    if (twin && twin.header.identity.model !== plan.header.identity.model) {
      throw new SetupError(
        `${twin.worker.name} and ${plan.worker.name} would share the log ${path}. Give one another name with: ollama cp`,
      );
    }
    plans.set(path, { plan, path });
  }
  return [...plans.values()];
}

interface PreviewRow {
  model: string;
  mitigation: string;
  /** The lessons file, in a cell that uses one. */
  lessons: string | null;
  /** Present in a cell that thinks. */
  think?: RunSettings["think"];
  hard: boolean;
  docs: number;
  mostCalls: number;
}

async function preview(cells: readonly Cell[], chain: Chain, json: boolean | undefined): Promise<ExitCode> {
  const rows = new Map<string, PreviewRow>();
  for (const { flags, settings } of cells) {
    const plan = await draftPlan({ chain, ...(await modelsFrom(flags)) }, settings);
    const cell = {
      model: String(flags.model ?? "mock"),
      mitigation: mitigationText(plan.bindings),
      think: settings.think || undefined,
      hard: plan.source.hard,
    };
    const key = JSON.stringify([cell, lessonsHash(plan.lessons)]);
    rows.set(key, { ...cell, lessons: settings.lessons ?? null, docs: plan.docs, mostCalls: mostCalls(plan) });
  }
  const total = sum(rows.values(), (row) => row.mostCalls);
  printResult(json, { cells: [...rows.values()], mostCalls: total }, [
    table(
      ["Model", "Mitigation", "Documents", ">Docs", ">Most calls"],
      [...rows.values()].map((row) => [
        row.think ? `${row.model} (think${row.think === true ? "" : ` ${row.think}`})` : row.model,
        row.lessons ? `${row.mitigation} (${row.lessons})` : row.mitigation,
        row.hard ? "hard" : "clean",
        figure(row.docs),
        figure(row.mostCalls),
      ]),
    ),
    paragraph(
      `${plural(rows.size, "cell")}, at most ${plural(total, "call")}. Shared calls and early successes make it fewer. Nothing was run.`,
    ),
  ]);
  return EXIT.done;
}
