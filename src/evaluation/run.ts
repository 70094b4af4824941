import type { RunLog } from "../analysis/run-log.js";
import type { Watchdog } from "../execution/watchdog.js";
import { advance, type OnProgress } from "./advance.js";
import { Journal } from "./journal.js";
import type { Plan } from "./plan.js";

/** Runs a plan to its end, or until the watchdog stops it. A log that is already at `path` is resumed. */
export async function runPlan(
  plan: Plan,
  path: string | undefined,
  watchdog: Watchdog,
  onProgress?: OnProgress,
): Promise<RunLog> {
  const journal = await Journal.open(plan, path);
  try {
    await advance(plan, journal, { docs: plan.docs, watchdog, onProgress });
    return journal.log;
  } finally {
    journal.close();
  }
}
