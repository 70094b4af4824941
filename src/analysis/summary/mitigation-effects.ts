import { count, sum } from "../../base/lists.js";
import { isFailure, isVisible, type Outcome, type StepOutcome } from "../../grade/outcome.js";
import type { RunRecord } from "../../log/records.js";
import { settingsAt } from "../../log/step-facts.js";
import { type AttemptResult, answersAmong, answersAt, type StepResult, type Trial } from "../trials/trial.js";
import { addUsage, type Usage } from "../trials/usage.js";
import { type LessonsSummary, lessonsOf } from "./lessons-summary.js";
import { type Rate, rateOver } from "./rate.js";
import { isRight, type StepSummary } from "./step-summary.js";

/**
 * What a mitigation did, from the answers that it replaced. The log records only votes and further attempts. The effect
 * of any other mitigation is seen by comparing two runs, so a new one needs no entry here.
 */
interface Effect {
  mitigation: "retry" | "guard" | "verify" | "vote";
  /** How often it asked again; for `vote`, how many votes were held. */
  fired: number;
  /** A failure became right. */
  fixed: number;
  /** A right answer became a failure, or was stopped. */
  broke: number;
  /** A failure that code could see became a wrong value, which it cannot. */
  hid: number;
  /** The calls that it added. */
  cost: Usage;
}

/** How well a check tells wrong answers from right ones, by the grader's verdict on each. */
interface Detection {
  /** Of the wrong answers that it saw, those that it rejected. */
  recall: Rate;
  /** Of the right answers that it saw, those that it rejected. */
  falseFlags: Rate;
}

interface VerifierSummary extends Detection {
  verdicts: number;
  unreadable: number;
  /** Wrong values that were kept, by what the verifier had said. */
  wentThrough: { passed: number; unreadable: number; unchecked: number };
  /** Steps that failed after it had rejected a right answer. */
  turnedWrong: number;
}

export interface MitigationSummary {
  effects: Effect[];
  verifier: VerifierSummary | null;
  guard: Detection | null;
  /** Of the votes whose first two samples were wrong values, those in which they were the same answer. */
  wrongVotesAgree: Rate | null;
  /** `callsSaved` assumes that each attempt that was skipped would have taken as many calls as the last one. */
  loopGuard: { escalations: number; callsSaved: number };
  /** `triedSensitive`: the share of documents on which the model called a sensitive tool. */
  permissionGate: { denied: number; triedSensitive: Rate };
  lessons: LessonsSummary | null;
}

export function summarizeMitigations(header: RunRecord, documents: Trial[][], steps: StepSummary[]): MitigationSummary {
  const resultsUnder = (name: string): StepResult[][] => {
    const indexes = header.mitigations[name]?.map((step) => header.steps.indexOf(step)) ?? [];
    return documents.map((trials) =>
      trials.flatMap((trial) =>
        trial.steps.filter((step, i) => indexes.includes(i) && !step.byCode).flatMap(answersAt),
      ),
    );
  };
  const has = (name: string): boolean => name in header.mitigations;
  const trials = documents.flat();
  const callsSaved = trials.flatMap((trial) => callsSavedByLoopGuard(header, trial));
  const results = answersAmong(trials.flatMap((trial) => trial.steps));
  const hasToolStep = results.some(({ attempts }) => attempts.some(({ atTools }) => atTools));
  const triedSensitive = ({ attempts }: StepResult): boolean =>
    attempts.some(({ denied }) => denied?.some(({ decision }) => decision === "sensitive"));
  return {
    effects: effectsOf(header, results),
    verifier: has("verify") ? verifierOf(resultsUnder("verify")) : null,
    guard: has("guard") ? guardOf(resultsUnder("guard")) : null,
    wrongVotesAgree: has("vote")
      ? rateOver(
          resultsUnder("vote").map((group) => group.flatMap(wrongPairs)),
          Boolean,
        )
      : null,
    loopGuard: { escalations: callsSaved.length, callsSaved: sum(callsSaved, (calls) => calls) },
    permissionGate: {
      denied: sum(results, ({ attempts }) => sum(attempts, ({ denied }) => denied?.length ?? 0)),
      triedSensitive: rateOver(hasToolStep ? documents : [], (trial) => trial.steps.some(triedSensitive)),
    },
    lessons: header.lessons ? lessonsOf(header.lessons, steps, trials.length) : null,
  };
}

/** For each answer that the loop guard ended, the calls that its remaining attempts would have taken. */
function callsSavedByLoopGuard(header: RunRecord, { steps }: Trial): number[] {
  const saved: number[] = [];
  for (const [index, step] of steps.entries()) {
    for (const { attempts, fused } of answersAt(step)) {
      const last = attempts.at(-1);
      if (fused || last?.next !== "escalate") continue;
      const allowed = settingsAt(header, header.steps[index] ?? "").attempts ?? 0;
      saved.push((allowed - attempts.length) * last.usage.calls);
    }
  }
  return saved;
}

export function effectsOf({ mitigations }: RunRecord, results: StepResult[]): Effect[] {
  const has = (name: string): boolean => name in mitigations;
  return [
    ...(has("vote") ? [voteEffect(results)] : []),
    ...(has("retry") || has("verify") ? [attemptEffect("retry", results, isRetried)] : []),
    ...(has("guard") ? [attemptEffect("guard", results, ({ refused }) => refused)] : []),
    ...(has("verify") ? [attemptEffect("verify", results, isFlagged)] : []),
  ];
}

/** The verifier rejected it. */
export const isFlagged = ({ verdict }: AttemptResult): boolean => verdict?.word === "fail";

/** Under `fuse` a part can be asked again for the other part's fault. */
function isRetried({ outcome, next, refused, verdict }: AttemptResult): boolean {
  return isVisible(outcome) || (next === "continue" && !refused && verdict?.word !== "fail");
}

function countChanges(
  changes: { before: StepOutcome; after: StepOutcome }[],
): Pick<Effect, "fired" | "fixed" | "broke" | "hid"> {
  return {
    fired: changes.length,
    fixed: count(changes, ({ before, after }) => isFailure(before) && after === "success"),
    broke: count(changes, ({ before, after }) => before === "success" && isFailure(after)),
    hid: count(changes, ({ before, after }) => isVisible(before) && after === "wrong_value"),
  };
}

/** Each further attempt is credited to the check that rejected the one before it. */
function attemptEffect(
  mitigation: Effect["mitigation"],
  results: StepResult[],
  rejects: (a: AttemptResult) => boolean,
): Effect {
  const attempts = results.flatMap((result) =>
    result.attempts.map((attempt, index) => ({ attempt, next: result.attempts[index + 1] })),
  );
  const rejected = attempts.filter(({ attempt }) => rejects(attempt));
  const replaced = rejected.flatMap(({ attempt, next }) =>
    next ? [{ before: attempt.outcome, after: next.outcome, next }] : [],
  );
  const counts = countChanges(replaced);
  const stoppedRight = count(rejected, ({ attempt, next }) => !next && isRight(attempt));
  const verdicts = mitigation === "verify" ? attempts.map(({ attempt }) => attempt.verdict?.usage) : [];
  // The further samples of a vote are counted under `vote`.
  const firstSamples = replaced.map(({ next }) => next.votes?.[0]?.usage ?? next.usage);
  return {
    mitigation,
    ...counts,
    fired: count(firstSamples, ({ calls }) => calls > 0),
    broke: counts.broke + stoppedRight,
    cost: addUsage([...firstSamples, ...verdicts]),
  };
}

function voteEffect(results: StepResult[]): Effect {
  const held = attemptsOf(results).flatMap(({ outcome, votes: [first, ...rest] = [] }) =>
    first ? [{ before: first.outcome, after: outcome, rest }] : [],
  );
  return {
    mitigation: "vote",
    ...countChanges(held),
    cost: addUsage(held.flatMap(({ rest }) => rest.map(({ usage }) => usage))),
  };
}

/** Whether the first two samples of a vote agree, where both are wrong. Later ones are drawn only after a disagreement. */
function wrongPairs({ attempts }: StepResult): boolean[] {
  return attempts.flatMap(({ votes: [a, b] = [] }) =>
    a?.outcome === "wrong_value" && b?.outcome === "wrong_value" ? [a.agreesWith === b.agreesWith] : [],
  );
}

/** `documents` holds the attempts that the check saw on each document. */
function detectionOf(documents: AttemptResult[][], rejected: (attempt: AttemptResult) => boolean): Detection {
  const having = (outcome: Outcome) => documents.map((seen) => seen.filter((attempt) => attempt.outcome === outcome));
  return { recall: rateOver(having("wrong_value"), rejected), falseFlags: rateOver(having("success"), rejected) };
}

const attemptsOf = (results: StepResult[]): AttemptResult[] => results.flatMap(({ attempts }) => attempts);

export function guardOf(documents: StepResult[][]): Detection {
  return detectionOf(documents.map(attemptsOf), ({ refused }) => refused);
}

export function verifierOf(documents: StepResult[][]): VerifierSummary {
  const results = documents.flat();
  const verified = documents.map((own) => attemptsOf(own).filter(({ verdict }) => verdict));
  const keptWrong = results.filter(({ outcome, stopped }) => outcome === "wrong_value" && !stopped);
  const keptAfter = (word?: string): number =>
    count(keptWrong, ({ attempts }) => attempts.at(-1)?.verdict?.word === word);
  return {
    verdicts: verified.flat().length,
    unreadable: count(verified.flat(), ({ verdict }) => verdict?.word === "unreadable"),
    ...detectionOf(verified, isFlagged),
    wentThrough: { passed: keptAfter("pass"), unreadable: keptAfter("unreadable"), unchecked: keptAfter(undefined) },
    turnedWrong: count(
      results,
      (result) => !isRight(result) && result.attempts.some((a) => isRight(a) && isFlagged(a)),
    ),
  };
}
