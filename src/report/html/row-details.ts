// What the explorer shows of one try of one document, once a cell is opened.
import type { Trace } from "../../analysis/trials/trace.js";
import { present, sum } from "../../base/lists.js";
import { beyondTolerance, isFailure, withTolerance } from "../../grade/outcome.js";
import type { InfraRecord, StepRecord } from "../../log/records.js";
import { differenceTable } from "../compare/difference-table.js";
import { callsOfTry, endingBlocks, replaysOf } from "../kinds/agent-trace.js";
import { code, heading, type Prose, paragraph, strong, t, table, warning, when } from "../page/page.js";
import { whoAnswered } from "../run/setup-section.js";
import { consequence, outlookText, whySkipped } from "../trace/consequence.js";
import { exchange, faultBlocks, outcomeText, stopBlocks, ungradedBlocks } from "../trace/exchange.js";
import { contrast } from "./contrast.js";
import type { Detail, RowDetails } from "./explorer-data.js";

const lastAttempt = ({ attempts }: StepRecord) => present(attempts.at(-1), "attempt");

export function rowDetails(trace: Trace): RowDetails {
  const { steps, infra, tried } = trace.records;
  const document = trace.document.text;
  const lost = infra ? [lostBlocks(infra)] : [];
  if (tried) return { document, ...agentDetails(trace) };
  if (trace.log.header.identity.agent)
    return { document, steps: trace.log.header.steps.flatMap(() => lost), ending: [] };
  const own = steps.map((step, index) => stepDetails(trace, step, index));
  const skipped = (trace.trial?.steps ?? []).slice(steps.length).map(() => [paragraph(whySkipped(trace))]);
  return { document, steps: [...own, ...skipped, ...lost], ending: travelBlocks(trace) };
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

function stepDetails(trace: Trace, step: StepRecord, index: number): Detail[] {
  const { header, tolerance } = trace.log;
  const words = [outcomeText(lastAttempt(step), tolerance), whoAnswered(header, step.step)];
  return [
    paragraph(strong(`${words.filter(Boolean).join(", ")}.`), consequence(trace, index)),
    ...ungradedBlocks(step),
    ...stopBlocks(step),
    ...gradeDetails(step, tolerance),
    ...when(step.unlabelled && step.by === "code", paragraph(code(JSON.stringify(lastAttempt(step).answer ?? null)))),
    ...when(
      step.by === "model",
      heading(3, "The prompt and every attempt"),
      ...when(step.fusedInto, paragraph(`One call answered both ${step.fusedInto} and this step.`)),
      ...exchange(trace, step, { caller: step.fusedInto, isCell: true }),
    ),
  ];
}

function agentDetails(trace: Trace): Omit<RowDetails, "document"> {
  const { header, tolerance } = trace.log;
  const calls = callsOfTry(trace);
  const steps = header.steps.map((name, index) => [
    paragraph(!calls.some(({ step }) => step.step === name) && whySkipped(trace), consequence(trace, index)),
  ]);
  const timed = calls.map(({ title, step, records }) => ({
    step: step.step,
    outcome: withTolerance(lastAttempt(step), tolerance).outcome,
    words: outcomeText(lastAttempt(step), tolerance),
    seconds: sum(records.calls, ({ reply }) => reply.seconds),
    isLabelled: !step.unlabelled,
    title,
    details: [...gradeDetails(step, tolerance), ...exchange({ ...trace, records }, step, { isCell: true })],
  }));
  return { steps, ending: endingBlocks(trace, 3), timeline: { calls: timed, replays: replaysOf(trace) } };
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
  const rows = records.steps.map((step, index) => {
    const outlook = outlooks[index] ?? [];
    const isSame = JSON.stringify(outlook) === JSON.stringify(outlooks[index - 1]);
    const effect =
      step.outlook === null
        ? "not known"
        : outlook.length === 0
          ? "right"
          : isSame
            ? "wrong in the same way"
            : `wrong: ${outlookText(outlook)}`;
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
    ...when(last.length > 0, paragraph("The final answer against the absolute truth:")),
    ...differenceTable(last),
  ];
}
