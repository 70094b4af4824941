import { appendFileSync, existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import { gateOf } from "../../analysis/compare/gate.js";
import { loadRun } from "../../analysis/trials/run-log.js";
import { onFile, SetupError } from "../../base/errors.js";
import { type FileKind, requireReplaceable, saveOwnFile } from "../../base/own-files.js";
import { parseSettings } from "../../base/settings.js";
import { LOG_FILE } from "../../log/log-writer.js";
import { GATE_JUNIT, gateJunit, gateReport } from "../../report/compare/gate-report.js";
import { toMarkdown } from "../../report/page/markdown.js";
import { gateSettings } from "../command-settings.js";
import type { ExitCode } from "../exit-codes.js";
import type { Flags } from "../flags.js";
import { printResult, warn } from "../output.js";

/** The summary is only ever appended to. That loses nothing of a text, but it would spoil a log or a data file. */
const SUMMARY: FileKind = {
  name: "a Markdown file",
  fix: "Give --markdown a file of its own.",
  recognizes: (start, path) =>
    !LOG_FILE.recognizes(start, path) &&
    (/^(\.(md|markdown|txt))?$/i.test(extname(path)) || start.includes("## chaingrade gate")),
};

export function gate(baseline: string, candidate: string, flags: Flags): ExitCode {
  const { junit, markdown, ...rules } = parseSettings(gateSettings, flags);
  if (junit && markdown && resolve(junit) === resolve(markdown))
    throw new SetupError(`--junit and --markdown both name ${junit}. Give each a file of its own.`);
  if (junit) requireReplaceable(junit, GATE_JUNIT);
  if (markdown) requireReplaceable(markdown, SUMMARY);
  const { tolerance } = flags;
  const result = gateOf(loadRun(baseline, { tolerance }), loadRun(candidate, { tolerance }), rules);

  const page = gateReport(result);
  if (junit) saveOwnFile(junit, gateJunit(result), GATE_JUNIT);
  // A CI summary may already hold other steps' text.
  if (markdown && existsSync(markdown)) {
    onFile("write", markdown, () => appendFileSync(markdown, `\n${toMarkdown(page)}`));
  } else if (markdown) saveOwnFile(markdown, toMarkdown(page), SUMMARY);
  if (result.verdict === "inconclusive" && !result.failed) {
    warn(["The gate is inconclusive, and lets the build through. --strict would fail it."]);
  }
  printResult(flags.json, result, page);
  return result.exitCode;
}
