// The compound model: what the accuracy of each step does to a chain. It allows two attempts, and assumes that
// attempts and steps are independent and that every failure is fatal.

import { bisect } from "./bisect.js";

export const STRATEGIES = ["none", "retry", "verify"] as const;
export type Strategy = (typeof STRATEGIES)[number];

/** The longest chain that is forecast. */
export const MOST_STEPS = 1000;

export interface StepOdds {
  accuracy: number;
  /** The share of failures that code can see. Null assumes that `retry` sees them all, and that `verify` checks them all. */
  visible: number | null;
  recall: number;
  falseFlags: number;
}

export interface Forecast {
  success: number;
  calls: number;
}

function visibleUnder(strategy: Strategy, { visible }: StepOdds): number {
  return visible ?? (strategy === "retry" ? 1 : 0);
}

function stepForecast(odds: StepOdds, strategy: Strategy): Forecast {
  const { accuracy: p, recall, falseFlags } = odds;
  const seen = (1 - p) * visibleUnder(strategy, odds);
  if (strategy === "none") return { success: p, calls: 1 };
  if (strategy === "retry") return { success: p + seen * p, calls: 1 + seen };
  const again = seen + (1 - p - seen) * recall + p * falseFlags;
  return { success: p * (1 - falseFlags) + again * p, calls: 1 + (1 - seen) + again };
}

/** The chain cut after each of its steps. A step that is done by code costs no call. */
export function chainForecast(steps: readonly (StepOdds & { byCode?: boolean })[], strategy: Strategy): Forecast[] {
  let soFar: Forecast = { success: 1, calls: 0 };
  return steps.map((odds) => {
    const { success, calls } = stepForecast(odds, strategy);
    soFar = { success: soFar.success * success, calls: soFar.calls + (odds.byCode ? 0 : calls) };
    return soFar;
  });
}

/** Charts leave out costs above this many calls for each success. */
export const MOST_CALLS_SHOWN = 1e6;

/** Calls per successful chain, where that can be drawn on a log scale. */
export function priceOf({ success, calls }: Forecast): number | null {
  return calls > 0 && calls / success <= MOST_CALLS_SHOWN ? calls / success : null;
}

/** One step played out, draw by draw. It shares no formula with `stepForecast`, so each checks the other. */
function play(odds: StepOdds, strategy: Strategy, draw: () => number): boolean {
  const isRight = draw() < odds.accuracy;
  if (strategy === "none") return isRight;
  const isSeen = !isRight && draw() < visibleUnder(strategy, odds);
  const isFlagged = !isSeen && strategy === "verify" && draw() < (isRight ? odds.falseFlags : odds.recall);
  return isSeen || isFlagged ? draw() < odds.accuracy : isRight;
}

/** The share of simulated chains that are still right after each step. */
export function monteCarlo(
  steps: readonly StepOdds[],
  strategy: Strategy,
  trials: number,
  draw: () => number,
): number[] {
  let alive = trials;
  return steps.map((odds) => {
    for (let left = alive; left > 0; left--) if (!play(odds, strategy, draw)) alive--;
    return alive / trials;
  });
}

/** The accuracy that each of `steps` like steps needs for the chain to reach `target`. */
export function accuracyNeeded(
  target: number,
  steps: number,
  odds: Omit<StepOdds, "accuracy">,
  strategy: Strategy,
): number {
  // A search would stop short of 1, where the chance of two failures in a row is too small for a float.
  if (target === 1) return 1;
  return bisect((accuracy) => stepForecast({ ...odds, accuracy }, strategy).success ** steps >= target);
}
