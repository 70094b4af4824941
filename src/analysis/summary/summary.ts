import { count, oneTo } from "../../base/lists.js";
import type { Identity } from "../../log/records.js";
import { hasEveryLabel, isAgentRun, programFacts } from "../../log/step-facts.js";
import { clopperPearson, type Interval, wilson } from "../../stats/intervals.js";
import { passK } from "../../stats/pass-k.js";
import { documentStates } from "../trials/graded-documents.js";
import type { RunLog } from "../trials/run-log.js";
import type { Trial } from "../trials/trial.js";
import { hasPassed, inPlannedOrder } from "../trials/trial.js";
import { addUsage, type Cost, costPer, type Usage, usageOf } from "../trials/usage.js";
import { type AgentSummary, summarizeAgent } from "./agent-summary.js";
import { type Compounding, compoundingOf } from "./compounding.js";
import type { ConfidenceSummary } from "./confidence.js";
import { summarizeConfidence } from "./confidence.js";
import { type MitigationSummary, summarizeMitigations } from "./mitigation-effects.js";
import { effectiveSize, type Grouping } from "./near-copies.js";
import { type Rate, rateOver } from "./rate.js";
import { rateOfSteps, type StepSummary, stepAt, summarizeStep } from "./step-summary.js";
import type { ReasonCount } from "./tally.js";
import { countByReason } from "./tally.js";
import { warningsOf } from "./warnings.js";

export interface RunFacts {
  model: string;
  mitigation: string;
  seed: number;
  hard: boolean;
  /** The run used the mock: its figures say nothing of any model. */
  simulated: boolean;
  chain: string;
  /** It is a run of the user's own agent. `temperature` and `think` then hold only where a flag gave them. */
  agent: boolean;
  /** How `--sample` or `--only` chose its documents. A rate on chosen `failures` is not the rate of the whole. */
  chosen: "sample" | "ids" | "failures" | null;
  traps: string[];
  tools: "text" | "native";
  think: Identity["sampling"]["think"];
  temperature: number;
  verifierModel: string | null;
  /** The name of its set-up's file. Where steps differ, `model` joins their models, and the settings here are the first step's. */
  setup: string | null;
  /** The chain's parameters that a study's cell varies, each as `key=value`. */
  params: string[];
  epochs: number;
  /** In cents. */
  tolerance: number;
}

export interface DocumentCounts {
  planned: number;
  graded: number;
  /** Lost to the infrastructure. */
  infra: number;
  /** Not run, or not finished. */
  missing: number;
}

/** With several epochs, each epoch of a graded document counts once, and intervals allow for what they share. */
export interface Summary extends MitigationSummary {
  run: RunFacts;
  documents: DocumentCounts;
  /** Null unless some of the graded documents are near copies of each other. */
  nearCopies: Grouping | null;
  endToEnd: {
    passed: number;
    silent: number;
    visible: number;
    total: number;
    rate: number | null;
    /** Wilson's, but in the confirmation of a set-up the exact one, on which its target is judged. */
    interval: Interval | null;
    /** The rate that the run shows for certain: the Clopper–Pearson lower limit, with unresolved documents as failures. */
    atLeast: number | null;
    /** The upper limit that goes with it, with unresolved documents as passes. */
    atMost: number | null;
    /** The rate over all planned documents, if the unresolved ones all fail or all pass. Null if there are none. */
    bounds: { range: Interval; interval: Interval } | null;
  };
  steps: StepSummary[];
  /** Failed documents that no step is blamed for: no label shows which lost them, or no replay has told. */
  blame: { unlabelled: number; unreplayed: number };
  /** Null for a chain. */
  agent: AgentSummary | null;
  /** Pooled over the labelled steps that a model did. */
  stepsRight: Rate;
  /** The step with the lowest rate; of equals, the one that lost more documents. Without labels, errors decide. Null if no step failed. */
  weakestStep: string | null;
  compounding: Compounding | null;
  confidence: ConfidenceSummary | null;
  /** Empty with one epoch. */
  passK: { k: number; rate: number; interval: Interval }[];
  /** `perSuccess` leaves out calls after a document's first stop, which production would not make. */
  cost: Usage & { perDocument: Cost | null; perSuccess: Cost | null };
  /** Why documents were lost to the infrastructure. */
  infra: ReasonCount[];
  warnings: string[];
}

export function isComplete({ documents }: { documents: DocumentCounts }): boolean {
  return documents.planned > 0 && documents.graded === documents.planned;
}

/** Some step was skipped, or had no label, on some document. */
export const hasUnratedSteps = ({ steps, endToEnd }: Summary): boolean =>
  steps.some(({ rated }) => rated.total < endToEnd.total);

export function factsOf({ header, planned, tolerance }: RunLog): RunFacts {
  const { mitigation, seed, chain, traps, tools, mock } = header.identity;

  return {
    model: header.model.name,
    mitigation,
    seed,
    hard: header.hard,
    simulated: mock !== null,
    chain,
    agent: isAgentRun(header),
    chosen: header.identity.chosen?.by ?? null,
    traps,
    tools,
    think: header.identity.sampling.think,
    temperature: header.identity.sampling.temperature,
    verifierModel: header.verifier?.name ?? null,
    setup: header.setup ?? null,
    params: header.params ?? [],
    epochs: planned.epochs,
    tolerance,
  };
}

/** Of the whole run, or of its first `planned` documents. */
export function summarize(log: RunLog, planned = log.planned.docs): Summary {
  const { graded, lost } = documentStates(log, planned);
  const documents = [...graded.values()];
  const trials = documents.flat();
  const nearCopies = log.nearCopies.among([...graded.keys()]);
  const designEffect = nearCopies?.designEffect ?? 1;
  const usages = usageByStep(log);
  const summaries = usages.map((usage, index) =>
    summarizeStep(log.header, index, { documents, trials }, lost, usage, designEffect),
  );
  const hidesLast = programFacts(log.header).hasCatchAllStep && usages.length > 1 && usages.at(-1)?.calls === 0;
  const steps = hidesLast ? summaries.slice(0, -1) : summaries;
  const run = factsOf(log);
  const { count: passed, total, rate, interval } = rateOver(documents, hasPassed, designEffect);
  const { epochs } = log.planned;
  const usage = addUsage(usages);
  const production = addUsage(trials.map(productionUsage));
  const exact = total > 0 ? exactInterval(passed, epochs, { planned, graded: graded.size }, designEffect) : null;
  const bounds = boundsOf(passed / epochs, planned - graded.size, planned, designEffect);
  // A target is judged on the exact limit, and Wilson's could lie on the other side of it.
  const confirmed = log.header.confirmation && exact;

  const summary: Omit<Summary, "warnings"> = {
    run,
    documents: { planned, graded: graded.size, infra: lost.length, missing: planned - graded.size - lost.length },
    nearCopies,
    endToEnd: {
      passed,
      silent: count(trials, ({ result }) => result === "silent"),
      visible: count(trials, ({ result }) => result === "visible"),
      total,
      rate,
      interval: confirmed || interval,
      atLeast: exact?.[0] ?? null,
      atMost: exact?.[1] ?? null,
      bounds: bounds && { ...bounds, interval: confirmed || bounds.interval },
    },
    steps,
    blame: {
      unlabelled: count(trials, ({ blame }) => blame === "unlabelled"),
      unreplayed: count(trials, ({ blame }) => blame === "unreplayed"),
    },
    agent: run.agent ? summarizeAgent(log, trials) : null,
    stepsRight: rateOfSteps(
      documents.map((group) => group.flatMap((trial) => trial.steps.filter(({ byCode }) => !byCode))),
      designEffect,
    ),
    weakestStep: weakestOf(steps),
    compounding: hasEveryLabel(log.header) ? compoundingOf(trials, steps) : null,
    confidence: summarizeConfidence(trials),
    passK: epochs > 1 ? passKCurve(documents, epochs, designEffect) : [],
    cost: {
      ...usage,
      transportRetries: usage.transportRetries + log.lostRetries,
      perDocument: costPer(production, total),
      perSuccess: costPer(production, passed),
    },
    ...summarizeMitigations(log.header, log.nearCopies.pooled(graded), steps),
    infra: countByReason(lost),
  };
  return { ...summary, warnings: warningsOf(summary, log) };
}

/**
 * The Clopper–Pearson interval that holds whether the unresolved documents all pass or all fail. A document counts as
 * one observation, however many epochs it has.
 */
export function exactInterval(
  passed: number,
  epochs: number,
  { planned, graded }: Pick<DocumentCounts, "planned" | "graded">,
  designEffect: number,
  alpha?: number,
): Interval | null {
  const size = effectiveSize(planned, designEffect);
  const scaled = (passes: number): number => (passes * size) / (epochs * planned);
  const worst = clopperPearson(Math.floor(scaled(passed)), size, alpha);
  const best = clopperPearson(Math.ceil(scaled(passed + (planned - graded) * epochs)), size, alpha);
  return worst && best && [worst[0], best[1]];
}

/** Every call in the log. Summed in document order, so that the order of the records cannot move a last digit. */
function usageByStep({ header, trials, unfinished }: RunLog): Usage[] {
  const done = [...trials.values()].sort(inPlannedOrder);
  const open = [...unfinished.values()].sort(inPlannedOrder);
  return header.steps.map((name, index) =>
    addUsage([
      ...done.map((trial) => stepAt(trial, index).usage),
      ...open.map(({ calls }) => usageOf(calls.filter(({ step }) => step === name))),
    ]),
  );
}

/** The calls up to the first stop, which are those that production would make. */
export function productionUsage({ steps }: Trial): Usage {
  const firstStop = steps.findIndex(({ stopped }) => stopped);
  return addUsage((firstStop === -1 ? steps : steps.slice(0, firstStop + 1)).map(({ usage }) => usage));
}

/** Timeouts favour long, failing answers, so the rate over completed documents alone can flatter. */
function boundsOf(
  passes: number,
  unresolved: number,
  planned: number,
  designEffect: number,
): Summary["endToEnd"]["bounds"] {
  const [worst, best] = [passes, passes + unresolved].map((n) => wilson(n / designEffect, planned / designEffect));
  if (unresolved === 0 || !worst || !best) return null;
  return { range: [passes / planned, (passes + unresolved) / planned], interval: [worst[0], best[1]] };
}

function weakestOf(steps: StepSummary[]): string | null {
  const failing = steps.filter(({ rate }) => rate !== null && rate < 1);
  const errors = ({ byCall }: StepSummary): number => byCall.format_error + byCall.tool_error;
  const erring = steps.filter((step) => step.rate === null && errors(step) > 0);
  failing.sort((a, b) => (a.rate ?? 0) - (b.rate ?? 0) || b.blamed - a.blamed);
  erring.sort((a, b) => b.blamed - a.blamed || errors(b) - errors(a));
  return (failing[0] ?? erring[0])?.name ?? null;
}

function passKCurve(documents: Trial[][], epochs: number, designEffect: number): Summary["passK"] {
  const size = documents.length / designEffect;
  const passes = documents.map((trials) => count(trials, hasPassed));
  return oneTo(epochs).flatMap((k) => {
    const rate = passK(passes, epochs, k);
    const interval = rate === null ? null : wilson(rate * size, size);
    return rate !== null && interval ? [{ k, rate, interval }] : [];
  });
}
