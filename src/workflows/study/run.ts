import { pairDocuments, sequentialTest } from "../../analysis/pairing.js";
import { plannedPairs } from "../../analysis/ranking.js";
import type { RunLog } from "../../analysis/run-log.js";
import { type OpenRun, openRun } from "../../evaluation/run.js";
import { waveSize } from "../../execution/schedule.js";
import type { Watchdog } from "../../execution/watchdog.js";
import type { LogRecord } from "../../log/records.js";
import { type SharedReplies, share } from "../../models/with-sharing.js";
import { ALPHA } from "../../stats/intervals.js";
import type { CellPlan } from "./plan.js";

interface StudyControl {
  watchdog: Watchdog;
  untilDecided: boolean;
  /** What the cells were planned to share. It is given the replies that their logs already hold. */
  shared?: SharedReplies;
  onProgress?(cell: CellPlan, done: number, total: number, unit?: string): void;
}

type OpenCell = CellPlan & OpenRun;

/** Runs each cell as an ordinary run. All logs are opened first, so that a refusal comes before any model time is spent. */
export async function runStudy(
  cells: readonly CellPlan[],
  control: StudyControl,
): Promise<{ path: string; log: RunLog }[]> {
  const open: OpenCell[] = [];
  const onRecord = (record: LogRecord): void => {
    if (control.shared && record.type === "call") share(control.shared, record.reply);
  };
  try {
    for (const cell of cells) open.push({ ...cell, ...(await openRun(cell.plan, cell.path, onRecord)) });
    if (control.untilDecided) await inTurns(open, control);
    else for (const cell of open) await extend(cell, cell.plan.docs, control);
    return open.map(({ path, journal }) => ({ path, log: journal.log }));
  } finally {
    for (const { journal } of open) journal.close();
  }
}

function extend(
  cell: OpenCell,
  docs: number,
  { watchdog, onProgress }: StudyControl,
  comparisons?: number,
): Promise<void> {
  const untilDecided = comparisons === undefined ? undefined : { cap: cell.plan.docs, comparisons };
  return cell.advance({
    docs,
    watchdog,
    untilDecided,
    onProgress: (...counts) => onProgress?.(cell, ...counts),
  });
}

/** One wave of each cell in turn. A cell drops out once every comparison that it is in has been decided. */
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
    undecided = undecided.filter(
      ([a, b]) => !sequentialTest(pairDocuments(a.journal.log, b.journal.log), ALPHA / comparisons).winner,
    );
  }
}
