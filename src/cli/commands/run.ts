import { isComplete } from "../../analysis/summary/summary.js";
import { checkSetupPath, writeSetup } from "../../answer/setup/setup-file.js";
import { SetupError } from "../../base/errors.js";
import { parseSettings } from "../../base/settings.js";
import { freeze } from "../../run/freeze.js";
import type { Models } from "../../run/model-sources.js";
import type { Plan } from "../../run/plan.js";
import { planRun, runPlan } from "../../run/run.js";
import { runSettings } from "../../run/settings.js";
import type { ExitCode } from "../exit-codes.js";
import { type ChainFlags, type OutputFlags, setupFrom } from "../flags.js";
import { loadSubject } from "../load-chain.js";
import { measure } from "../measure.js";
import { printResult, warn } from "../output.js";
import { stemOf } from "../paths.js";
import { publishRun } from "../publish-run.js";
import { conclude } from "../supervise.js";

export async function run(flags: ChainFlags & OutputFlags & { saveSetup?: string }): Promise<ExitCode> {
  const settings = parseSettings(runSettings, flags);
  if (flags.saveSetup !== undefined && flags.agent !== undefined) {
    throw new SetupError("--save-setup is for apply, which runs a chain. An agent runs by itself, so leave it out.");
  }
  if (flags.saveSetup !== undefined) checkSetupPath(flags.saveSetup);
  const inputs = { setup: setupFrom(flags), ...(await loadSubject(flags)) };
  const work = {
    plan: (access: Models & { signal: AbortSignal }) => planRun({ ...inputs, ...access }, settings),
    run: runPlan,
  };
  const { plan, log, path, stop } = await measure(work, settings, flags);
  const setupPath = "agent" in plan ? undefined : saveSetupOf(plan, flags.saveSetup, path);
  const { summary, page, saved } = await publishRun(log, path, flags.html);
  warn(summary.warnings);
  printResult(flags.json, summary, page, { ...saved, Log: path, "Set-up": setupPath });
  const awaitsReplays = settings.replay && log.unblamed > 0;
  return conclude(isComplete(summary) && !awaitsReplays, stop, summary.infra[0]?.example);
}

/** A chain without documents of its own can be applied only with its frozen set-up, so that is always written. */
function saveSetupOf(plan: Plan, named: string | undefined, log: string): string | undefined {
  const path = named ?? (plan.usesRunDocuments ? `${stemOf(log)}.setup.yaml` : undefined);
  if (path === undefined) return undefined;
  checkSetupPath(path);
  writeSetup(path, freeze(plan));
  return path;
}
