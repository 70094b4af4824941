import { SetupError } from "../../base/errors.js";
import { sameJson } from "../../base/json.js";
import { fixedSteps } from "../../log/step-facts.js";
import { type Summary, summarize } from "../summary/summary.js";
import { disputeOf } from "../trials/disputes.js";
import type { RunLog } from "../trials/run-log.js";
import { type Change, changesBetween } from "./changes.js";
import { flips, type Pair } from "./comparison.js";
import { documentsToSettle, type GateVerdict, verdictOn } from "./gate-verdict.js";
import {
  allowingForCopies,
  type Contrast,
  contrastOf,
  END_TO_END,
  pairDocuments,
  twinsOf,
  whyUnpaired,
  withOtherTexts,
} from "./pairing.js";
import { sharedSteps, shiftsOf } from "./shifts.js";

/** A candidate that lacks this share of the baseline's documents is not taking the same test. */
const MOST_DROPPED = 0.1;

interface GateRules {
  margin: number;
  minRate?: number;
  strict: boolean;
}

export interface Gate extends Omit<Contrast, keyof GateVerdict>, GateVerdict {
  /** The gate fails, which is exit 1. */
  failed: boolean;
  /** Only 0 lets the build through. 3 means that the gate cannot tell. */
  exitCode: 0 | 1 | 3;
  /** Planned by only one of the runs, and so in no test. */
  unshared: number;
  margin: number;
  strict: boolean;
  /** `met`: the rate is not below the floor, but its lower limit is. */
  minRate: { floor: number; status: "shown" | "met" | "below" } | null;
  documentsNeeded: number | null;
  changes: Change[];
  flipped: Pair["flipped"];
  /** At each step, the answers that were right and not stopped in only the candidate, and in only the baseline. Not tested. */
  steps: { name: string; fixed: number; broke: number }[];
  runs: [baseline: Summary, candidate: Summary];
}

export function gateOf(baseline: RunLog, candidate: RunLog, { margin, minRate: floor, strict }: GateRules): Gate {
  requireSameTest(baseline, candidate);
  const documents = pairDocuments(baseline, candidate);
  const { worstPValue: _twoSided, ...contrast } = contrastOf(documents, END_TO_END);
  const { verdict, ...test } = verdictOn(documents, margin);
  const runs: Gate["runs"] = [summarize(baseline), summarize(candidate)];
  const minRate = floor === undefined ? null : { floor, status: floorStatus(runs[1], floor) };
  const isUnsettled = verdict === "inconclusive" || verdict === "undecided";
  const isOpen = isUnsettled || minRate?.status === "met";
  const failed =
    verdict !== "incomplete" && (verdict === "regressed" || minRate?.status === "below" || (strict && isOpen));
  const cannotTell = verdict === "incomplete" || verdict === "undecided";
  return {
    verdict,
    failed,
    exitCode: failed ? 1 : cannotTell ? 3 : 0,
    ...contrast,
    ...test,
    unshared: baseline.planned.docs + candidate.planned.docs - 2 * documents.length,
    margin,
    strict,
    minRate,
    documentsNeeded: isUnsettled ? allowingForCopies(documentsToSettle(documents, margin), documents) : null,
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
    (sameJson(fixedSteps(baseline.header), fixedSteps(candidate.header))
      ? undefined
      : "their chains have different steps") ??
    (otherText && `document ${baseline.nameOf(otherText)} has a different text in each`) ??
    (given < wanted ? `the candidate has ${given} documents, and the baseline ${wanted}` : undefined) ??
    (dropped >= MOST_DROPPED * wanted && dropped > 0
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

function floorStatus({ endToEnd }: Summary, floor: number): "shown" | "met" | "below" {
  if ((endToEnd.atLeast ?? 0) >= floor) return "shown";
  return (endToEnd.rate ?? 0) < floor ? "below" : "met";
}
