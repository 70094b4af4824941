import type { StepSummary } from "../../analysis/summary/step-summary.js";
import type { RunFacts, Summary } from "../../analysis/summary/summary.js";
import { were } from "../../analysis/wording.js";
import { plural } from "../../base/words.js";
import { OUTCOMES } from "../../grade/outcome.js";
import { kindOf } from "../kinds/index.js";
import { costText, figure, NO_DATA, percent, range, rateInFull, SIMULATED } from "../page/figures.js";
import {
  type Block,
  code,
  counted,
  type Inline,
  paragraph,
  strong,
  type Text,
  t,
  table,
  warning,
} from "../page/page.js";
import type { View } from "../page/view.js";
import { advice } from "./advice.js";

const SIMULATED_IN_PART = "Simulated in part: the figures of the mock say nothing about any real model.";
const CHOSEN_FAILURES =
  "Chosen failures: these documents were taken because they failed before. A rate on them is not the rate of the whole, and cannot show what a change has broken.";

/** With several epochs, what is counted is a try of a document. */
const unitOf = ({ run }: Summary, n: number): string =>
  run.epochs > 1 ? plural(n, "try", "tries") : plural(n, "document");

/** The warnings that must come before any figure from these runs. */
export function cautions(runs: readonly RunFacts[]): Block[] {
  const mocks = runs.filter(({ simulated }) => simulated).length;
  const hasChosenFailures = runs.some(({ chosen }) => chosen === "failures");
  const tolerance = runs[0]?.tolerance ?? 0;
  return [
    warning(mocks > 0 && (mocks === runs.length ? SIMULATED : SIMULATED_IN_PART)),
    warning(hasChosenFailures && CHOSEN_FAILURES),
    warning(tolerance > 0 && `Re-graded: amounts within ${plural(tolerance, "cent")} count as right.`),
  ];
}

/** The answer: how often the chain is right, how it fails, and where. */
export function headline(summary: Summary): Block[] {
  const { run, endToEnd, stepsRight } = summary;
  const { passed, total, rate, interval } = endToEnd;
  const noRate = paragraph(strong("No document has been graded, so there is no rate."));
  if (total === 0) return [...cautions([run]), noRate, warning(incomplete(summary))];
  return [
    ...cautions([run]),
    paragraph(
      t`${counted(passed, { result: "passed" }, strong(`${figure(passed)} of ${unitOf(summary, total)} passed end to end: ${percent(rate)}`))} (95% interval ${range(interval)}).`,
      failureSplit(summary),
    ),
    paragraph(
      weakest(summary),
      stepsRight.total > 0 && `Steps right: ${rateInFull(stepsRight)}.`,
      ...unblamed(summary),
    ),
    warning(incomplete(summary)),
  ];
}

function unblamed(summary: Summary): (Text | false)[] {
  const { unlabelled, unreplayed } = summary.blame;
  const cause = kindOf(summary.run).whyUnlabelled;
  return [
    unlabelled > 0 &&
      t`${code("unlabelled")} is blamed for ${counted(unlabelled, { result: "unlabelled" }, unitOf(summary, unlabelled))}: ${cause}.`,
    unreplayed > 0 &&
      t`No replay has named a step for ${counted(unreplayed, { result: "unreplayed" }, unitOf(summary, unreplayed))}.`,
  ];
}

function failureSplit(summary: Summary): Text | false {
  const { silent, visible } = summary.endToEnd;
  return (
    silent + visible > 0 &&
    t`Of ${plural(silent + visible, "failure")}, ${counted(silent, { result: "silent" }, strong(`${figure(silent)} ${were(silent)} silent`))} (a wrong result that looks right) and ${counted(visible, { result: "stopped" })} ${kindOf(summary.run).visibleFailures(summary)}.`
  );
}

/** The documents that a step lost. */
export const lostAt = ({ name, blamed }: Pick<StepSummary, "name" | "blamed">, words?: string, run?: View): Inline =>
  counted(blamed, { ...run, outcome: "blamed", at: name }, words);

function weakest(summary: Summary): Text {
  const { steps, weakestStep } = summary;
  const step = steps.find(({ name }) => name === weakestStep);
  const costliest = steps.reduce((top, other) => (other.blamed > (top?.blamed ?? 0) ? other : top), step);
  const lost =
    costliest && costliest !== step
      ? t` ${code(costliest.name)} loses the most: ${lostAt(costliest, unitOf(summary, costliest.blamed))}.`
      : "";
  const labelled = steps.filter(({ rate }) => rate !== null);
  if (labelled.length === 0) return t`No step has a label, so none has a rate.${lost}`;
  if (!step) return t`Every ${labelled.length < steps.length ? "labelled " : ""}step's answer was right.${lost}`;
  const ties = steps.filter(({ rate }) => rate === step.rate).length - 1;
  const tied = ties > 0 ? `, as ${ties === 1 ? "is 1 other" : `are ${ties} others`}` : "";
  return t`The weakest step is ${code(step.name)}: it is right in ${step.rated.right} of ${step.rated.total}${tied}.${lost}`;
}

function incomplete({ documents: { planned, graded, infra, missing }, endToEnd: { bounds } }: Summary): string | null {
  if (!bounds) return null;
  const why = `${figure(infra)} unresolved after infrastructure errors, ${figure(missing)} missing`;
  const limits = `Over all of them the rate lies between ${percent(bounds.range[0])} and ${percent(bounds.range[1])} (95% interval ${range(bounds.interval)}).`;
  return `Incomplete: ${figure(graded)} of ${plural(planned, "document")} graded; ${why}. Rates cover the graded ones alone. ${limits}`;
}

export function stepName({ name, byCode }: StepSummary): Text {
  return byCode ? t`${code(name)} (code)` : code(name);
}

export function outcomeTable({ steps }: Summary, withIntervals: boolean): Block {
  const hasSeveralModels = new Set(steps.flatMap(({ model }) => model ?? [])).size > 1;
  const unrated = (["unlabelled", "skipped"] as const).filter((outcome) => steps.some((step) => step[outcome] > 0));
  const outcomes = [...OUTCOMES, "infra_error" as const, ...unrated];
  const unratedColumns = unrated.map((outcome) => (outcome === "skipped" ? ">Skipped" : ">Unlabelled"));
  const columns = ["Step", ...(hasSeveralModels ? ["Model"] : []), ">Right", ">Format", ">Tool", ">Wrong", ">Infra"];
  const rows = steps.map((step) => [
    stepName(step),
    ...(hasSeveralModels ? [step.model ?? NO_DATA] : []),
    ...outcomes.map((outcome) => counted(step[outcome], { outcome, at: step.name })),
    percent(step.rate),
    withIntervals ? (step.byCode ? NO_DATA : range(step.interval)) : figure(step.blamed),
  ]);
  return table([...columns, ...unratedColumns, ">Rate", withIntervals ? ">95% interval" : ">Blamed"], rows);
}

/** What `run` and `report` print. */
export function shortSummary(summary: Summary): Block[] {
  const { cost, verifier, run } = summary;
  const clock = run.simulated ? "simulated" : cost.wallTimed > 0 ? "wall and model" : "model";
  return [
    ...headline(summary),
    outcomeTable(summary, false),
    ...(kindOf(run).briefSections?.(summary) ?? []),
    paragraph(
      `${costText(cost, cost.reused || undefined)} of ${clock} time.`,
      verifier &&
        `The verifier caught ${verifier.recall.count} of ${plural(verifier.recall.total, "wrong answer")} and flagged ${verifier.falseFlags.count} of ${plural(verifier.falseFlags.total, "right one")}.`,
      replaysWords(summary),
      advice(summary),
    ),
  ];
}

export function replaysWords({ agent }: Summary): string | false {
  const { count = 0, cost } = agent?.replays ?? {};
  const took = `${plural(count, "replay")} of the agent and ${plural(cost?.calls ?? 0, "more call")}`;
  return count > 0 && `Blame took ${took}, which the cost leaves out.`;
}
