import type { StepSummary } from "../../analysis/summary/step-summary.js";
import type { RunFacts, Summary } from "../../analysis/summary/summary.js";
import { plural } from "../../base/words.js";
import { openings, replaysWords, stopWords } from "../kinds/agent-sections.js";
import { figure, NO_DATA, percent, range, rateInFull, SIMULATED } from "../page/figures.js";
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
  when,
} from "../page/page.js";
import type { View } from "../page/view.js";
import { advice } from "./advice.js";

/** With several epochs, what is counted is a try of a document. */
const unitOf = ({ run }: Summary, n: number): string =>
  run.epochs > 1 ? plural(n, "try", "tries") : plural(n, "document");

/** What stands above any figure from these runs. */
export function cautions(runs: readonly RunFacts[]): Block[] {
  const mocks = runs.filter(({ simulated }) => simulated).length;
  const tolerance = runs[0]?.tolerance ?? 0;
  return [
    ...when(
      mocks > 0,
      warning(
        mocks === runs.length
          ? SIMULATED
          : "Simulated in part: the figures of the mock say nothing about any real model.",
      ),
    ),
    ...when(
      runs.some(({ chosen }) => chosen === "failures"),
      warning(
        "Chosen failures: these documents were taken because they failed before. A rate on them is not the rate of the whole, and cannot show what a change has broken.",
      ),
    ),
    ...when(tolerance > 0, warning(`Re-graded: amounts within ${plural(tolerance, "cent")} count as right.`)),
  ];
}

/** The answer: how often the chain is right, how it fails, and where. */
export function headline(summary: Summary): Block[] {
  const { run, endToEnd, stepsRight } = summary;
  const { passed, total, rate, interval } = endToEnd;
  if (total === 0) {
    return [
      ...cautions([run]),
      paragraph(strong("No document has been graded, so there is no rate.")),
      ...incomplete(summary),
    ];
  }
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
    ...incomplete(summary),
  ];
}

function unblamed(summary: Summary): (Text | false)[] {
  const { unlabelled, unreplayed } = summary.blame;
  const cause = summary.run.agent
    ? "a call with no label, or the agent's own code"
    : "no label shows which step was wrong";
  return [
    unlabelled > 0 &&
      t`${code("unlabelled")} is blamed for ${counted(unlabelled, { result: "unlabelled" }, unitOf(summary, unlabelled))}: ${cause}.`,
    unreplayed > 0 &&
      t`No replay has named a step for ${counted(unreplayed, { result: "unreplayed" }, unitOf(summary, unreplayed))}.`,
  ];
}

function failureSplit({ endToEnd: { silent, visible }, steps, run }: Summary): Text | false {
  const refusals = steps.some((step) => step.stopped > step.format_error + step.tool_error)
    ? ", or by a guard or verifier"
    : "";
  const were = (n: number): string => (n === 1 ? "was" : "were");
  return (
    silent + visible > 0 &&
    t`Of ${plural(silent + visible, "failure")}, ${counted(silent, { result: "silent" }, strong(`${figure(silent)} ${were(silent)} silent`))} (a wrong result that looks right) and ${counted(visible, { result: "stopped" })} ${run.agent ? "ended in an error or at a limit" : `${were(visible)} stopped by an error that code can see${refusals}`}.`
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

function incomplete({ documents: { planned, graded, infra, missing }, endToEnd: { bounds } }: Summary): Block[] {
  if (!bounds) return [];
  const why = `${figure(infra)} unresolved after infrastructure errors, ${figure(missing)} missing`;
  const limits = `Over all of them the rate lies between ${percent(bounds.range[0])} and ${percent(bounds.range[1])} (95% interval ${range(bounds.interval)}).`;
  return [
    warning(
      `Incomplete: ${figure(graded)} of ${plural(planned, "document")} graded; ${why}. Rates cover the graded ones alone. ${limits}`,
    ),
  ];
}

export function stepName({ name, byCode }: StepSummary): Text {
  return byCode ? t`${code(name)} (code)` : code(name);
}

export function outcomeTable({ steps }: Summary, withIntervals: boolean): Block {
  const hasSeveral = new Set(steps.flatMap(({ model }) => model ?? [])).size > 1;
  const unrated = (["unlabelled", "skipped"] as const).filter((outcome) => steps.some((step) => step[outcome] > 0));
  const columns = [
    "Step",
    ...(hasSeveral ? ["Model"] : []),
    ">Right",
    ">Format",
    ">Tool",
    ">Wrong",
    ">Infra",
    ...unrated.map((outcome) => (outcome === "skipped" ? ">Skipped" : ">Unlabelled")),
    ">Rate",
    withIntervals ? ">95% interval" : ">Blamed",
  ];
  return table(
    columns,
    steps.map((step) => [
      stepName(step),
      ...(hasSeveral ? [step.model ?? NO_DATA] : []),
      ...(["success", "format_error", "tool_error", "wrong_value", "infra_error", ...unrated] as const).map((outcome) =>
        counted(step[outcome], { outcome, at: step.name }),
      ),
      percent(step.rate),
      withIntervals ? (step.byCode ? NO_DATA : range(step.interval)) : figure(step.blamed),
    ]),
  );
}

/** What `run` and `report` print. */
export function shortSummary(summary: Summary): Block[] {
  const { cost, verifier, run } = summary;
  const reused = cost.reused > 0 ? ` (${figure(cost.reused)} reused)` : "";
  const time = `${figure(cost.seconds, 1)} s of ${run.simulated ? "simulated" : cost.wallTimed > 0 ? "wall and model" : "model"} time`;
  return [
    ...headline(summary),
    outcomeTable(summary, false),
    ...stopWords(summary),
    ...openings(summary),
    paragraph(
      `${plural(cost.calls, "call")}${reused}, ${plural(cost.promptTokens + cost.outputTokens, "token")}, ${time}.`,
      verifier &&
        `The verifier caught ${verifier.recall.count} of ${plural(verifier.recall.total, "wrong answer")} and flagged ${verifier.falseFlags.count} of ${plural(verifier.falseFlags.total, "right one")}.`,
      replaysWords(summary),
      advice(summary),
    ),
  ];
}
