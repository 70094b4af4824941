import { count, groupBy, oneTo, sum } from "../../base/lists.js";
import { type Interval, pairedDifference, Z_95 } from "../../stats/intervals.js";
import { isDecided, logEvidence, signFlip } from "../../stats/paired-tests.js";
import { designEffectOf } from "../summary/near-copies.js";
import { documentStates } from "../trials/graded-documents.js";
import type { RunLog } from "../trials/run-log.js";
import type { Trial } from "../trials/trial.js";
import { hasPassed } from "../trials/trial.js";

/** A document in two runs. A side is undefined where that run has not resolved it. */
export interface PairedDocument {
  /** Its number in the baseline. */
  id: number;
  /** A number that it shares with its near copies. */
  group: number;
  baseline: Trial[] | undefined;
  candidate: Trial[] | undefined;
}

export type Direction = "better" | "worse";

/** Why two runs cannot be paired, if they cannot. */
export function whyUnpaired(baseline: RunLog, candidate: RunLog): string | undefined {
  const [a, b] = [baseline.header.identity, candidate.header.identity];
  if (a.chain !== b.chain) return `they ran different chains (${a.chain} and ${b.chain})`;
  if (a.chainVersion !== b.chainVersion) {
    return `they ran different versions of the chain (${a.chainVersion} and ${b.chainVersion})`;
  }
  if (a.documents === null && b.documents === null && a.seed !== b.seed) {
    return `their documents come from different seeds (${a.seed} and ${b.seed})`;
  }
  const twins = twinsOf(baseline, candidate);
  if (twins.size === 0 && baseline.planned.docs * candidate.planned.docs > 0) return "they have no document in common";
  const other = conflictIn(twins, baseline, candidate);
  return other === undefined ? undefined : `document ${baseline.nameOf(other)} has a different truth in each`;
}

/** The first paired document whose truth is not the same in both runs. */
function conflictIn(twins: ReadonlyMap<number, number>, baseline: RunLog, candidate: RunLog): number | undefined {
  return [...twins].find(([id, twin]) => {
    const [own, other] = [baseline.documents.get(id), candidate.documents.get(twin)];
    return own && other && own.pairKey !== other.pairKey;
  })?.[0];
}

/**
 * The candidate's number for each document of the baseline that both runs planned. Documents pair by their own ids.
 * Where those do not fit, as in a folder whose files were renamed, they pair by their places.
 */
export function twinsOf(baseline: RunLog, candidate: RunLog): Map<number, number> {
  const planned = new Set(candidate.plannedNumbers());
  const byPlace = new Map(baseline.plannedNumbers().flatMap((id) => (planned.has(id) ? [[id, id]] : [])));
  if (!baseline.keys && !candidate.keys) return byPlace;
  const numbers = new Map([...candidate.plannedKeys()].map(([id, key]) => [key, id]));
  const byKey = new Map(
    [...baseline.plannedKeys()].flatMap(([id, key]) => {
      const twin = numbers.get(key);
      return twin === undefined ? [] : [[id, twin]];
    }),
  );
  const fits = (twins: Map<number, number>): boolean =>
    twins.size > 0 && conflictIn(twins, baseline, candidate) === undefined;
  const areRows = [baseline, candidate].every(({ documents }) => [...documents.values()].some(({ isRow }) => isRow));
  if (areRows || fits(byKey)) return byKey;
  return fits(byPlace) || byKey.size === 0 ? byPlace : byKey;
}

/** The documents that both runs have begun, and whose text is not the same in each. */
export function withOtherTexts(baseline: RunLog, candidate: RunLog): number[] {
  return [...twinsOf(baseline, candidate)].flatMap(([id, twin]) => {
    const [own, other] = [baseline.documents.get(id), candidate.documents.get(twin)];
    return own && other && own.textHash !== other.textHash ? id : [];
  });
}

/** The documents that both runs planned, in the baseline's order. */
export function pairDocuments(baseline: RunLog, candidate: RunLog): PairedDocument[] {
  const [a, b] = [documentStates(baseline).graded, documentStates(candidate).graded];
  return [...twinsOf(baseline, candidate)].map(([id, twin]) => ({
    id,
    group: baseline.nearCopies.groupOf(id),
    baseline: a.get(id),
    candidate: b.get(twin),
  }));
}

/** Scores a trial from 0 to `most`, in whole numbers, which keeps the tests exact. */
export interface Measure {
  most: number;
  score(trial: Trial, side: "baseline" | "candidate", document: PairedDocument): number;
}

export const END_TO_END: Measure = { most: 1, score: (trial) => Number(hasPassed(trial)) };

/**
 * Candidate minus baseline for each document, as whole numbers over `scale`. Unresolved documents are left out, unless
 * `against` asks for the worst case for that direction: its winner then scores nothing on them, and the other run all.
 * Near copies are not independent evidence, so a test takes `byGroup`, and an interval allows for `designEffect`.
 */
export function differencesOf(
  documents: readonly PairedDocument[],
  measure: Measure,
  against?: Direction,
): { values: number[]; byGroup: number[]; designEffect: number; scale: number } {
  const epochsOf = (side: "baseline" | "candidate"): number =>
    documents.find((document) => document[side])?.[side]?.length ?? 1;
  const [a, b] = [epochsOf("baseline"), epochsOf("candidate")];
  // The least common multiple of the epochs makes each document's mean score a whole number.
  const common =
    oneTo(a)
      .map((n) => n * b)
      .find((multiple) => multiple % a === 0) ?? a * b;
  const scale = common * measure.most;
  const scoreOf = (document: PairedDocument, side: "baseline" | "candidate", otherwise: number): number => {
    const trials = document[side];
    return trials
      ? trials.reduce((total, trial) => total + (measure.score(trial, side, document) * common) / trials.length, 0)
      : otherwise;
  };
  const differenceOf = (document: PairedDocument): number =>
    scoreOf(document, "candidate", against === "worse" ? scale : 0) -
    scoreOf(document, "baseline", against === "better" ? scale : 0);
  const scored = documents
    .filter(({ baseline, candidate }) => against || (baseline && candidate))
    .map((document) => ({ group: document.group, value: differenceOf(document) }));
  const groups = [...groupBy(scored, ({ group }) => group).values()];
  return {
    values: scored.map(({ value }) => value),
    byGroup: groups.map((members) => sum(members, ({ value }) => value)),
    designEffect: designEffectOf(groups),
    scale,
  };
}

/** How many documents it takes to be worth this many independent ones, if they hold as many near copies as these. */
export function allowingForCopies(independent: number | null, documents: readonly PairedDocument[]): number | null {
  return independent && Math.ceil(independent * designEffectOf(groupBy(documents, ({ group }) => group).values()));
}

export interface Contrast {
  /** Resolved in both runs. */
  documents: number;
  wins: number;
  losses: number;
  difference: number | null;
  interval: Interval | null;
  pValue: number | null;
}

/** A contrast, and its p-value with every unresolved document scored against the leader. */
export function contrastOf(documents: readonly PairedDocument[], measure: Measure): Contrast & { worstPValue: number } {
  const { values, byGroup, designEffect, scale } = differencesOf(documents, measure);
  const shares = values.map((value) => value / scale);
  const estimate = measure.most > 0 ? pairedDifference(shares, Z_95, designEffect) : null;
  const lead = Math.sign(sum(values, (value) => value));
  const pValue = estimate && signFlip(byGroup).twoSided;
  const worst = differencesOf(documents, measure, lead > 0 ? "better" : "worse");
  const keepsLead = lead * sum(worst.values, (value) => value) > 0;
  const worstPValue = () => (worst.values.length === values.length ? (pValue ?? 1) : signFlip(worst.byGroup).twoSided);
  return {
    documents: values.length,
    wins: count(values, (value) => value > 0),
    losses: count(values, (value) => value < 0),
    difference: estimate && (lead === 0 ? 0 : estimate.difference),
    interval: estimate?.interval ?? null,
    pValue,
    worstPValue: keepsLead ? worstPValue() : 1,
  };
}

export interface SequentialResult {
  /** Null while undecided. */
  winner: Direction | null;
  decidedAt: number | null;
  /** The highest e-value so far. The rule decides once that reaches `threshold`. */
  evidence: number;
  threshold: number;
}

/**
 * The sequential rule: documents in the planned order, first epochs alone, unresolved ones scored against the leader.
 * Of near copies only the first counts.
 */
export function sequentialTest(documents: readonly PairedDocument[], alpha: number): SequentialResult {
  const first = documents.map(({ baseline, candidate, ...place }) => ({
    ...place,
    baseline: baseline?.slice(0, 1),
    candidate: candidate?.slice(0, 1),
  }));
  const tallies = (["better", "worse"] as const).map((direction) => ({
    direction,
    values: differencesOf(first, END_TO_END, direction).values.map((value) =>
      direction === "better" ? value : -value,
    ),
    ahead: 0,
    behind: 0,
  }));
  let evidence = 1;
  const counted = new Set<number>();
  for (const [index, { group }] of first.entries()) {
    if (counted.has(group)) continue;
    counted.add(group);
    for (const tally of tallies) {
      if (tally.values[index] === 1) tally.ahead++;
      if (tally.values[index] === -1) tally.behind++;
      if (tally.ahead <= tally.behind) continue;
      evidence = Math.max(evidence, Math.exp(logEvidence(tally.ahead, tally.behind)));
      if (isDecided(tally.ahead, tally.behind, alpha)) {
        return { winner: tally.direction, decidedAt: index + 1, evidence, threshold: 1 / alpha };
      }
    }
  }
  return { winner: null, decidedAt: null, evidence, threshold: 1 / alpha };
}
