// A run from its plan to its log. `run`, `study`, `audit`, `regrade` and the confirmation of `optimize` all come here.

import type { RunLog } from "../analysis/trials/run-log.js";
import { Connections, type ModelAccess } from "../answer/connection.js";
import { mockSettings } from "../mock/settings.js";
import { advance } from "./advance.js";
import type { EarlierLog } from "./earlier-log.js";
import { Journal } from "./journal.js";
import { logNameOf } from "./log-name.js";
import { restartOutdated } from "./outdated.js";
import type { OpenRun, Plan, RunInputs, Subject } from "./plan.js";
import type { OnProgress } from "./progress-counter.js";
import { resume } from "./resume.js";
import type { RunSettings } from "./settings.js";
import { Watchdog } from "./watchdog.js";

export async function planRun(subject: Subject, inputs: RunInputs & ModelAccess, settings: RunSettings): Promise<Plan> {
  const { source, docs, mock, connect } = await subject.draft(inputs, settings);
  const connected = await connect(
    new Connections({ ...inputs, weights: settings.weights, standIn: mock ?? inputs.standIn }),
  );
  const name = logNameOf(connected.header, subject, connected.usualSampling);
  return { ...connected, subject, settings, source, docs, mock, name };
}

/** Takes the log's lock and reads what is there. Without a path, the log is kept in memory alone. */
export async function openRun(plan: Plan, path: string | undefined): Promise<OpenRun> {
  const grader = plan.createGrader(plan);
  const journal = await Journal.open(plan.header, path);
  try {
    if (plan.settings.overwrite) journal.requireReplaceable();
    else await resume(journal, plan, grader);
    return { plan, journal, grader };
  } catch (error) {
    journal.close();
    throw error;
  }
}

export interface RunControl {
  watchdog: Watchdog;
  onProgress?: OnProgress;
  /** Is called with what the user should know about a log that already existed. */
  onNotice?(notice: string): void;
}

/** Runs a plan to its end, or until the watchdog stops it. A log that is already at `path` is resumed, if it is current. */
export async function runPlan(plan: Plan, path: string | undefined, control: RunControl): Promise<RunLog> {
  const run = await openRun(plan, path);
  try {
    await restartOutdated([run], { ...control, onProgress: (_run, ...counts) => control.onProgress?.(...counts) });
    await advance(run, { ...control, docs: plan.docs });
    return run.journal.log;
  } finally {
    run.journal.close();
  }
}

/** Makes the run of an earlier log again, with every reply taken from that log. */
export async function rerun(plan: Plan, earlier: EarlierLog, path?: string): Promise<RunLog> {
  const { docs, epochs } = earlier.log.planned;
  const run = await openRun({ ...plan, settings: { ...plan.settings, epochs, overwrite: true } }, path);
  try {
    await advance(run, { docs, earlier, watchdog: new Watchdog({}) });
    return run.journal.log;
  } finally {
    run.journal.close();
  }
}

/** Runs a subject in memory, on a mock that makes no mistake. */
export async function runOnMock(subject: Subject, settings: RunSettings, signal?: AbortSignal): Promise<RunLog> {
  const watchdog = new Watchdog({}, signal);
  const inputs = {
    setup: {},
    mock: mockSettings.parse({}),
    models: async () => undefined,
    signal: watchdog.signal,
    watchdog,
  };
  return runPlan(await planRun(subject, inputs, settings), undefined, { watchdog });
}
