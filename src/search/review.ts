import { count, product } from "../base/lists.js";
import { withoutUndefined } from "../base/settings.js";
import type { ReviewRule, SignalName } from "../base/signals.js";
import { confidenceOf, reviewReason, SIGNALS } from "../base/signals.js";
import type { Scored } from "../stats/risk-control.js";
import { acceptedNeeded, auroc, candidateThresholds, lastThatHolds } from "../stats/risk-control.js";
import type { TunedAnswer } from "./searcher.js";

// Finds which answers can be accepted. The rule and its thresholds are chosen on the tuning documents, and only then
// tested on the fresh ones.

export interface ReviewPlan {
  maxError: number;
  rule: Omit<ReviewRule, "threshold">;
  /** In the order in which they are tested. */
  thresholds: number[];
}

export interface ReviewResult {
  maxError: number;
  /** With 95% confidence, at most `maxError` of the accepted answers are wrong. Otherwise none is accepted. */
  shown: boolean;
  /** Of the fresh documents. */
  accepted: number;
  wrong: number;
  threshold: number | null;
  /** Where it is not shown: what the first threshold did, and how many fresh documents would show it at that rate. */
  tried?: { accepted: number; wrong: number; documentsNeeded: number | null };
}

/** Few documents choose noisily, so leaving a signal out must gain this much AUROC. */
const CLEAR_GAIN = 0.05;
/** This share of the tuning documents may be less like the pool than the rule allows. */
const UNLIKE_SHARE = 0.025;

/** What a rule makes of some answers, without those that it sends to review whatever the threshold. */
function scored(answers: readonly TunedAnswer[], rule: ReviewPlan["rule"]): Scored[] {
  return answers.flatMap(({ signals, isRight }) =>
    reviewReason(signals, { ...rule, threshold: 0 })
      ? []
      : { confidence: confidenceOf(signals, rule.signals), isRight },
  );
}

export function planReview(
  tuned: readonly TunedAnswer[],
  counts: { tuning: number; fresh: number },
  maxError: number,
): ReviewPlan {
  const known = SIGNALS.filter(
    (name) => 2 * count(tuned, ({ signals }) => signals?.[name] !== undefined) > tuned.length,
  );
  const worthOf = (signals: SignalName[]): number =>
    (auroc(scored(tuned, { signals })) ?? 0) + (signals.length === known.length ? CLEAR_GAIN : 0);
  const subsets = product(known.map((name) => [[name], []])).map((parts) => parts.flat());
  const [signals = []] = subsets.filter((names) => names.length > 0).sort((a, b) => worthOf(b) - worthOf(a));
  const likenesses = tuned.flatMap(({ signals: own }) => own?.likeness ?? []).sort((a, b) => a - b);
  const rule = withoutUndefined({ signals, leastLikeness: likenesses[Math.floor(UNLIKE_SHARE * likenesses.length)] });
  return {
    maxError,
    rule,
    thresholds: candidateThresholds(scored(tuned, rule), counts.tuning, counts.fresh, maxError),
  };
}

/** `answers` are those of `documents` fresh documents. */
export function testReview(
  { maxError, rule, thresholds }: ReviewPlan,
  answers: readonly TunedAnswer[],
  documents: number,
): ReviewResult {
  const { shown, failed } = lastThatHolds(thresholds, scored(answers, rule), maxError);
  if (shown) return { maxError, shown: true, accepted: shown.accepted, wrong: shown.wrong, threshold: shown.threshold };
  const { accepted = 0, wrong = 0 } = failed ?? {};
  const needed = acceptedNeeded(accepted > 0 ? wrong / accepted : 0, maxError);
  const documentsNeeded =
    needed && Math.max(documents + 1, Math.ceil(needed * (accepted > 0 ? documents / accepted : 1)));
  return {
    maxError,
    shown: false,
    accepted: 0,
    wrong: 0,
    threshold: null,
    tried: { accepted, wrong, documentsNeeded },
  };
}
