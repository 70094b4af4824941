import { resolve } from "node:path";
import { SetupError } from "../../base/errors.js";
import { textHash } from "../../base/json.js";
import { parseSettings } from "../../base/settings.js";
import { type Inbox, readInbox } from "../../documents/inbox.js";
import { lockLog } from "../../log/lock.js";
import { replyFolderFor } from "../../models/reply-folder.js";
import { applyPage, applySummary } from "../../report/apply/apply-report.js";
import { modelsFrom } from "../../run/model-sources.js";
import { runSettings } from "../../run/settings.js";
import type { AnswerLine } from "../../workflows/apply/answers-file.js";
import { applyToAll } from "../../workflows/apply/apply.js";
import { prepareToApply } from "../../workflows/apply/prepare.js";
import { isSheet, readSheet, saveSheet } from "../answers-sheet.js";
import { applySettings } from "../command-settings.js";
import type { ExitCode } from "../exit-codes.js";
import { type Flags, setupFrom } from "../flags.js";
import { loadSubject } from "../load.js";
import { printResult, warn } from "../output.js";
import { RUNS_FOLDER, refuseOtherFormat } from "../paths.js";
import { conclude, supervised } from "../supervise.js";

export async function apply(flags: Flags): Promise<ExitCode> {
  const settings = parseSettings(runSettings.extend(applySettings.shape), flags);
  const { out } = settings;
  const setup = setupFrom(flags);
  if (setup.source === undefined && setup.model === undefined)
    throw new SetupError("Name a set-up with --setup FILE, or a model with --model TAG.");
  // A file of answers can itself serve as a data set, so its content alone would not protect it.
  if (resolve(out) === resolve(settings.documents))
    throw new SetupError(`${settings.documents} holds the documents, and would be written to. Choose another --out.`);
  // A spreadsheet program changes a sheet when it saves it, so the answers are kept in JSON Lines beside it.
  if (!isSheet(out)) refuseOtherFormat(out, "answers", ".csv, .xlsx or .jsonl");
  const path = isSheet(out) ? `${out}.jsonl` : out;
  const replyFolder = replyFolderFor(path);
  const subject = await loadSubject({ ...flags, held: setup }, false);
  const inbox = await readInbox(settings.documents, settings, [out, path, replyFolder, RUNS_FOLDER]);

  const unlock = await lockLog(path);
  const { result, stop } = await supervised(settings, async (watchdog, signal, progress) => {
    if (isSheet(out)) readSheet(out);
    const texts = new Map(inbox.documents.map(({ text }) => [textHash(text), text]));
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
      async onLines(lines) {
        const copy =
          isSheet(out) && (await saveSheet(out, inInboxOrder(lines, inbox), (line) => texts.get(line.textHash)));
        if (copy)
          progress.say(`${out} keeps every cell that you edited. Its formats, formulas and comments are in ${copy}.`);
      },
    });
    return { ...batch, warnings };
  }).finally(unlock);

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
