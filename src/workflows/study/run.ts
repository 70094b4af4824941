import { pairDocuments, sequentialTest } from "../../analysis/pairing.js";
import { plannedPairs } from "../../analysis/ranking.js";
import type { RunLog } from "../../analysis/run-log.js";
import { isBound } from "../../answering/bind-mitigations.js";
import { sum } from "../../base/lists.js";
import { advance } from "../../evaluation/advance.js";
import { Journal } from "../../evaluation/journal.js";
import type { Plan } from "../../evaluation/plan.js";
import { waveSize } from "../../execution/schedule.js";
import type { Watchdog } from "../../execution/watchdog.js";
import { ALPHA } from "../../stats/intervals.js";

export interface CellPlan {
  plan: Plan;
  path: string;
}

interface StudyControl {
  watchdog: Watchdog;
  untilDecided: boolean;
  onProgress?(cell: CellPlan, done: number, total: number): void;
}

/** The calls of a run in which every attempt fails and no vote is decided early. */
export function mostCalls({
  stages,
  bindings,
  settings,
  docs,
}: Pick<Plan, "stages" | "bindings" | "settings" | "docs">): number {
  const perDocument = sum(stages, ({ steps }) => {
    const has = (name: string): boolean => steps.some((step) => isBound(bindings, name, step));
    const attempts = bindings.some(({ kind }) => kind.usesAttempts && has(kind.name)) ? settings.attempts : 1;
    return has("code") ? 0 : attempts * (has("vote") ? settings.votes : 1) + (has("verify") ? attempts - 1 : 0);
  });
  return perDocument * docs * settings.epochs;
}

type OpenCell = CellPlan & { journal: Journal };

/** Runs each cell as an ordinary run. All logs are opened first, so that a refusal comes before any model time is spent. */
export async function runStudy(
  cells: readonly CellPlan[],
  control: StudyControl,
): Promise<{ path: string; log: RunLog }[]> {
  const open: OpenCell[] = [];
  try {
    for (const cell of cells) open.push({ ...cell, journal: await Journal.open(cell.plan, cell.path) });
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
  return advance(cell.plan, cell.journal, {
    docs,
    watchdog,
    untilDecided,
    onProgress: (done, total) => onProgress?.(cell, done, total),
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
