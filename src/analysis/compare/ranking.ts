import { ALPHA } from "../../stats/intervals.js";
import { documentsToShow } from "../../stats/sample-size.js";
import type { Rate } from "../summary/rate.js";
import { rateOfSteps } from "../summary/step-summary.js";
import { exactInterval, type Summary, summarize } from "../summary/summary.js";
import { documentStates } from "../trials/graded-documents.js";
import type { RunLog } from "../trials/run-log.js";
import { comparePairs, type Pair } from "./comparison.js";

export interface RankedCell {
  /** The path of its log. */
  log: string;
  summary: Summary;
  rank: number;
  /** Steps right, with those done by code among them, so that cells with and without `code` can be ranked. */
  allSteps: Rate;
  /** The rate that it is shown to reach, with the confidence level shared among all cells. Null with no graded document. */
  atLeast: number | null;
  /** No other cell of its group is both quicker and better. */
  frontier: boolean;
  /** Against the study's first cell of the same group. Null for that cell. */
  versusBaseline: Pair | null;
}

/** Clean and hard cells answer different questions, so each kind is ranked apart. */
export interface Ranking {
  hard: boolean;
  /** Best first. Ties are broken by steps right, then by seconds. */
  cells: RankedCell[];
  /** The log that the others are compared with. A lone hard cell is compared with the clean baseline. */
  baseline: string;
  /** The first against the second, allowing for their having been picked from all pairs. */
  lead: Pair | null;
  /** The log of the cheapest cell that is shown to reach the target. */
  cheapestAtTarget: string | null;
}

export interface Study {
  rankings: Ranking[];
  target: { rate: number; documentsNeeded: number | null } | null;
}

/** Each cell but the first, with the cell that it is compared with. */
export function plannedPairs<T>(cells: readonly T[], isHard: (cell: T) => boolean): [baseline: T, candidate: T][] {
  return cells.flatMap((cell) => {
    const group = cells.filter((other) => isHard(other) === isHard(cell));
    const baseline = group.length > 1 ? group[0] : cells[0];
    return baseline === undefined || baseline === cell ? [] : [[baseline, cell]];
  });
}

const secondsOf = ({ cost }: Summary): number => cost.perDocument?.seconds ?? Infinity;

type Merit = Pick<RankedCell, "summary" | "allSteps">;
const byMerit = (a: Merit, b: Merit): number =>
  (b.summary.endToEnd.rate ?? -1) - (a.summary.endToEnd.rate ?? -1) ||
  (b.allSteps.rate ?? -1) - (a.allSteps.rate ?? -1);

export function rankStudy(
  runs: readonly { path: string; log: RunLog }[],
  { target, untilDecided }: { target?: number; untilDecided: boolean },
): Study {
  // An earlier run may have left one log longer than the others, and its extra documents would tilt the ranks.
  const shared = Math.min(...runs.map(({ log }) => log.planned.docs));
  const entries = runs.map(({ path, log }) => {
    const docs = untilDecided ? log.planned.docs : shared;
    const steps = [...documentStates(log, docs).graded.values()].map((trials) =>
      trials.flatMap((trial) => trial.steps),
    );
    const summary = summarize(log, docs);
    return { path, log, summary, allSteps: rateOfSteps(steps, summary.nearCopies?.designEffect) };
  });
  // Any cell may be the one that is named, so each gets its share of the chance of a false claim (Bonferroni).
  const alpha = ALPHA / runs.length;
  const atLeast = ({ endToEnd, run, documents, nearCopies }: Summary): number | null =>
    endToEnd.total > 0
      ? (exactInterval(endToEnd.passed, run.epochs, documents, nearCopies?.designEffect ?? 1, alpha)?.[0] ?? null)
      : null;
  const planned = plannedPairs(entries, ({ log }) => log.header.hard);
  const pairs = comparePairs(planned.map(([baseline, candidate]) => [baseline.log, candidate.log]));

  const rankings = [false, true].flatMap((hard): Ranking[] => {
    const group = entries.filter(({ log }) => log.header.hard === hard);
    const ranked = group.toSorted((a, b) => byMerit(a, b) || secondsOf(a.summary) - secondsOf(b.summary));
    const [first, second] = ranked;
    if (!first) return [];
    const cells = ranked.map((entry, index) => ({
      log: entry.path,
      summary: entry.summary,
      rank: index + 1,
      allSteps: entry.allSteps,
      atLeast: atLeast(entry.summary),
      frontier:
        entry.summary.endToEnd.total > 0 &&
        ranked.slice(0, index).every(({ summary }) => secondsOf(summary) > secondsOf(entry.summary)),
      versusBaseline: pairs[planned.findIndex(([, candidate]) => candidate === entry)] ?? null,
    }));
    const perSuccess = ({ summary }: RankedCell): number => summary.cost.perSuccess?.seconds ?? Infinity;
    const reaching = cells.filter((cell) => target !== undefined && (cell.atLeast ?? -1) >= target);
    const [lead = null] = second
      ? comparePairs([[second.log, first.log]], (group.length * (group.length - 1)) / 2)
      : [];
    const baseline = planned.find(([, candidate]) => group.includes(candidate))?.[0] ?? first;
    const [cheapest] = reaching.sort((a, b) => perSuccess(a) - perSuccess(b));
    return [{ hard, cells, baseline: baseline.path, lead, cheapestAtTarget: cheapest?.log ?? null }];
  });
  return {
    rankings,
    target: target === undefined ? null : { rate: target, documentsNeeded: documentsToShow(target, alpha) },
  };
}
