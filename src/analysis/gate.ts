import { SetupError } from "../base/errors.js";
import { sameJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { sum } from "../base/lists.js";
import { Z_95 } from "../stats/intervals.js";
import { signFlip } from "../stats/paired-tests.js";
import { documentsNeeded } from "../stats/sample-size.js";
import { type Discordance, tangoInterval, tangoScore } from "../stats/score-test.js";
import { type Change, changesBetween } from "./changes.js";
import { flips, type Pair } from "./comparison.js";
import { disputeOf } from "./disputes.js";
import {
  type Contrast,
  contrastOf,
  differencesOf,
  END_TO_END,
  pairDocuments,
  twinsOf,
  whyUnpaired,
  withOtherTexts,
} from "./pairing.js";
import type { RunLog } from "./run-log.js";
import { sharedSteps, shiftsOf } from "./shifts.js";
import { type Summary, summarize } from "./summary.js";

const FALSE_ALARMS = 0.01;
const MOST_UNRESOLVED = 0.1;

interface GateRules {
  margin: number;
  minRate?: number;
  strict: boolean;
}

export interface Gate extends Contrast {
  /** `incomplete`: a tenth or more of the documents are unresolved, so there is no verdict. */
  verdict: "regressed" | "passed" | "inconclusive" | "incomplete";
  /** Whether the build should fail for it. */
  failed: boolean;
  unresolved: number;
  /** Planned by only one of the runs, and so in no test. */
  unshared: number;
  margin: number;
  strict: boolean;
  /** `met`: the rate is not below the floor, but its lower limit is. */
  minRate: { floor: number; status: "shown" | "met" | "below" } | null;
  documentsNeeded: number | null;
  changes: Change[];
  flipped: Pair["flipped"];
  /** At each step, the answers that went on only in the candidate, and only in the baseline. These are counts, not tests. */
  steps: { name: string; fixed: number; broke: number }[];
  runs: [baseline: Summary, candidate: Summary];
}

/** `pValue` is one-sided here: the chance of a drop this large between equal runs. `interval` is the margin's test's own. */
export function gateOf(baseline: RunLog, candidate: RunLog, { margin, minRate: floor, strict }: GateRules): Gate {
  requireSameTest(baseline, candidate);
  const documents = pairDocuments(baseline, candidate);
  const { worstPValue: _twoSided, ...contrast } = contrastOf(documents, END_TO_END);
  const unresolved = documents.length - contrast.documents;
  // Either verdict must survive the worst that the unresolved documents could hold.
  const pValue = signFlip(differencesOf(documents, END_TO_END, "worse").values).lower;
  const { values, scale } = differencesOf(documents, END_TO_END, "better");
  const differences = values.map((value) => value / scale);
  const resolved = differencesOf(documents, END_TO_END).values.map((value) => value / scale);

  let verdict: Gate["verdict"] = rulesOut(discordanceOf(differences), margin) ? "passed" : "inconclusive";
  if (pValue <= FALSE_ALARMS) verdict = "regressed";
  if (unresolved * (1 / MOST_UNRESOLVED) >= documents.length) verdict = "incomplete";
  const runs: Gate["runs"] = [summarize(baseline), summarize(candidate)];
  const minRate = floor === undefined ? null : { floor, status: floorStatus(runs[1], floor) };
  const isOpen = verdict === "inconclusive" || minRate?.status === "met";
  return {
    verdict,
    failed: verdict !== "incomplete" && (verdict === "regressed" || minRate?.status === "below" || (strict && isOpen)),
    ...contrast,
    interval: resolved.length > 0 ? tangoInterval(discordanceOf(resolved)) : null,
    pValue,
    unresolved,
    unshared: baseline.planned.docs + candidate.planned.docs - 2 * documents.length,
    margin,
    strict,
    minRate,
    documentsNeeded: verdict === "inconclusive" ? toSettle(discordanceOf(differences), margin) : null,
    changes: changesBetween(baseline, candidate),
    flipped: flips(documents, baseline, candidate),
    steps: sharedSteps(baseline, candidate).map((step) => {
      const { fixed, broke } = shiftsOf(documents, [step], candidate);
      return { name: step.name, fixed, broke };
    }),
    runs,
  };
}

function requireSameTest(baseline: RunLog, candidate: RunLog): void {
  if ([baseline, candidate].some(({ header }) => header.identity.chosen?.by === "failures")) {
    throw new SetupError(
      "These runs cannot be gated: one took only the failures of an earlier run, so it cannot show what was broken. Run it without --only.",
    );
  }
  const [otherText] = withOtherTexts(baseline, candidate);
  const [wanted, given] = [baseline.planned.docs, candidate.planned.docs];
  const dropped = wanted - twinsOf(baseline, candidate).size;
  const why =
    whyUnpaired(baseline, candidate) ??
    (sameJson(baseline.header.steps, candidate.header.steps) ? undefined : "their chains have different steps") ??
    (otherText && `document ${baseline.nameOf(otherText)} has a different text in each`) ??
    (given < wanted ? `the candidate has ${given} documents, and the baseline ${wanted}` : undefined) ??
    (dropped >= MOST_UNRESOLVED * wanted && dropped > 0
      ? `the candidate lacks ${dropped} of the baseline's ${wanted} documents`
      : undefined);
  if (why) {
    const { identity, mitigations } = candidate.header;
    const fix =
      given < wanted && identity.documents !== null && mitigations.example && !baseline.header.mitigations.example
        ? `The candidate uses example, which takes its worked examples from the last of the listed documents, and those are never graded. Run the baseline with --docs ${given}.`
        : "Run the candidate with the baseline's chain, --seed, --docs, --items and traps.";
    throw new SetupError(`These runs cannot be gated: ${why}. ${fix}`);
  }
  const dispute = disputeOf(baseline, candidate);
  if (dispute?.endToEnd) {
    throw new SetupError(
      `These runs cannot be gated, because their graders differ: ${dispute.example}. Score both with today's chain: chaingrade regrade LOG --replace, with its --chain.`,
    );
  }
}

function discordanceOf(differences: readonly number[]): Discordance {
  const [wins, losses] = [sum(differences, (d) => Math.max(d, 0)), sum(differences, (d) => Math.max(-d, 0))];
  return { wins, losses, n: differences.length };
}

const rulesOut = (counts: Discordance, margin: number): boolean => counts.n > 0 && tangoScore(counts, -margin) > Z_95;

function floorStatus({ endToEnd }: Summary, floor: number): "shown" | "met" | "below" {
  if ((endToEnd.atLeast ?? 0) >= floor) return "shown";
  return (endToEnd.rate ?? 0) < floor ? "below" : "met";
}

/** The documents at which differences like these would pass or would show the regression, whichever comes first. */
function toSettle({ wins, losses, n: had }: Discordance, margin: number): number | null {
  const [pWin, pLoss] = [wins / had, losses / had];
  // The exact search is slow for tiny gaps, which pass long before they could show.
  const toRegress = pWin - pLoss <= -0.03 ? documentsNeeded(pWin, pLoss, 2 * FALSE_ALARMS) : null;
  for (let n = had; n <= (toRegress ?? LIMITS.docs); n++) {
    if (rulesOut({ wins: n * pWin, losses: n * pLoss, n }, margin)) return n;
  }
  return toRegress;
}
