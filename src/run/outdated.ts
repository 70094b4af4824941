// A log can be of this very run and still be out of date, because something changed that no identity can hold: a file
// that an agent reads, what a tool returns, or the weights behind a name. Such a log is kept under another name, and the
// run starts again. That leaves no old figures where a later `report` or `gate` would take them for new ones.
import { fingerprint } from "../base/json.js";
import type { OnProgress } from "./advance.js";
import type { Journal } from "./journal.js";
import type { Watchdog } from "./watchdog.js";
import { modelsOf, weightsChange } from "./weights.js";

export interface Check {
  /** The log holds a finished measurement. An unfinished one goes on unless it is shown to have changed. */
  isFinished: boolean;
  watchdog: Watchdog;
  onProgress?: OnProgress;
}

/** The run was stopped before the check had come to an end. */
export class CheckStopped extends Error {}

export interface CheckedRun {
  journal: Journal;
  /** Says what the chain or agent does differently from the log. It may throw CheckStopped. */
  findChange(check: Check): Promise<string | undefined>;
}

export interface Supervision<Run> {
  watchdog: Watchdog;
  /** The group has more to do, even if each of its logs has all the documents that it planned. */
  goesOn?: boolean;
  onProgress?(run: Run, ...counts: Parameters<OnProgress>): void;
  /** Hears what the user should know about the logs that were already there. */
  onNotice?(notice: string): void;
}

/**
 * Starts each run again whose log is out of date. The runs are one piece of work, as the cells of a study are, so a
 * finished log of theirs counts as unfinished until they all are finished.
 */
export async function restartOutdated<Run extends CheckedRun>(
  runs: readonly Run[],
  { watchdog, goesOn = false, onProgress, onNotice }: Supervision<Run>,
): Promise<void> {
  const group = runs.length > 1 ? fingerprint(runs.map(({ journal }) => journal.plan.name).sort()) : undefined;
  const isGroupFinished = !goesOn && runs.every(({ journal }) => journal.isFinished);
  for (const run of runs) {
    const { journal } = run;
    journal.group = group;
    const lastStart = journal.log.starts.at(-1);
    if (!lastStart) continue;
    const isFinished = journal.isFinished && (isGroupFinished || lastStart.group !== group);
    const notice = await restartIfOutdated(run, {
      isFinished,
      watchdog,
      onProgress: (...counts) => onProgress?.(run, ...counts),
    });
    if (notice) onNotice?.(notice);
  }
}

/** Returns what the user should be told, if anything. */
async function restartIfOutdated({ journal, findChange }: CheckedRun, check: Check): Promise<string | undefined> {
  const { path, log, ownModels } = journal;
  const unproven = [...modelsOf(log.header), ...ownModels.values()].find(({ digest }) => digest === undefined);
  const doubt = unproven && `no digest shows that ${unproven.name} has the weights that it had then`;
  const restart = (reason: string): string =>
    `${path} is measured again, because ${reason}. The earlier log is kept as ${journal.setAside()}.`;

  const newWeights = namedWeightsChange(journal);
  if (newWeights) return restart(newWeights);
  if (doubt && check.isFinished) {
    return `${restart(`it is finished, and ${doubt}`)} A run with --weights LABEL keeps its results while the label is the same.`;
  }
  try {
    const change = await findChange(check);
    if (change) return restart(change);
  } catch (error) {
    if (!(error instanceof CheckStopped || check.watchdog.excuses(error))) throw error;
    journal.detach();
    return `The run was stopped before ${path} had been checked, so its results are left out. The log is unchanged.`;
  }
  return doubt && `${path} goes on from its earlier results, though ${doubt}. If they have changed, add --overwrite.`;
}

function namedWeightsChange({ log, plan }: Journal): string | undefined {
  const today = modelsOf(plan.header);
  const changes = modelsOf(log.header).map((logged) => {
    const now = today.find(({ name }) => name === logged.name);
    return now && weightsChange(logged, now);
  });
  return changes.find(Boolean);
}
