// Two runs' own figures on just the documents and steps that their difference is taken over.

import { groupBy } from "../../base/lists.js";
import { designEffectOf } from "../summary/near-copies.js";
import { type Rate, rateOver } from "../summary/rate.js";
import { isRated, rateOfSteps, stepAt } from "../summary/step-summary.js";
import { productionUsage, type Summary } from "../summary/summary.js";
import { hasPassed } from "../trials/trial.js";
import { addUsage, costPer } from "../trials/usage.js";
import type { PairedDocument } from "./pairing.js";
import type { SharedStep } from "./shifts.js";

/** What a table of runs shows of each. A summary has them too, for its whole run. */
export interface RunFigures {
  endToEnd: Pick<Summary["endToEnd"], "passed" | "total" | "rate" | "interval">;
  stepsRight: Rate;
  cost: Pick<Summary["cost"], "perDocument" | "perSuccess">;
}

export type SideBySide = Record<"baseline" | "candidate", RunFigures>;

/** A step that one run skipped, or has no label for, says nothing of which is better there. */
export function isRatedInBoth(document: PairedDocument, step: SharedStep): boolean {
  return (["baseline", "candidate"] as const).every((side) =>
    (document[side] ?? []).every((trial) => isRated(stepAt(trial, step[side]))),
  );
}

/** Null if no document is graded in both runs. */
export function sideBySide(documents: readonly PairedDocument[], steps: readonly SharedStep[]): SideBySide | null {
  const graded = documents.filter(({ baseline, candidate }) => baseline && candidate);
  const designEffect = designEffectOf(groupBy(graded, ({ group }) => group).values());
  const figuresOf = (side: keyof SideBySide): RunFigures => {
    const trials = graded.map((document) => document[side] ?? []);
    const results = graded.map((document) =>
      steps
        .filter((step) => isRatedInBoth(document, step))
        .flatMap((step) => (document[side] ?? []).map((trial) => stepAt(trial, step[side]))),
    );
    const { count: passed, total, rate, interval } = rateOver(trials, hasPassed, designEffect);
    const usage = addUsage(trials.flat().map(productionUsage));
    return {
      endToEnd: { passed, total, rate, interval },
      stepsRight: rateOfSteps(results, designEffect),
      cost: { perDocument: costPer(usage, total), perSuccess: costPer(usage, passed) },
    };
  };
  return graded.length > 0 ? { baseline: figuresOf("baseline"), candidate: figuresOf("candidate") } : null;
}
