// The gate's rule, as a function of the documents' differences alone.
import { LIMITS } from "../../base/limits.js";
import { sum } from "../../base/lists.js";
import { type Interval, Z_95 } from "../../stats/intervals.js";
import { signFlip } from "../../stats/paired-tests.js";
import { documentsNeeded } from "../../stats/sample-size.js";
import { type Discordance, tangoInterval, tangoScore } from "../../stats/score-test.js";
import { differencesOf, END_TO_END, type PairedDocument } from "./pairing.js";

const FALSE_ALARM_RATE = 0.01;
const MOST_UNRESOLVED_SHARE = 0.1;
/** So that a drop of exactly the margin is not taken for a larger one. */
const ROUNDING_NOISE = 1e-9;

export interface GateVerdict {
  /**
   * `undecided`: the candidate is measured worse by more than the margin, but chance could have done that.
   * `incomplete`: a tenth or more of the documents are unresolved, so there is no verdict.
   */
  verdict: "regressed" | "passed" | "inconclusive" | "undecided" | "incomplete";
  /** One-sided: the chance of a drop this large between equal runs. */
  pValue: number;
  /** The interval of the margin's own test, over the resolved documents. */
  interval: Interval | null;
  unresolved: number;
}

/** Near copies are scaled down to the independent documents that they are worth. */
function discordanceOf({ values, scale, designEffect }: ReturnType<typeof differencesOf>): Discordance {
  const total = (part: (value: number) => number): number => sum(values, part) / scale / designEffect;
  return {
    wins: total((value) => Math.max(value, 0)),
    losses: total((value) => Math.max(-value, 0)),
    n: values.length / designEffect,
  };
}

const rulesOut = (counts: Discordance, margin: number): boolean => counts.n > 0 && tangoScore(counts, -margin) > Z_95;

/** A pass or a regression must survive the worst that the unresolved documents could hold. */
export function verdictOn(documents: readonly PairedDocument[], margin: number): GateVerdict {
  const differences = differencesOf(documents, END_TO_END);
  const resolved = discordanceOf(differences);
  const unresolved = documents.length - differences.values.length;
  const pValue = signFlip(differencesOf(documents, END_TO_END, "worse").byGroup).lower;
  const isPassed = rulesOut(discordanceOf(differencesOf(documents, END_TO_END, "better")), margin);

  let verdict: GateVerdict["verdict"] = isPassed ? "passed" : "inconclusive";
  if (resolved.losses - resolved.wins > margin * resolved.n + ROUNDING_NOISE) verdict = "undecided";
  if (pValue <= FALSE_ALARM_RATE) verdict = "regressed";
  if (unresolved * (1 / MOST_UNRESOLVED_SHARE) >= documents.length) verdict = "incomplete";

  const interval = resolved.n > 0 ? tangoInterval(resolved) : null;
  // With epochs the exact test is sharper than the interval. Where it has ruled out a gain, so does the interval.
  if (interval && verdict === "regressed") interval[1] = Math.min(0, interval[1]);
  return { verdict, pValue, interval, unresolved };
}

/** The documents at which differences like these would pass or would show the regression, whichever comes first. */
export function documentsToSettle(documents: readonly PairedDocument[], margin: number): number | null {
  const { wins, losses, n: had } = discordanceOf(differencesOf(documents, END_TO_END, "better"));
  const [pWin, pLoss] = [wins / had, losses / had];
  // The exact search is slow for tiny gaps, which pass long before they could show.
  const toRegress = pWin - pLoss <= -0.03 ? documentsNeeded(pWin, pLoss, 2 * FALSE_ALARM_RATE) : null;
  for (let n = Math.ceil(had); n <= (toRegress ?? LIMITS.docs); n++) {
    if (rulesOut({ wins: n * pWin, losses: n * pLoss, n }, margin)) return n;
  }
  return toRegress;
}
