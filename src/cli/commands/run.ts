import { isComplete } from "../../analysis/summary.js";
import { parseSettings } from "../../base/settings.js";
import { freeze } from "../../evaluation/freeze.js";
import { runPlan } from "../../evaluation/run.js";
import { runSettings } from "../../evaluation/settings.js";
import { checkSetupPath, writeSetup } from "../../execution/setup-file.js";
import { carryOut } from "../carry-out.js";
import type { ExitCode } from "../exit-codes.js";
import { type ChainFlags, type OutputFlags, setupFrom } from "../flags.js";
import { loadChain } from "../load-chain.js";
import { printResult, warn } from "../output.js";
import { publishRun } from "../publish-run.js";
import { conclude } from "../supervise.js";

export async function run(flags: ChainFlags & OutputFlags & { saveSetup?: string }): Promise<ExitCode> {
  const settings = parseSettings(runSettings, flags);
  const { saveSetup } = flags;
  if (saveSetup !== undefined) checkSetupPath(saveSetup);
  const inputs = { setup: setupFrom(flags), ...(await loadChain(flags)) };
  const { plan, log, path, stop } = await carryOut(runPlan, inputs, settings, flags);
  if (saveSetup !== undefined) writeSetup(saveSetup, freeze(plan));
  const { summary, page, saved } = await publishRun(log, path);
  warn(summary.warnings);
  printResult(flags.json, summary, page, { ...saved, Log: path, "Set-up": saveSetup });
  return conclude(isComplete(summary), stop, summary.infra[0]?.example);
}
