// A log can be of this very run and still be out of date, because something changed that no identity can hold: a file
// that an agent reads, what a tool returns, or the weights behind a name. Such a log is kept under another name, and the
// run starts again. That leaves no old figures where a later `report` or `gate` would take them for new ones.

import { fingerprint } from "../base/json.js";
import type { RunRecord } from "../log/records.js";
import type { OpenRun, RecheckContext } from "./plan.js";
import type { OnProgress } from "./progress-counter.js";
import { Unfinished } from "./scheduler.js";
import type { Watchdog } from "./watchdog.js";
import { modelsOf, weightsChange } from "./weights.js";

interface RestartOptions<Run> {
  watchdog: Watchdog;
  /** Whether the runs will be extended. By default they will if one of them asks for more than its log planned. */
  goesOn?: boolean;
  onProgress?(run: Run, ...counts: Parameters<OnProgress>): void;
  /** Is called with what the user should know about the logs that already existed. */
  onNotice?(notice: string): void;
}

/**
 * Starts each run again whose log is out of date. The runs are one piece of work, as the cells of a study are, so a
 * finished log of theirs counts as unfinished until they all are finished.
 */
export async function restartOutdated<Run extends OpenRun>(
  runs: readonly Run[],
  { watchdog, goesOn = runs.some(isExtended), onProgress, onNotice }: RestartOptions<Run>,
): Promise<void> {
  const group = runs.length > 1 ? fingerprint(runs.map(({ plan }) => plan.name).sort()) : undefined;
  const isGroupFinished = !goesOn && runs.every(isLogFinished);
  for (const run of runs) {
    const { journal } = run;
    journal.group = group;
    const lastStart = journal.log.starts.at(-1);
    if (!lastStart) continue;
    const isFinished = isLogFinished(run) && (isGroupFinished || lastStart.group !== group);
    const notice = await restartIfOutdated(run, {
      isFinished,
      watchdog,
      onProgress: (...counts) => onProgress?.(run, ...counts),
    });
    if (notice) onNotice?.(notice);
  }
}

/** The log has all that its last start planned, and every replay that this run wants. */
function isLogFinished({ plan, journal }: OpenRun): boolean {
  const { starts, planned, finished, audited } = journal.log;
  const awaitsReplays = plan.settings.replay && journal.unblamed.size > 0;
  return starts.length > 0 && finished.size + audited.size >= planned.docs * planned.epochs && !awaitsReplays;
}

function isExtended({ plan, journal }: OpenRun): boolean {
  const { starts, planned } = journal.log;
  return starts.length > 0 && (plan.docs > planned.docs || plan.settings.epochs > planned.epochs);
}

/** Returns what the user should be told, if anything. */
async function restartIfOutdated(
  { plan, journal, grader }: OpenRun,
  check: RecheckContext,
): Promise<string | undefined> {
  const { path, log, ownModels } = journal;
  const unproven = [...modelsOf(log.header), ...ownModels.values()].find(({ digest }) => digest === undefined);
  const doubt = unproven && `no digest shows that ${unproven.name} has the weights that it had then`;
  const restart = (reason: string): string =>
    `${path} is measured again, because ${reason}. The earlier log is kept as ${journal.setAside()}.`;

  const newWeights = namedWeightsChange(log.header, plan.header);
  if (newWeights) return restart(newWeights);
  if (doubt && check.isFinished) {
    return `${restart(`it is finished, and ${doubt}`)} A run with --weights LABEL keeps its results while the label is the same.`;
  }
  try {
    const change = await grader.findChange(journal, check);
    if (change) return restart(change);
  } catch (error) {
    if (!(error instanceof Unfinished || check.watchdog.excuses(error))) throw error;
    journal.detach();
    return `The run was stopped before ${path} had been checked, so its results are left out. The log is unchanged.`;
  }
  return doubt && `${path} goes on from its earlier results, though ${doubt}. If they have changed, add --overwrite.`;
}

function namedWeightsChange(earlier: RunRecord, header: RunRecord): string | undefined {
  const today = modelsOf(header);
  const changes = modelsOf(earlier).map((logged) => {
    const now = today.find(({ name }) => name === logged.name);
    return now && weightsChange(logged, now);
  });
  return changes.find(Boolean);
}
