import { count } from "../../base/lists.js";
import { isVisible, type Outcome } from "../../grade/outcome.js";
import { isRated, isRight, stepAt } from "../summary/step-summary.js";
import type { RunLog } from "../trials/run-log.js";
import type { StepResult, Trial } from "../trials/trial.js";
import type { PairedDocument } from "./pairing.js";

/** A step that both runs have, with its index in each. */
export interface SharedStep {
  name: string;
  baseline: number;
  candidate: number;
}

interface BeforeAndAfter {
  baseline: number;
  candidate: number;
}

/** How steps turned out in two runs, where both have a labelled answer. Steps done by code count here. */
export interface Shifts {
  outcomes: Record<Outcome, BeforeAndAfter>;
  fixed: number;
  broke: number;
  /** An error that code could see became a wrong value. */
  hid: number;
  /** If the candidate has lessons: failed steps with a mistake that one names, and with another. A step can be in both. */
  lessons: { repeats: BeforeAndAfter; others: BeforeAndAfter } | null;
}

/** A right answer that a guard stops counts as broken. */
const isRightAndKept = (result: StepResult): boolean => isRight(result) && !result.stopped;

export function sharedSteps(baseline: RunLog, candidate: RunLog): SharedStep[] {
  return baseline.header.steps
    .map((name, index) => ({ name, baseline: index, candidate: candidate.header.steps.indexOf(name) }))
    .filter((step) => step.candidate !== -1);
}

export function shiftsOf(
  documents: readonly PairedDocument[],
  steps: readonly SharedStep[],
  { header }: RunLog,
): Shifts {
  const pairOf = (a: Trial, b: Trial) =>
    steps.map((step) => ({
      name: step.name,
      baseline: stepAt(a, step.baseline),
      candidate: stepAt(b, step.candidate),
    }));
  const pairs = documents
    .flatMap(({ baseline = [], candidate = [] }) =>
      baseline.flatMap((trial, epoch) => candidate.slice(epoch, epoch + 1).flatMap((other) => pairOf(trial, other))),
    )
    .filter(({ baseline, candidate }) => isRated(baseline) && isRated(candidate));
  const tally = (test: (result: StepResult, name: string) => boolean): BeforeAndAfter => ({
    baseline: count(pairs, (pair) => test(pair.baseline, pair.name)),
    candidate: count(pairs, (pair) => test(pair.candidate, pair.name)),
  });
  const isTaught = (reason: string, name: string): boolean =>
    (header.lessons ?? []).some(({ step, pattern }) => step === name && pattern === reason);
  const of = (outcome: Outcome): BeforeAndAfter => tally((result) => result.outcome === outcome);
  return {
    outcomes: {
      success: of("success"),
      format_error: of("format_error"),
      tool_error: of("tool_error"),
      wrong_value: of("wrong_value"),
    },
    fixed: count(pairs, ({ baseline, candidate }) => !isRightAndKept(baseline) && isRightAndKept(candidate)),
    broke: count(pairs, ({ baseline, candidate }) => isRightAndKept(baseline) && !isRightAndKept(candidate)),
    hid: count(pairs, ({ baseline, candidate }) => isVisible(baseline.outcome) && candidate.outcome === "wrong_value"),
    lessons: header.lessons
      ? {
          repeats: tally(({ mistakes }, name) => mistakes.some(({ reason }) => isTaught(reason, name))),
          others: tally(({ mistakes }, name) => mistakes.some(({ reason }) => !isTaught(reason, name))),
        }
      : null,
  };
}
