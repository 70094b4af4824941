import { join } from "node:path";
import type { RunLog } from "../analysis/trials/run-log.js";
import { SetupError } from "../base/errors.js";
import { requireReportPath } from "../report/page/save-page.js";
import { modelsFrom } from "../run/model-sources.js";
import type { Plan, RunInputs, Subject } from "../run/plan.js";
import { planRun, runPlan } from "../run/run.js";
import type { RunSettings } from "../run/settings.js";
import type { Stop } from "../run/watchdog.js";
import type { Flags } from "./flags.js";
import { warn } from "./output.js";
import { RUNS_FOLDER, refuseOtherFormat, stemOf } from "./paths.js";
import { supervised } from "./supervise.js";

/** What `run` and `audit` share: plan, name the log, and do the work with a progress bar under a watchdog. */
export async function measure(
  subject: Subject,
  inputs: RunInputs,
  settings: RunSettings,
  flags: Flags,
): Promise<{ plan: Plan; log: RunLog; path: string; stop: Stop | undefined }> {
  const { result, stop } = await supervised(settings, async (watchdog, signal, progress) => {
    const plan = await planRun(subject, { ...inputs, ...modelsFrom(flags), signal, watchdog }, settings);
    const path = flags.out ?? join(RUNS_FOLDER, `${plan.name}.jsonl`);
    if (path === "") throw new SetupError("--out cannot be empty.");
    refuseOtherFormat(path, "a log", ".jsonl");
    requireReportPath(stemOf(path));
    warn(plan.warnings);
    const log = await runPlan(plan, path, {
      watchdog,
      onProgress: (...counts) => progress.update(plan.header.model.name, ...counts),
      onNotice: progress.say,
    });
    return { plan, path, log };
  });
  return { ...result, stop };
}
