import { count } from "../../base/lists.js";
import { clusteringTest } from "../../stats/clustering.js";
import type { Trial } from "../trials/trial.js";
import { hasPassed } from "../trials/trial.js";
import { isRight, type StepSummary } from "./step-summary.js";

/** Why the end-to-end rate is not the product of the step rates: `gap = (clean − product) + healed − leaked`. */
export interface Compounding {
  product: number;
  gap: number;
  /** The share with every step right. */
  clean: number;
  /** The share that passed although a step failed. */
  healed: number;
  /** The share that had every step right and did not pass. */
  leaked: number;
  /** On the first epoch. Null with fewer than two failing steps. */
  clustering: { documents: number; clean: number; expectedClean: number; pValue: number } | null;
}

const isClean = ({ steps }: Trial): boolean => steps.every(isRight);

export function compoundingOf(trials: Trial[], steps: StepSummary[]): Compounding | null {
  if (trials.length === 0) return null;
  const shareOf = (test: (trial: Trial) => boolean): number => count(trials, test) / trials.length;
  const product = steps.reduce((total, { rate }) => total * (rate ?? 1), 1);
  const firstEpochs = trials.filter(({ epoch }) => epoch === 1);
  return {
    product,
    gap: shareOf(hasPassed) - product,
    clean: shareOf(isClean),
    healed: shareOf((trial) => hasPassed(trial) && !isClean(trial)),
    leaked: shareOf((trial) => !hasPassed(trial) && isClean(trial)),
    clustering: clusteringOf(firstEpochs, steps),
  };
}

function clusteringOf(trials: Trial[], steps: StepSummary[]): Compounding["clustering"] {
  const n = trials.length;
  // Fused steps share a call and so fail together. That is no trait of a document, so a pair counts as one step.
  const isFused = (index: number): boolean => trials[0]?.steps[index]?.fused === true;
  const failures = [...steps.keys()]
    .filter((index) => !isFused(index))
    .map((index) =>
      count(trials, (trial) => !trial.steps.slice(index, index + (isFused(index + 1) ? 2 : 1)).every(isRight)),
    );
  if (count(failures, (failed) => failed > 0) < 2) return null;
  const clean = count(trials, isClean);
  const expectedClean = failures.reduce((left, failed) => left * (1 - failed / n), n);
  return { documents: n, clean, expectedClean, pValue: clusteringTest(n, failures, clean) };
}
