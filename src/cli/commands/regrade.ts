import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isComplete } from "../../analysis/summary/summary.js";
import { SetupError } from "../../base/errors.js";
import { moveOwnFile, removeOwnFile, requireReplaceable } from "../../base/own-files.js";
import { freeName } from "../../log/free-name.js";
import { lockLog } from "../../log/lock.js";
import { LOG_FILE } from "../../log/log-writer.js";
import { requireReportPath } from "../../report/page/save-page.js";
import { regradeSummary } from "../../report/run/regrade-report.js";
import { type CorrectedDocuments, regradeLog } from "../../workflows/regrade.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { Flags } from "../flags.js";
import { loadSubject } from "../load.js";
import { printResult, warn } from "../output.js";
import { refuseOtherFormat, stemOf } from "../paths.js";
import { publishLog } from "../publish-run.js";

interface RegradeFlags extends Flags, CorrectedDocuments {
  documents?: string;
  replace?: boolean;
  overwrite?: boolean;
}

export async function regrade(path: string, flags: RegradeFlags): Promise<ExitCode> {
  const out = destinationOf(path, flags);
  const subject = await loadSubject(flags);
  requireReportPath(stemOf(out));
  // The new log is written under a temporary name, so that a failure leaves no partial log at `out`.
  const draft = freeName(out, ".part");
  const unlock = await lockLog(out);
  const earlier = flags.replace ? freeName(`${stemOf(path)}.before-regrade`, ".jsonl") : path;
  const regraded = await regradeLog(path, draft, subject, flags)
    .then((result) => {
      if (flags.replace) moveOwnFile(path, earlier, LOG_FILE);
      moveOwnFile(draft, out, LOG_FILE);
      return result;
    })
    .finally(() => {
      removeOwnFile(draft, LOG_FILE);
      unlock();
    });

  const { after, changed, unscored, warnings } = regraded;
  const { summary, page, saved } = await publishLog(after, out, flags.html);
  warn([...warnings, ...summary.warnings]);
  const json = { log: out, earlier, changed, unscored, summary };
  printResult(flags.json, json, [...regradeSummary(regraded), ...page], { ...saved, Log: out, Earlier: earlier });
  return isComplete(summary) ? EXIT.done : EXIT.incomplete;
}

function destinationOf(path: string, { out, replace, overwrite }: RegradeFlags): string {
  if (replace && out !== undefined) throw new SetupError("Give --out or --replace, not both.");
  if (replace) return path;
  const chosen = out ?? `${stemOf(path)}.regraded.jsonl`;
  if (chosen === "") throw new SetupError("--out cannot be empty.");
  if (resolve(chosen) === resolve(path)) {
    throw new SetupError("--out is the log itself. Use --replace, which keeps the earlier one beside it.");
  }
  refuseOtherFormat(chosen, "a log", ".jsonl");
  requireReplaceable(chosen, LOG_FILE);
  if (existsSync(chosen) && !overwrite) {
    throw new SetupError(`${chosen} exists. Choose another --out, or add --overwrite.`);
  }
  return chosen;
}
