import { join } from "node:path";
import { defaultName } from "../../experiment/identity.js";
import { planRun } from "../../experiment/plan.js";
import { runPlan } from "../../experiment/run.js";
import { parseSettings, runSettings } from "../../experiment/settings.js";
import { shortSummary } from "../../report/run-headline.js";
import type { ExitCode } from "../exit-codes.js";
import { loadChain } from "../load-chain.js";
import { modelsFrom } from "../models-from-flags.js";
import type { ChainFlags, OutputFlags } from "../options.js";
import { printResult, warn } from "../output.js";
import { RUNS_FOLDER } from "../paths.js";
import { Progress } from "../progress.js";
import { publishRun } from "../publish-run.js";
import { conclude, interruption, supervised } from "../supervise.js";

export async function run(flags: ChainFlags & OutputFlags): Promise<ExitCode> {
  const settings = parseSettings(runSettings, flags);
  const signal = interruption();
  const plan = await planRun({ chain: await loadChain(flags), ...(await modelsFrom(flags)), signal }, settings);
  const path = flags.out ?? join(RUNS_FOLDER, `${defaultName(plan, flags.chain === undefined)}.jsonl`);

  const progress = new Progress();
  const { result: log, stop } = await supervised(settings, signal, (watchdog) =>
    runPlan(plan, path, watchdog, (done, total) => progress.update(plan.worker.name, done, total)).finally(() =>
      progress.stop(),
    ),
  );

  const { summary, report } = await publishRun(log, path);
  warn(summary.warnings);
  printResult(flags.json, summary, shortSummary(summary), { Report: report, Log: path });
  return conclude(summary.documents.graded === summary.documents.planned, stop, summary.infra[0]?.example);
}
