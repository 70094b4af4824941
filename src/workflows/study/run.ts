import { pairDocuments, sequentialTest } from "../../analysis/compare/pairing.js";
import { plannedPairs } from "../../analysis/compare/ranking.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import { removeReplyFolder } from "../../models/reply-folder.js";
import { advance } from "../../run/advance.js";
import { restartOutdated } from "../../run/outdated.js";
import type { OpenRun } from "../../run/plan.js";
import type { OnProgress } from "../../run/progress-counter.js";
import { openRun } from "../../run/run.js";
import { waveSize } from "../../run/scheduler.js";
import type { Watchdog } from "../../run/watchdog.js";
import { ALPHA } from "../../stats/intervals.js";
import type { CellPlan } from "./plan.js";

interface StudyControl {
  watchdog: Watchdog;
  untilDecided: boolean;
  /** Holds the replies that the cells share, for models whose replies the cache does not take. */
  replyFolder: string;
  onProgress(name: string, ...counts: Parameters<OnProgress>): void;
  onNotice(notice: string): void;
}

type OpenCell = CellPlan & OpenRun;

/** Runs each cell as an ordinary run. All logs are opened first, so that a refusal comes before any model time is spent. */
export async function runStudy(
  cells: readonly CellPlan[],
  control: StudyControl,
): Promise<{ path: string; log: RunLog }[]> {
  const open: OpenCell[] = [];
  try {
    for (const cell of cells) open.push({ ...cell, ...(await openRun(cell.plan, cell.path)) });
    await restartOutdated(open, {
      ...control,
      onProgress: ({ plan }, ...counts) => control.onProgress(plan.name, ...counts),
      goesOn: control.untilDecided ? awaitsDecision(open) : undefined,
    });
    // When every log starts afresh, replies left by an earlier study may come from other weights.
    if (open.every(({ journal }) => journal.log.starts.length === 0)) removeReplyFolder(control.replyFolder);
    if (control.untilDecided) await inTurns(open, control);
    else for (const cell of open) await extend(cell, cell.plan.docs, control);
    const isDone = !control.watchdog.stop && open.every(({ journal }) => journal.log.unfinished.size === 0);
    if (isDone) removeReplyFolder(control.replyFolder);
    return open.map(({ path, journal }) => ({ path, log: journal.log }));
  } finally {
    for (const { journal } of open) journal.close();
  }
}

function extend(cell: OpenCell, docs: number, control: StudyControl, comparisons?: number): Promise<void> {
  const untilDecided = comparisons === undefined ? undefined : { cap: cell.plan.docs, comparisons };
  const onProgress: OnProgress = (...counts) => control.onProgress(cell.plan.name, ...counts);
  return advance(cell, { docs, watchdog: control.watchdog, untilDecided, onProgress });
}

/** Runs a few documents of each cell in turn. A cell drops out once all its comparisons have been decided. */
async function inTurns(cells: readonly OpenCell[], control: StudyControl): Promise<void> {
  let undecided = plannedPairs(cells, ({ plan }) => plan.header.hard);
  const comparisons = undecided.length;
  const wave = waveSize(cells[0]?.plan.settings.concurrency ?? 1);
  const cap = Math.min(...cells.map(({ plan }) => plan.docs));
  for (let docs = 0; docs < cap && undecided.length > 0 && (docs === 0 || !control.watchdog.stop); ) {
    docs = Math.min(cap, docs + wave);
    for (const cell of cells.filter((candidate) => undecided.flat().includes(candidate))) {
      await extend(cell, docs, control, comparisons);
    }
    undecided = undecided.filter((pair) => !isDecided(pair, comparisons));
  }
}

function isDecided([a, b]: readonly [OpenCell, OpenCell], comparisons: number): boolean {
  return Boolean(sequentialTest(pairDocuments(a.journal.log, b.journal.log), ALPHA / comparisons).winner);
}

/** Whether a comparison is still open, and its cells have documents left to decide it with. */
function awaitsDecision(cells: readonly OpenCell[]): boolean {
  const pairs = plannedPairs(cells, ({ plan }) => plan.header.hard);
  const cap = Math.min(...cells.map(({ plan }) => plan.docs));
  return pairs.some(
    (pair) => !isDecided(pair, pairs.length) && pair.some(({ journal }) => journal.log.planned.docs < cap),
  );
}
