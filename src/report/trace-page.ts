import { replyText } from "../analysis/failure.js";
import { factsOf } from "../analysis/summary.js";
import type { Trace } from "../analysis/trace.js";
import { callsOf, type TrialRecords } from "../analysis/trial.js";
import type { LoggedAttempt, StepRecord } from "../log/records.js";
import { DIFFERENCE_COLUMNS, differenceRow, runLabel, SIMULATED } from "./figures.js";
import {
  type Block,
  code,
  heading,
  type Page,
  paragraph,
  strong,
  type Text,
  t,
  table,
  verbatim,
  warning,
  when,
} from "./page.js";

/** One document, step by step: asked, answered, expected. */
export function tracePage({ log, document, records, trial }: Trace): Page {
  const facts = factsOf(log);
  const { infra } = records;
  const blamed = trial && trial.blame !== null ? log.header.steps[trial.blame] : undefined;
  const result: Text = !trial
    ? "Not finished."
    : blamed
      ? t`${strong(`Failed (${trial.result})`)}, blamed on ${code(blamed)}.`
      : strong("Passed.");
  const name = `Document ${document.id}${document.name ? ` (${document.name})` : ""}${facts.epochs > 1 ? `, epoch ${records.epoch}` : ""}`;
  const outlook = trial ? (records.steps.at(-1)?.outlook ?? []) : [];
  return [
    heading(1, `${name}: ${runLabel(facts)}`),
    ...when(facts.simulated, warning(SIMULATED)),
    paragraph(result),
    verbatim(document.text),
    ...records.steps.flatMap((step, index) => stepBlocks(step, index, records, document.text)),
    ...(infra ? [warning(`infra_error at ${infra.step} (${infra.reason}): ${infra.message}`)] : []),
    ...when(
      outlook.length > 0,
      heading(2, "The final answer against the absolute truth"),
      table(DIFFERENCE_COLUMNS, outlook.map(differenceRow)),
    ),
  ];
}

const graded = ({ outcome, reason }: Pick<LoggedAttempt, "outcome" | "reason">): string =>
  reason ? `${outcome} (${reason})` : outcome;

function stepBlocks(step: StepRecord, index: number, records: TrialRecords, documentText: string): Block[] {
  const [first] = callsOf(records, step.step, "worker", 1);
  const asked = first?.messages
    .map(({ role, content }) => `[${role}] ${content === documentText ? "(the document)" : content}`)
    .join("\n");
  const last = step.attempts.at(-1);
  return [
    heading(2, `${index + 1}. ${step.step}: ${last ? graded(last) : ""}${step.by === "code" ? ", done by code" : ""}`),
    ...when(asked, paragraph("Asked:"), verbatim(asked ?? "")),
    ...when(step.fusedInto, paragraph(`Answered in the call of ${step.fusedInto}.`)),
    ...step.attempts.flatMap((attempt, at) =>
      attemptBlocks(attempt, step.attempts.length > 1 ? ` (attempt ${at + 1})` : "", step, records),
    ),
    paragraph("Expected:"),
    verbatim(JSON.stringify(step.expected ?? null)),
    ...when(
      step.stopped,
      paragraph(
        "Stopped: production would have ended here. The expected answer stands in, so that later steps are still measured.",
      ),
    ),
    ...when(
      !step.stopped && step.by === "model" && step.output,
      paragraph("The tools returned:"),
      verbatim(JSON.stringify(step.output ?? null)),
    ),
  ];
}

function attemptBlocks(attempt: LoggedAttempt, which: string, step: StepRecord, records: TrialRecords): Block[] {
  const { votes, message, differences = [], refusal, verdict, next } = attempt;
  const replies = (votes ?? [attempt]).flatMap((sample, at) =>
    callsOf(records, step.step, "worker", sample.n).flatMap(({ reply }) => [
      ...when(reply.thinking, paragraph("Thought:"), verbatim(reply.thinking ?? "")),
      paragraph(
        votes
          ? `Vote ${at + 1}${which}, ${graded(sample)}${sample.n === attempt.n ? ", kept" : ""}:`
          : `Answered${which}:`,
      ),
      verbatim(replyText(reply) || "(empty)"),
      ...when(reply.detail, paragraph(`The server said: ${reply.detail}`)),
    ]),
  );
  return [
    ...replies,
    ...when(message, paragraph(`${graded(attempt)}: ${message}`)),
    ...when(differences.length > 0, table(DIFFERENCE_COLUMNS, differences.map(differenceRow))),
    ...when(refusal, paragraph(`The guard refused it: ${refusal}`)),
    ...when(verdict, paragraph(`The verifier's verdict: ${verdict?.verdict}. ${verdict?.reason}`)),
    ...when(next === "escalate", paragraph("The same failing answer twice: the loop guard ended the step.")),
  ];
}
