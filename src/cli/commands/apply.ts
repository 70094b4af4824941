import { existsSync } from "node:fs";
import { z } from "zod";
import { SetupError } from "../../base/errors.js";
import { saveFile } from "../../base/files.js";
import { parseSettings, text } from "../../base/settings.js";
import { modelsFrom } from "../../evaluation/model-sources.js";
import { runSettings } from "../../evaluation/settings.js";
import { answersCsv, applyPage, applySummary } from "../../report/apply-report.js";
import { applyToAll, prepareToApply, textsIn, unfinishedFolderOf } from "../../workflows/apply.js";
import type { ExitCode } from "../exit-codes.js";
import { type ChainFlags, type OutputFlags, setupFrom } from "../flags.js";
import { loadChain } from "../load-chain.js";
import { printResult, warn } from "../output.js";
import { refuseOwnDocuments } from "../paths.js";
import { Progress } from "../progress.js";
import { conclude, supervised } from "../supervise.js";

const applySettings = runSettings.extend(z.object({ documents: text, out: text.default("answers.jsonl") }).shape);

export async function apply(flags: ChainFlags & OutputFlags): Promise<ExitCode> {
  const settings = parseSettings(applySettings, flags);
  const { out, overwrite } = settings;
  const setup = setupFrom(flags);
  if (setup.source === undefined && setup.model === undefined)
    throw new SetupError("Name a set-up with --setup FILE, or a model with --model TAG.");
  const { chain } = await loadChain(flags);
  const texts = textsIn(settings.documents, settings);
  // A spreadsheet does not save a file as it found it, so a CSV is made from lines that are kept beside it.
  const sheet = /\.csv$/i.test(out) ? out : undefined;
  const path = sheet ? `${sheet}.jsonl` : out;
  for (const file of [out, path]) refuseOwnDocuments(file, settings.documents);
  if (sheet && existsSync(sheet) && !existsSync(path) && !overwrite) {
    throw new SetupError(
      `${sheet} exists, without the ${path} that it would be made from. Choose another --out, or add --overwrite.`,
    );
  }

  const progress = new Progress();
  const { result, stop } = await supervised(settings, async (watchdog, signal) => {
    const inputs = {
      ...settings,
      ...modelsFrom(flags),
      chain,
      setup,
      watchdog,
      signal,
      unfinished: unfinishedFolderOf(path),
    };
    const { stages, warnings } = await prepareToApply(inputs);
    warn(warnings);
    const onProgress = (done: number, total: number): void => progress.update(out, done, total);
    return {
      warnings,
      ...(await applyToAll({ ...settings, stages, texts, path, watchdog, onProgress }).finally(() => progress.stop())),
    };
  });

  const { lines, all, lost, warnings } = result;
  if (sheet && all.length > 0) saveFile(sheet, answersCsv(all));
  const summary = applySummary(lines, texts.length, lost.length);
  printResult(flags.json, { out, ...summary, infra: lost, warnings }, applyPage(summary), {
    Answers: all.length > 0 ? out : undefined,
  });
  return conclude(lines.length === texts.length, stop, lost[0]?.message);
}
