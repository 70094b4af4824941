import type { Trace } from "../../analysis/trials/trace.js";
import { listed } from "../../base/words.js";
import { beyondTolerance, isFailure } from "../../grade/outcome.js";
import type { LoggedDifference } from "../../log/records.js";
import { valueText } from "../compare/difference-table.js";
import { replaysOf } from "../kinds/agent-trace.js";
import { figure } from "../page/figures.js";
import { code, type Text, t } from "../page/page.js";

const MOST_FIELDS = 3;

const sentence = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);

/** How the final answer is off, in a line. */
export function outlookText(differences: readonly LoggedDifference[]): string {
  const fields = differences
    .slice(0, MOST_FIELDS)
    .map(({ field, given, expected }) => `${field} ${valueText(given)} for ${valueText(expected)}`);
  const more = differences.length - fields.length;
  return [...fields, ...(more > 0 ? [`${figure(more)} more`] : [])].join("; ");
}

/** One step's part in its document's result. */
export function consequence(trace: Trace, index: number): Text {
  const { log, trial } = trace;
  if (!trial) return "The document is not finished, so this is in no rate.";
  const { blame, steps } = trial;
  const hasFailed = isFailure(steps[index]?.outcome ?? "skipped");
  if (blame === "unreplayed") return "The document failed, and no replay has named a step.";
  if (blame === "unlabelled") return "The document failed, and no label shows which step lost it.";
  if (blame === null) return hasFailed ? "The document passed all the same." : "The document passed.";
  if (blame === index) {
    if (hasFailed) return "This step lost the document.";
    const opening =
      trial.ending || steps[index]?.stopped
        ? "This step lost the document."
        : "The document was lost here all the same.";
    return `${opening} ${howItWasLost(trace, index)}`;
  }
  const blamed = code(log.header.steps[blame] ?? "");
  if (blame < index) return t`The document was already lost at ${blamed}.`;
  return t`The document could still pass from here, and was lost at ${blamed}.`;
}

/** How a step that did not fail came to lose its document. */
export function howItWasLost(trace: Trace, index: number): string {
  const { log, records } = trace;
  if (records.tried) {
    const calls = records.tried.calls.filter(({ step }) => step === log.header.steps[index]);
    const flaw = calls.some(({ attempts }) => attempts.at(-1)?.dugOut)
      ? "has text around the answer"
      : "is not word for word the expected one";
    const proof = replaysOf(trace).find(({ isProof }) => isProof);
    const effect = proof
      ? ` The agent passed with the expected reply, and with this one it ${sentence(proof.ending)}`
      : "";
    return `The reply is graded right, but ${flaw}.${effect}`;
  }
  const step = records.steps[index];
  const last = step?.attempts.at(-1);
  if (!step || !last) return "";
  if (step.stopped) {
    return last.refusal === undefined
      ? sentence(`The verifier rejected the answer: ${last.verdict?.reason ?? "it gave no reason"}`)
      : sentence(`The guard refused the answer: ${last.refusal}`);
  }
  const effect = `The final answer then has ${outlookText(beyondTolerance(step.outlook ?? [], log.tolerance))}.`;
  if (step.ungraded) return `An earlier mistake left no truth to hold ${listed(step.ungraded)} to. ${effect}`;
  const lenient = last.outcome === "wrong_value" ? "The tolerance" : "This step's comparison";
  return `${lenient} let something through that changes the result. ${effect}`;
}

/** Why a finished try has no answer at a step. */
export function whySkipped({ records: { tried, steps } }: Trace): Text {
  if (!tried) {
    return t`This step was skipped: the document was stopped at ${code(steps.at(-1)?.step ?? "")}, and no labels lead on from there.`;
  }
  return tried.stop
    ? sentence(
        `This step was skipped: the agent made no call that matches it before it ended (${tried.stop.reason}): ${tried.stop.message}`,
      )
    : "This step was skipped: the agent gave its answer without a call that matches it.";
}
