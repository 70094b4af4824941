import { join } from "node:path";
import type { RunLog } from "../analysis/run-log.js";
import { SetupError } from "../base/errors.js";
import { modelsFrom } from "../evaluation/model-sources.js";
import { type Plan, planRun, type RunInputs } from "../evaluation/plan.js";
import type { runPlan } from "../evaluation/run.js";
import type { RunSettings } from "../evaluation/settings.js";
import type { Stop } from "../execution/watchdog.js";
import { earlierReport } from "../report/save-page.js";
import type { OutputFlags } from "./flags.js";
import { warn } from "./output.js";
import { RUNS_FOLDER, stemOf } from "./paths.js";
import { Progress } from "./progress.js";
import { supervised } from "./supervise.js";

/** What `run` and `audit` share: plan, name the log, and do the work with a progress bar under a watchdog. */
export async function carryOut(
  work: typeof runPlan,
  inputs: Pick<RunInputs, "chain" | "chainFlags" | "setup" | "audit">,
  settings: RunSettings,
  flags: OutputFlags,
): Promise<{ plan: Plan; log: RunLog; path: string; stop: Stop | undefined }> {
  const { result, stop } = await supervised(settings, async (watchdog, signal) => {
    const plan = await planRun({ ...inputs, ...modelsFrom(flags), signal, watchdog }, settings);
    const path = flags.out ?? join(RUNS_FOLDER, `${plan.name}.jsonl`);
    if (path === "") throw new SetupError("--out cannot be empty.");
    earlierReport(stemOf(path));
    warn(plan.warnings);
    const progress = new Progress(inputs.audit ? "documents" : "steps");
    const onProgress = (done: number, total: number): void => progress.update(plan.header.model.name, done, total);
    return { plan, path, log: await work(plan, path, watchdog, onProgress).finally(() => progress.stop()) };
  });
  return { ...result, stop };
}
