import { isComplete } from "../../analysis/summary/summary.js";
import { checkSetupPath, writeSetup } from "../../answer/setup/setup-file.js";
import { parseSettings } from "../../base/settings.js";
import { freeze, withFigures } from "../../run/freeze.js";
import { runSettings } from "../../run/settings.js";
import type { ExitCode } from "../exit-codes.js";
import { type Flags, setupFrom } from "../flags.js";
import { loadSubject } from "../load.js";
import { measure } from "../measure.js";
import { printResult, warn } from "../output.js";
import { stemOf } from "../paths.js";
import { publishRun } from "../publish-run.js";
import { conclude } from "../supervise.js";

export async function run(flags: Flags & { saveSetup?: string }): Promise<ExitCode> {
  const settings = parseSettings(runSettings, flags);
  if (flags.saveSetup !== undefined) checkSetupPath(flags.saveSetup);
  const setup = setupFrom(flags);
  const { plan, log, path, stop } = await measure(
    await loadSubject({ ...flags, held: setup }),
    { setup },
    settings,
    flags,
  );
  const setupPath = flags.saveSetup ?? (plan.needsFrozenSetup ? `${stemOf(path)}.setup.yaml` : undefined);
  const { summary, page, saved } = await publishRun(log, path, flags.html);
  if (setupPath !== undefined) writeSetup(setupPath, withFigures(freeze(plan.program), summary));
  warn(summary.warnings);
  printResult(flags.json, summary, page, { ...saved, Log: path, "Set-up": setupPath });
  const awaitsReplays = settings.replay && log.unblamed > 0;
  return conclude(isComplete(summary) && !awaitsReplays, stop, summary.infra[0]?.example);
}
