import { SetupError } from "../base/errors.js";
import { sameJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { sum } from "../base/lists.js";
import { pairedDifference, Z_95 } from "../stats/intervals.js";
import { signFlip } from "../stats/paired-tests.js";
import { documentsNeeded } from "../stats/sample-size.js";
import { type Contrast, contrastOf, differencesOf, END_TO_END, pairDocuments, whyUnpaired } from "./pairing.js";
import type { RunLog } from "./run-log.js";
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
  margin: number;
  strict: boolean;
  /** `met`: the rate is not below the floor, but its lower limit is. */
  minRate: { floor: number; status: "shown" | "met" | "below" } | null;
  documentsNeeded: number | null;
  runs: [baseline: Summary, candidate: Summary];
}

/** `pValue` is one-sided here: the chance of a drop this large between equal runs. */
export function gateOf(baseline: RunLog, candidate: RunLog, { margin, minRate: floor, strict }: GateRules): Gate {
  requireSameTest(baseline, candidate);
  const documents = pairDocuments(baseline, candidate);
  const { worstPValue: _twoSided, ...contrast } = contrastOf(documents, END_TO_END);
  const unresolved = documents.length - contrast.documents;
  // Either verdict must survive the worst that the unresolved documents could hold.
  const pValue = signFlip(differencesOf(documents, END_TO_END, "worse").values).lower;
  const { values, scale } = differencesOf(documents, END_TO_END, "better");
  const differences = values.map((value) => value / scale);
  const lowerLimit = pairedDifference(differences)?.interval[0] ?? -1;

  let verdict: Gate["verdict"] = lowerLimit > -margin ? "passed" : "inconclusive";
  if (pValue <= FALSE_ALARMS) verdict = "regressed";
  if (unresolved * (1 / MOST_UNRESOLVED) >= documents.length) verdict = "incomplete";
  const runs: Gate["runs"] = [summarize(baseline), summarize(candidate)];
  const minRate = floor === undefined ? null : { floor, status: floorStatus(runs[1], floor) };
  const isOpen = verdict === "inconclusive" || minRate?.status === "met";
  return {
    verdict,
    failed: verdict !== "incomplete" && (verdict === "regressed" || minRate?.status === "below" || (strict && isOpen)),
    ...contrast,
    pValue,
    unresolved,
    margin,
    strict,
    minRate,
    documentsNeeded: verdict === "inconclusive" ? toSettle(differences, margin) : null,
    runs,
  };
}

function requireSameTest(baseline: RunLog, candidate: RunLog): void {
  const otherText = [...baseline.documents].find(
    ([id, { textHash }]) => (candidate.documents.get(id)?.textHash ?? textHash) !== textHash,
  );
  const [wanted, given] = [baseline.planned.docs, candidate.planned.docs];
  const why =
    whyUnpaired(baseline, candidate) ??
    (sameJson(baseline.header.steps, candidate.header.steps) ? undefined : "their chains have different steps") ??
    (otherText && `document ${otherText[0]} has a different text in each`) ??
    (given < wanted ? `the candidate has ${given} documents, and the baseline ${wanted}` : undefined);
  if (why) {
    throw new SetupError(
      `These runs cannot be gated: ${why}. Run the candidate with the baseline's chain, --seed, --docs, --items and traps.`,
    );
  }
}

function floorStatus({ endToEnd }: Summary, floor: number): "shown" | "met" | "below" {
  if ((endToEnd.atLeast ?? 0) >= floor) return "shown";
  return (endToEnd.rate ?? 0) < floor ? "below" : "met";
}

/** The documents at which differences like these would pass or would show the regression, whichever comes first. */
function toSettle(differences: readonly number[], margin: number): number | null {
  const meanOf = (value: (d: number) => number): number => sum(differences, value) / differences.length;
  const [mean, square] = [meanOf((d) => d), meanOf((d) => d * d)];
  // The exact search is slow for tiny gaps, which pass long before they could show.
  const toRegress =
    mean <= -0.03
      ? documentsNeeded(
          meanOf((d) => Math.max(d, 0)),
          meanOf((d) => Math.max(-d, 0)),
          2 * FALSE_ALARMS,
        )
      : null;
  for (let n = differences.length; n <= (toRegress ?? LIMITS.docs); n++) {
    const padded = (n * mean) / (n + 2);
    if (padded - Z_95 * Math.sqrt(((n * square + 2) / (n + 2) - padded ** 2) / (n + 2)) > -margin) return n;
  }
  return toRegress;
}
