import { z } from "zod";
import { SetupError } from "../../base/errors.js";
import { parseSettings, text } from "../../base/settings.js";
import { type Inbox, readInbox } from "../../documents/inbox.js";
import { lockLog } from "../../log/lock.js";
import { replyFolderFor } from "../../models/reply-folder.js";
import { AnswersSheet } from "../../report/apply/answers-sheet.js";
import { applyPage, applySummary } from "../../report/apply/apply-report.js";
import { modelsFrom } from "../../run/model-sources.js";
import { runSettings } from "../../run/settings.js";
import { type AnswerLine, readAnswers } from "../../workflows/apply/answers-file.js";
import { applyToAll } from "../../workflows/apply/apply.js";
import { prepareToApply } from "../../workflows/apply/prepare.js";
import type { ExitCode } from "../exit-codes.js";
import { type ChainFlags, type OutputFlags, setupFrom } from "../flags.js";
import { loadSubject } from "../load.js";
import { printResult, warn } from "../output.js";
import { RUNS_FOLDER, refuseOtherFormat, refuseOwnDocuments } from "../paths.js";
import { Progress } from "../progress.js";
import { conclude, supervised } from "../supervise.js";

const applySettings = runSettings.extend(z.object({ documents: text, out: text.default("answers.jsonl") }).shape);

export async function apply(flags: ChainFlags & OutputFlags): Promise<ExitCode> {
  const settings = parseSettings(applySettings, flags);
  const { out } = settings;
  const setup = setupFrom(flags);
  if (setup.source === undefined && setup.model === undefined)
    throw new SetupError("Name a set-up with --setup FILE, or a model with --model TAG.");
  refuseOwnDocuments(out, settings.documents);
  // A spreadsheet does not save a file as it found it, so a CSV is made from lines that are kept beside it.
  const isSheet = /\.csv$/i.test(out);
  if (!isSheet) refuseOtherFormat(out, "answers", ".csv or .jsonl");
  const path = isSheet ? `${out}.jsonl` : out;
  const replyFolder = replyFolderFor(path);
  const subject = await loadSubject(flags);
  const inbox = await readInbox(settings.documents, settings, [out, path, replyFolder, RUNS_FOLDER]);

  const unlock = await lockLog(path);
  const progress = new Progress();
  const { result, stop } = await supervised(settings, async (watchdog, signal) => {
    const sheet = isSheet ? new AnswersSheet(out, path, readAnswers(path).lines) : undefined;
    const access = { ...modelsFrom(flags), weights: settings.weights, replyFolder, signal };
    const { program, warnings } = await prepareToApply(subject, setup, access, watchdog.timeLimit(settings.timeout));
    warn(warnings);
    const batch = await applyToAll({
      ...settings,
      program,
      inbox,
      path,
      replyFolder,
      sourceHash: subject.sourceHash(),
      watchdog,
      onProgress: (...counts) => progress.update(out, ...counts),
      onLines: (lines) => sheet?.save(inInboxOrder(lines, inbox)),
    });
    return { ...batch, warnings };
  }).finally(() => {
    progress.stop();
    unlock();
  });

  const { lines, lost, warnings } = result;
  const summary = applySummary(lines, new Set(inbox.documents.map(({ id }) => id)), lost.length);
  printResult(flags.json, { out, ...summary, infra: lost, warnings }, applyPage(summary), {
    Answers: lines.length > 0 ? out : undefined,
  });
  return conclude(lines.length === summary.documents.planned, stop, lost[0]?.message);
}

/** The lines of documents that have left the inbox come first. */
function inInboxOrder(lines: readonly AnswerLine[], { documents }: Inbox): AnswerLine[] {
  const numbers = new Map(documents.map(({ id, number }) => [id, number]));
  return lines.toSorted((a, b) => (numbers.get(a.id) ?? 0) - (numbers.get(b.id) ?? 0));
}
