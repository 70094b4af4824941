import { isComplete } from "../../analysis/summary.js";
import { parseSettings } from "../../base/settings.js";
import { runPlan } from "../../evaluation/run.js";
import { runSettings } from "../../evaluation/settings.js";
import { carryOut } from "../carry-out.js";
import type { ExitCode } from "../exit-codes.js";
import { loadChain } from "../load-chain.js";
import type { ChainFlags, OutputFlags } from "../options.js";
import { printResult, warn } from "../output.js";
import { publishRun } from "../publish-run.js";
import { conclude } from "../supervise.js";

export async function run(flags: ChainFlags & OutputFlags): Promise<ExitCode> {
  const settings = parseSettings(runSettings, flags);
  const { log, path, stop } = await carryOut(runPlan, { chain: await loadChain(flags) }, settings, flags);
  const { summary, page, saved } = await publishRun(log, path);
  warn(summary.warnings);
  printResult(flags.json, summary, page, { ...saved, Log: path });
  return conclude(isComplete(summary), stop, summary.infra[0]?.example);
}
