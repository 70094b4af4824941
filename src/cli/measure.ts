import { join } from "node:path";
import type { RunLog } from "../analysis/trials/run-log.js";
import { SetupError } from "../base/errors.js";
import { requireReportPath } from "../report/page/save-page.js";
import type { OnProgress } from "../run/advance.js";
import { type Models, modelsFrom } from "../run/model-sources.js";
import type { Planned } from "../run/plan.js";
import type { RunSettings } from "../run/settings.js";
import type { Stop, Watchdog } from "../run/watchdog.js";
import type { OutputFlags } from "./flags.js";
import { warn } from "./output.js";
import { RUNS_FOLDER, refuseOtherFormat, refuseOwnDocuments, stemOf } from "./paths.js";
import { Progress } from "./progress.js";
import { supervised } from "./supervise.js";

interface Work<Plan> {
  plan(access: Models & { signal: AbortSignal; watchdog: Watchdog }): Promise<Plan>;
  run(
    plan: Plan,
    path: string,
    watchdog: Watchdog,
    onProgress: OnProgress,
    onNotice: (notice: string) => void,
  ): Promise<RunLog>;
}

/** What `run` and `audit` share: plan, name the log, and do the work with a progress bar under a watchdog. */
export async function measure<Plan extends Planned>(
  work: Work<Plan>,
  settings: RunSettings,
  flags: OutputFlags,
): Promise<{ plan: Plan; log: RunLog; path: string; stop: Stop | undefined }> {
  const { result, stop } = await supervised(settings, async (watchdog, signal) => {
    const plan = await work.plan({ ...modelsFrom(flags), signal, watchdog });
    const path = flags.out ?? join(RUNS_FOLDER, `${plan.name}.jsonl`);
    if (path === "") throw new SetupError("--out cannot be empty.");
    refuseOwnDocuments(path, settings.documents);
    refuseOtherFormat(path, "a log", ".jsonl");
    requireReportPath(stemOf(path));
    warn(plan.warnings);
    const progress = new Progress(plan.header.identity.audit ? "documents" : "steps");
    const onProgress: OnProgress = (...counts) => progress.update(plan.header.model.name, ...counts);
    const running = work.run(plan, path, watchdog, onProgress, (notice) => progress.say(notice));
    return { plan, path, log: await running.finally(() => progress.stop()) };
  });
  return { ...result, stop };
}
