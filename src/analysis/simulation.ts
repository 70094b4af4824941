import { SetupError } from "../base/errors.js";
import { count, present } from "../base/lists.js";
import { randomFor } from "../base/random.js";
import { isVisible } from "../grade/outcome.js";
import { hasEveryLabel } from "../log/step-facts.js";
import {
  accuracyNeeded,
  chainForecast,
  type Forecast,
  monteCarlo,
  STRATEGIES,
  type StepOdds,
  type Strategy,
} from "../stats/compound.js";
import { isFlagged } from "./summary/mitigation-effects.js";
import { share } from "./summary/rate.js";
import { isRight, stepAt } from "./summary/step-summary.js";
import { type RunFacts, summarize } from "./summary/summary.js";
import { documentStates } from "./trials/graded-documents.js";
import type { RunLog } from "./trials/run-log.js";
import type { AttemptResult } from "./trials/trial.js";

export interface SimulatedStep extends StepOdds {
  name?: string;
  /** Done by code, so it costs no call. */
  byCode?: boolean;
}

export interface Scenario {
  steps: SimulatedStep[];
  /** The same for the chain as a whole, for the table of needed accuracy. */
  overall: Omit<StepOdds, "accuracy">;
  /** The run that the odds come from. `assumed` names those that it could not give. */
  from: { run: RunFacts; documents: number; rate: number | null; assumed: string[] } | null;
}

export interface Simulation extends Scenario {
  simulated: true;
  trials: number;
  seed: number;
  /** The chain cut after each length. `calls` is for a chain that goes through every step. */
  lengths: ({ steps: number } & Record<Strategy, Forecast & { monteCarlo: number }>)[];
  accuracyNeeded: ({ target: number; steps: number } & Record<Strategy, number>)[];
}

function byStrategy<T>(value: (strategy: Strategy) => T): Record<Strategy, T> {
  return Object.fromEntries(STRATEGIES.map((strategy) => [strategy, value(strategy)])) as Record<Strategy, T>;
}

export function simulate(scenario: Scenario, trials: number, seed: number): Simulation {
  const { steps, overall } = scenario;
  const played = byStrategy((strategy) => monteCarlo(steps, strategy, trials, randomFor(seed, strategy).next));
  const forecasts = byStrategy((strategy) => chainForecast(steps, strategy));
  const lengths = steps.map((_, index) => ({
    steps: index + 1,
    ...byStrategy((strategy) => ({
      ...present(forecasts[strategy][index], "length"),
      monteCarlo: played[strategy][index] ?? 0,
    })),
  }));
  const needed = [0.9, 0.95, 0.99].flatMap((target) =>
    [5, 10, 20].map((length) => ({
      target,
      steps: length,
      ...byStrategy((strategy) => accuracyNeeded(target, length, overall, strategy)),
    })),
  );
  return { simulated: true, ...scenario, trials, seed, lengths, accuracyNeeded: needed };
}

type VerifierOdds = Pick<StepOdds, "recall" | "falseFlags">;

/**
 * Each step's odds from its first answers in a run. The verifier's come from `given`, or else from the step's own
 * verdicts, or else from all of the run's, or else from `assumed`.
 */
export function scenarioFrom(log: RunLog, given: Partial<VerifierOdds>, assumed: VerifierOdds): Scenario {
  const { graded } = documentStates(log);
  const trials = [...graded.values()].flat();
  if (trials.length === 0) throw new SetupError("--from: that log has no graded document. Finish the run first.");
  if (!hasEveryLabel(log.header)) {
    throw new SetupError(
      "--from needs a rate for every step on every document. Give it a run of a chain whose steps are all labelled.",
    );
  }
  if (log.header.mitigations.fuse) {
    throw new SetupError("--from needs a call for each step, but that run is fused. Give it a run without fuse.");
  }
  const results = log.header.steps.map((_, index) => trials.map((trial) => stepAt(trial, index)));

  const measure = (chosen: (typeof results)[number]) => {
    const firsts = chosen.flatMap(({ attempts: [first] }) => first?.votes?.[0] ?? first ?? []);
    const verified = chosen.flatMap(({ attempts }) => attempts.filter(({ verdict }) => verdict));
    const flagged = (attempts: AttemptResult[]): number | null => share(count(attempts, isFlagged), attempts.length);
    const right = count(firsts, isRight);
    const visible = count(firsts, ({ outcome }) => isVisible(outcome));
    return {
      accuracy: right / firsts.length,
      visible: share(visible, firsts.length - right),
      recall: flagged(verified.filter((attempt) => !isRight(attempt))),
      falseFlags: flagged(verified.filter(isRight)),
    };
  };
  const all = measure(results.flat());
  const verifierOf = (own: typeof all): VerifierOdds => ({
    recall: given.recall ?? own.recall ?? all.recall ?? assumed.recall,
    falseFlags: given.falseFlags ?? own.falseFlags ?? all.falseFlags ?? assumed.falseFlags,
  });
  const { run, endToEnd } = summarize(log);
  return {
    steps: results.map((own, index) => {
      const measured = measure(own);
      return {
        name: log.header.steps[index],
        byCode: own.some(({ byCode }) => byCode),
        ...measured,
        ...verifierOf(measured),
      };
    }),
    overall: { visible: all.visible, ...verifierOf(all) },
    from: {
      run,
      documents: graded.size,
      rate: endToEnd.rate,
      assumed: (["recall", "falseFlags"] as const).filter((key) => given[key] !== undefined || all[key] === null),
    },
  };
}
