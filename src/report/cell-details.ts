// What the explorer shows of one step of one document.
import type { Trace } from "../analysis/trace.js";
import { present } from "../base/lists.js";
import { beyondTolerance, withTolerance } from "../grading/outcome.js";
import type { InfraRecord, LoggedDifference, StepRecord } from "../log/records.js";
import { consequence } from "./consequence.js";
import { differenceTable, valueText } from "./difference-table.js";
import { exchange, outcomeText, stopBlocks, ungradedBlocks } from "./exchange.js";
import { figure } from "./figures.js";
import { type Block, code, heading, paragraph, strong, t, table, warning, when } from "./page.js";
import { whoAnswered } from "./setup-section.js";

const lastAttempt = ({ attempts }: StepRecord) => present(attempts.at(-1), "attempt");

/** With a space between its parts, so that a narrow column wraps there and not inside an amount. */
const spacedJson = (value: unknown) => code(JSON.stringify(value, null, 1).replace(/\n */g, " "));

/** The outcome, its part in the document's result, and expected beside given. */
export function gradeBlocks(trace: Trace, index: number): Block[] {
  const { tolerance } = trace.log;
  const step = present(trace.records.steps[index], "step");
  const attempt = lastAttempt(step);
  const given = attempt.answer === undefined ? "(no answer could be read)" : spacedJson(attempt.answer);
  return [
    paragraph(
      strong(
        `${[outcomeText(attempt, tolerance), whoAnswered(trace.log.header, step.step)].filter(Boolean).join(", ")}.`,
      ),
      consequence(trace, index),
    ),
    ...when(attempt.message, paragraph(attempt.message)),
    ...ungradedBlocks(step),
    ...stopBlocks(step),
    ...differenceTable(withTolerance(attempt, tolerance).differences ?? []),
    table(
      ["Expected, given the earlier answers", "Given"],
      [[step.unlabelled ? "(no label)" : spacedJson(step.expected ?? null), given]],
    ),
  ];
}

export function lostBlocks({ reason, message }: InfraRecord): Block[] {
  return [
    paragraph(strong(`infra_error (${reason}).`), "This is not the model's doing, and the document is in no rate."),
    warning(message),
  ];
}

export function exchangeBlocks(trace: Trace, step: StepRecord): Block[] {
  return when(
    step.by === "model",
    heading(3, "The prompt and every attempt"),
    ...when(step.fusedInto, paragraph(`One call answered both ${step.fusedInto} and this step.`)),
    ...exchange(trace, step, step.fusedInto),
  );
}

const MOST_FIELDS = 3;

function outlookText(differences: readonly LoggedDifference[]): string {
  const fields = differences
    .slice(0, MOST_FIELDS)
    .map(({ field, given, expected }) => `${field} ${valueText(given)} for ${valueText(expected)}`);
  const more = differences.length - fields.length;
  return [...fields, ...(more > 0 ? [`${figure(more)} more`] : [])].join("; ");
}

/** How each step moved the final answer away from the absolute truth. Nothing, if no step went wrong. */
export function travelBlocks({ log: { tolerance }, records, trial }: Trace): Block[] {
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
