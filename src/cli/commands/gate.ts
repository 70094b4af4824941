import { appendFileSync, existsSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { gateOf } from "../../analysis/gate.js";
import { loadRun } from "../../analysis/run-log.js";
import { onFile, SetupError } from "../../base/errors.js";
import { saveFile } from "../../base/files.js";
import { numberFrom, parseSettings } from "../../base/settings.js";
import { gateJunit, gateReport } from "../../report/gate-report.js";
import { toMarkdown } from "../../report/markdown.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { OutputFlags } from "../flags.js";
import { printResult, warn } from "../output.js";

const gateSettings = z.object({
  margin: numberFrom(0.001, 1).default(0.1),
  minRate: numberFrom(0, 1).optional(),
  strict: z.boolean().default(false),
  junit: z.string().optional(),
  markdown: z.string().optional(),
});

export function gate(baseline: string, candidate: string, flags: OutputFlags): ExitCode {
  const { junit, markdown, ...rules } = parseSettings(gateSettings, flags);
  const clash = [junit, markdown].find(
    (path) => path !== undefined && [baseline, candidate].some((log) => resolve(log) === resolve(path)),
  );
  if (clash) throw new SetupError(`${clash} is one of the logs. Give --junit and --markdown files of their own.`);
  const { tolerance } = flags;
  const result = gateOf(loadRun(baseline, { tolerance }), loadRun(candidate, { tolerance }), rules);

  const page = gateReport(result);
  if (junit) saveFile(junit, gateJunit(result));
  // A CI summary may already hold other steps' text.
  if (markdown && existsSync(markdown)) {
    onFile("write", markdown, () => appendFileSync(markdown, `\n${toMarkdown(page)}`));
  } else if (markdown) saveFile(markdown, toMarkdown(page));
  if (result.verdict === "inconclusive" && !result.failed) {
    warn(["The gate is inconclusive, and lets the build through. --strict would fail it."]);
  }
  printResult(flags.json, result, page);
  if (result.verdict === "incomplete") return EXIT.incomplete;
  return result.failed ? EXIT.checkFailed : EXIT.done;
}
