import { SetupError } from "../../base/errors.js";
import { sameJson } from "../../base/json.js";
import { count, sum } from "../../base/lists.js";
import { blamedName } from "../../grade/end-to-end.js";
import { isDoneByCode } from "../../log/step-facts.js";
import { ALPHA } from "../../stats/intervals.js";
import { holm } from "../../stats/paired-tests.js";
import { documentsNeeded } from "../../stats/sample-size.js";
import { stepAt } from "../summary/step-summary.js";
import { type Summary, summarize } from "../summary/summary.js";
import { type Dispute, disputeOf } from "../trials/disputes.js";
import type { RunLog } from "../trials/run-log.js";
import { type Change, changesBetween } from "./changes.js";
import {
  allowingForCopies,
  type Contrast,
  contrastOf,
  type Direction,
  differencesOf,
  END_TO_END,
  type Measure,
  type PairedDocument,
  pairDocuments,
  type SequentialResult,
  sequentialTest,
  whyUnpaired,
  withOtherTexts,
} from "./pairing.js";
import { type SharedStep, type Shifts, sharedSteps, shiftsOf } from "./shifts.js";
import { isRatedInBoth, type SideBySide, sideBySide } from "./side-by-side.js";

export interface Test extends Contrast {
  adjustedPValue: number | null;
  verdict: Direction | "inconclusive";
  /**
   * Why there is no verdict, whatever the figures say. `graders`: the two logs were graded by different rules.
   * `survival`: the side with more steps right loses its documents sooner, and a lost document's steps can be easy.
   */
  withheld: "graders" | "survival" | null;
}

/** A candidate against the baseline. The top-level test is on documents passed end to end. */
export interface Pair extends Test {
  /** What was set up differently in the two runs. */
  changes: Change[];
  /** Why there is no paired test. Null if there is one. */
  unpaired: string | null;
  /** What the two runs' graders are shown to disagree on. */
  disputed: Dispute | null;
  /** Only one of the logs is of release 0.1.0, which graded some answers otherwise, and recorded too little to tell. */
  earlierGrader: boolean;
  /** Paired documents whose text is not the same in both runs, where no trap accounts for that. */
  otherTexts: number;
  /** Planned by only one of the runs, and so in no test. */
  unshared: number;
  /** Planned by both runs, and not graded by one of them. */
  unresolved: number;
  /** Each run's figures on the documents and steps that the tests cover. Null if they cover none. */
  sideBySide: SideBySide | null;
  /** A second verdict, on each document's share of steps right. Steps done by code in either run are left out. */
  stepsRight: Test;
  steps: (Test & { name: string })[];
  shifts: Shifts | null;
  /** `document` is its number in the baseline, and `id` its own. `blamed`: the step that lost it in the run that did worse. */
  flipped: { document: number; id?: string; change: Direction; blamed: string | null }[];
  /** If inconclusive: the documents needed to find 10 points at the observed discordance. */
  documentsNeeded: number | null;
  /** Present if a run stopped by the sequential rule, which then gives the verdict. Estimates are then optimistic. */
  sequential: SequentialResult | null;
}

export interface Comparison {
  runs: Summary[];
  pairs: Pair[];
}

/** Advice on the number of documents is for finding a difference of this size. */
const SMALLEST_GAP = 0.1;

export function compareRuns(logs: readonly RunLog[]): Comparison {
  const [baseline, ...candidates] = logs;
  if (!baseline || candidates.length === 0) {
    throw new SetupError("A comparison takes at least two logs. The first is the baseline.");
  }
  return {
    runs: logs.map((log) => summarize(log)),
    pairs: comparePairs(candidates.map((candidate) => [baseline, candidate])),
  };
}

/** Tests the pairs as one family. `chosenFrom` is the size of the family, if they were picked from more after a look. */
export function comparePairs(pairs: readonly (readonly [RunLog, RunLog])[], chosenFrom = 0): Pair[] {
  const matches = pairs.map(([baseline, candidate]) => pairUp(baseline, candidate));
  const family = Math.max(chosenFrom, matches.filter(({ unpaired }) => !unpaired).length, 1);
  const endToEnd = testFamily(matches, ({ documents }) => contrastOf(documents, END_TO_END), family);
  const stepsRight = testFamily(
    matches,
    ({ documents, byModel }) => contrastOf(documents, rightAmong(byModel)),
    family,
  );

  return endToEnd.map(({ subject, test: fixed }, index) => {
    const { baseline, candidate, documents, shared, byModel, unpaired } = subject;
    const disputed = unpaired ? null : disputeOf(baseline, candidate);
    const rule = [...baseline.starts, ...candidate.starts].flatMap(
      ({ untilDecided }) => untilDecided?.comparisons ?? [],
    );
    const comparisons = rule.reduce((most, n) => Math.max(most, n), family);
    const hasSameTraps = sameJson(baseline.header.identity.traps, candidate.header.identity.traps);
    const isTestable = !unpaired && !disputed?.endToEnd;
    const sequential = rule.length > 0 && isTestable ? sequentialTest(documents, ALPHA / comparisons) : null;
    const test: Test = sequential
      ? {
          ...fixed,
          // The inverse of an e-value is a p-value that holds at any stopping time.
          pValue: 1 / sequential.evidence,
          adjustedPValue: Math.min(1, comparisons / sequential.evidence),
          verdict: sequential.winner ?? "inconclusive",
        }
      : fixed;
    const onSteps = (steps: readonly SharedStep[], found: Test, survival: Measure): Test => {
      if (steps.some(({ name }) => disputed?.steps.includes(name))) return withoutVerdict(found);
      const lead = sum(differencesOf(documents, survival).values, (value) => value);
      const contradictsSurvival = found.verdict === (lead < 0 ? "better" : lead > 0 && "worse");
      return contradictsSurvival ? { ...found, verdict: "inconclusive", withheld: "survival" } : found;
    };
    return {
      ...withIntervalOnSide(disputed?.endToEnd ? withoutVerdict(test) : test),
      stepsRight: withIntervalOnSide(onSteps(byModel, stepsRight[index]?.test ?? test, survivalOver(shared))),
      sideBySide: sideBySide(documents, byModel),
      changes: changesBetween(baseline, candidate),
      unpaired: unpaired ?? null,
      disputed,
      earlierGrader: !baseline.grader !== !candidate.grader,
      otherTexts: !unpaired && hasSameTraps ? withOtherTexts(baseline, candidate).length : 0,
      unshared: unpaired ? 0 : baseline.planned.docs + candidate.planned.docs - 2 * documents.length,
      unresolved: documents.length - test.documents,
      steps: testFamily(unpaired ? [] : byModel, (step) => contrastAt(step, documents)).map(
        ({ subject: step, test: found }) => {
          const before = shared.slice(0, shared.indexOf(step));
          return { name: step.name, ...withIntervalOnSide(onSteps([step], found, survivalOver(before))) };
        },
      ),
      shifts: unpaired ? null : shiftsOf(documents, shared, candidate),
      flipped: isTestable ? flips(documents, baseline, candidate) : [],
      documentsNeeded:
        isTestable && test.verdict === "inconclusive" && test.documents > 0
          ? allowingForCopies(documentsForSmallestGap(test, family), documents)
          : null,
      sequential,
    };
  });
}

function withoutVerdict(test: Test): Test {
  const none = { difference: null, interval: null, pValue: null, adjustedPValue: null };
  return { ...test, ...none, verdict: "inconclusive", withheld: "graders" };
}

/**
 * The interval is approximate, and can include 0 where the exact test has ruled that out. This cuts it off at 0, so
 * that it never contradicts the verdict.
 */
function withIntervalOnSide(test: Test): Test {
  const { verdict, interval } = test;
  if (verdict === "inconclusive" || !interval) return test;
  const [lower, upper] = interval;
  return { ...test, interval: verdict === "better" ? [Math.max(0, lower), upper] : [lower, Math.min(0, upper)] };
}

function pairUp(baseline: RunLog, candidate: RunLog) {
  const unpaired = whyUnpaired(baseline, candidate);
  const shared = sharedSteps(baseline, candidate);
  const documents = unpaired ? [] : pairDocuments(baseline, candidate);
  const byModel = shared.filter(
    (step) =>
      ![baseline, candidate].some(({ header }) => isDoneByCode(header, step.name)) &&
      (documents.length === 0 || documents.some((document) => isRatedInBoth(document, step))),
  );
  return { baseline, candidate, unpaired, shared, byModel, documents };
}

/** After how many of these steps a document can still pass. */
function survivalOver(steps: readonly SharedStep[]): Measure {
  return {
    most: steps.length,
    score: ({ blame }, side) => count(steps, (step) => typeof blame !== "number" || step[side] < blame),
  };
}

function contrastAt(step: SharedStep, documents: readonly PairedDocument[]): ReturnType<typeof contrastOf> {
  const rated = documents.filter((document) => isRatedInBoth(document, step));
  return contrastOf(rated, rightAmong([step]));
}

function rightAmong(steps: readonly SharedStep[]): Measure {
  return {
    most: steps.length,
    score: (trial, side, document) =>
      count(steps, (step) => stepAt(trial, step[side]).right && isRatedInBoth(document, step)),
  };
}

/**
 * Tests each subject, with Holm's adjustment for a family of at least `family` tests. A winner must still win with every
 * unresolved document scored against it.
 */
function testFamily<T>(
  subjects: readonly T[],
  contrast: (subject: T) => ReturnType<typeof contrastOf>,
  family = 0,
): { subject: T; test: Test }[] {
  const all = subjects.map((subject) => ({ subject, ...contrast(subject) }));
  const tested = all.filter(({ pValue }) => pValue !== null);
  const unseen = Array<number>(Math.max(0, family - tested.length)).fill(1);
  const adjusted = holm([...tested.map(({ pValue }) => pValue ?? 1), ...unseen]);
  const worst = holm([...tested.map(({ worstPValue }) => worstPValue), ...unseen]);
  return all.map((entry) => {
    const { subject, worstPValue: _worst, ...found } = entry;
    const adjustedPValue = adjusted[tested.indexOf(entry)] ?? null;
    const isClear = Math.max(adjustedPValue ?? 1, worst[tested.indexOf(entry)] ?? 1) <= ALPHA;
    const verdict = !isClear ? "inconclusive" : (found.difference ?? 0) > 0 ? "better" : "worse";
    return { subject, test: { ...found, adjustedPValue, withheld: null, verdict } };
  });
}

/** The documents that passed in only one of the runs. */
export function flips(documents: readonly PairedDocument[], baseline: RunLog, candidate: RunLog): Pair["flipped"] {
  return documents.flatMap((document) => {
    const [difference = 0] = differencesOf([document], END_TO_END).values;
    if (difference === 0) return [];
    const [log, trials] = difference > 0 ? [baseline, document.baseline] : [candidate, document.candidate];
    const blame = trials?.find((trial) => trial.blame !== null)?.blame ?? null;
    return {
      document: document.id,
      id: baseline.documents.get(document.id)?.name,
      change: difference > 0 ? "better" : "worse",
      blamed: blamedName(blame, log.header.steps),
    };
  });
}

function documentsForSmallestGap({ wins, losses, documents }: Test, family: number): number | null {
  // A gap of 10 points takes at least that much discordance.
  const discordance = Math.max(SMALLEST_GAP, (wins + losses) / documents);
  return documentsNeeded((discordance + SMALLEST_GAP) / 2, (discordance - SMALLEST_GAP) / 2, ALPHA / family);
}
