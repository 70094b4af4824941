// What the explorer shows of one try of one document, once a cell is opened.

import { factsOf } from "../../analysis/summary/summary.js";
import type { GradedAnswer } from "../../analysis/trials/graded-answers.js";
import { answersIn, lastAttempt } from "../../analysis/trials/graded-answers.js";
import type { Trace } from "../../analysis/trials/trace.js";
import { usageOf } from "../../analysis/trials/usage.js";
import { sameJson } from "../../base/json.js";
import { beyondTolerance, isFailure, withTolerance } from "../../grade/outcome.js";
import type { InfraRecord, StepRecord } from "../../log/records.js";
import { programFacts } from "../../log/step-facts.js";
import { agentAnswer, replaysOf } from "../kinds/agent.js";
import { kindOf } from "../kinds/index.js";
import { code, heading, type Prose, paragraph, strong, t, table, warning, when } from "../page/page.js";
import { consequence } from "../trace/consequence.js";
import { differencesLine, differenceTable } from "../trace/difference-table.js";
import { exchange, faultBlocks, outcomeText, stopNote, ungradedNote } from "../trace/exchange.js";
import { answerSummary, answerTitle } from "../trace/trace-page.js";
import { contrast } from "./contrast.js";
import type { Detail, RowDetails, Timeline } from "./explorer-data.js";

export function rowDetails(trace: Trace): RowDetails {
  const { log, records, trial } = trace;
  const document = trace.document.text;
  const lost = records.infra ? [lostBlocks(records.infra)] : [];
  const skipped = () => kindOf(factsOf(log)).whySkipped(trace);
  if (programFacts(log.header).hasFixedOrder) {
    const reached = answersIn(records).map((answer, index) => stepDetails(trace, answer, index));
    const rest = (trial?.steps ?? []).slice(reached.length).map(() => [paragraph(skipped())]);
    return { document, steps: [...reached, ...rest, ...lost], ending: travelBlocks(trace) };
  }
  if (!trial) return { document, steps: log.header.steps.flatMap(() => lost), ending: [] };
  const steps = trial.steps.map(({ outcome }, index) => [
    paragraph(outcome === "skipped" && skipped(), consequence(trace, index)),
  ]);
  return { document, steps, ending: agentAnswer(trace, 3), timeline: timelineOf(trace) };
}

/** Why the answer failed, and expected beside given. */
function gradeDetails(step: StepRecord, tolerance: number): Detail[] {
  const attempt = lastAttempt(step);
  const isWrong = isFailure(withTolerance(attempt, tolerance).outcome);
  return [
    ...faultBlocks(attempt, tolerance),
    ...(step.unlabelled ? [] : [contrast(step.expected, attempt.answer, isWrong)]),
  ];
}

function stepDetails(trace: Trace, answer: GradedAnswer, index: number): Detail[] {
  const { step } = answer;
  return [
    paragraph(strong(`${answerSummary(trace.log, answer)}.`), consequence(trace, index)),
    ungradedNote(step),
    stopNote(step),
    ...gradeDetails(step, trace.log.tolerance),
    paragraph(step.unlabelled && step.by === "code" && code(JSON.stringify(lastAttempt(step).answer ?? null))),
    ...when(
      step.by === "model",
      heading(3, "The prompt and every attempt"),
      paragraph(step.fusedInto && `One call answered both ${step.fusedInto} and this step.`),
      ...exchange(trace, answer, { isCell: true }),
    ),
  ];
}

function timelineOf(trace: Trace): Timeline {
  const { tolerance } = trace.log;
  const calls = answersIn(trace.records).map((answer, index) => ({
    step: answer.step.step,
    outcome: withTolerance(lastAttempt(answer.step), tolerance).outcome,
    words: outcomeText(lastAttempt(answer.step), tolerance),
    seconds: usageOf(answer.records.calls).seconds,
    isLabelled: !answer.step.unlabelled,
    title: answerTitle(trace, answer, index),
    details: [...gradeDetails(answer.step, tolerance), ...exchange(trace, answer, { isCell: true })],
  }));
  return { calls, replays: replaysOf(trace) };
}

function lostBlocks({ reason, message }: InfraRecord): Prose[] {
  return [
    paragraph(strong(`infra_error (${reason}).`), "This is not the model's doing, and the document is in no rate."),
    warning(message),
  ];
}

/** How each step moved the final answer away from the absolute truth. Nothing, if no step went wrong. */
function travelBlocks({ log: { tolerance }, records, trial }: Trace): Prose[] {
  if (!trial || (trial.blame === null && trial.steps.every(({ outcome }) => outcome === "success"))) return [];
  const outlooks = records.steps.map(({ outlook }) => beyondTolerance(outlook ?? [], tolerance));
  const effectAfter = (index: number): string => {
    const outlook = outlooks[index] ?? [];
    if (outlook.length === 0) return "right";
    return sameJson(outlook, outlooks[index - 1] ?? [])
      ? "wrong in the same way"
      : `wrong: ${differencesLine(outlook)}`;
  };
  const rows = records.steps.map((step, index) => {
    const effect = step.outlook === null ? "not known" : effectAfter(index);
    return [
      index === trial.blame ? t`${code(step.step)} ${strong("(blamed)")}` : code(step.step),
      withTolerance(lastAttempt(step), tolerance).outcome,
      step.ends ? "none: stopped" : step.stopped ? `none: stopped. With the stand-in, ${effect}` : effect,
    ];
  });
  const last = outlooks.at(-1) ?? [];
  return [
    heading(3, "How the mistakes travelled"),
    table(["After", "Outcome", "The final answer, were every later step right"], rows),
    paragraph(last.length > 0 && "The final answer against the absolute truth:"),
    differenceTable(last),
  ];
}
