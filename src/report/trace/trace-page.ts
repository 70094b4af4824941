import { factsOf } from "../../analysis/summary/summary.js";
import type { GradedAnswer } from "../../analysis/trials/graded-answers.js";
import { answersIn, lastAttempt } from "../../analysis/trials/graded-answers.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import type { Trace } from "../../analysis/trials/trace.js";
import { sentences } from "../../analysis/wording.js";
import { blamedName } from "../../grade/end-to-end.js";
import { programFacts } from "../../log/step-facts.js";
import { kindOf } from "../kinds/index.js";
import { runLabel, SIMULATED } from "../page/figures.js";
import {
  type Block,
  code,
  heading,
  type Page,
  paragraph,
  strong,
  type Text,
  t,
  verbatim,
  warning,
  when,
} from "../page/page.js";
import { whoAnswered } from "../run/setup-section.js";
import { consequence } from "./consequence.js";
import { exchange, outcomeText, stopNote, ungradedNote } from "./exchange.js";

/** One document, step by step: asked, answered, expected. */
export function tracePage(trace: Trace): Page {
  const { log, document, records, trial } = trace;
  const facts = factsOf(log);
  const { infra } = records;
  const blamed = blamedName(trial?.blame ?? null, log.header.steps);
  const result: Text = !trial
    ? "Not finished."
    : blamed
      ? t`${strong(`Failed (${trial.result})`)}, blamed on ${code(blamed)}.`
      : strong(trial.result === "passed" ? "Passed." : `Failed (${trial.result}), and no replay has named a step.`);
  const name = `Document ${document.id}${document.name ? ` (${document.name})` : ""}${facts.epochs > 1 ? `, epoch ${records.epoch}` : ""}`;

  return [
    heading(1, `${name}: ${runLabel(facts)}`),
    warning(facts.simulated && SIMULATED),
    paragraph(result),
    verbatim(document.text),
    ...answersIn(records).flatMap((answer, index) => answerBlocks(trace, answer, index)),
    warning(infra && `infra_error at ${infra.step} (${infra.reason}): ${infra.message}`),
    ...kindOf(facts).traceEnding(trace),
  ];
}

/** "2. categorize: wrong_value (misfiled), answered by granite3.3:2b". */
export function answerTitle({ log }: Trace, answer: GradedAnswer, index: number): string {
  return `${kindOf(factsOf(log)).answerLabel(index + 1)} ${answer.step.step}: ${answerSummary(log, answer)}`;
}

/** "wrong_value (misfiled), answered by granite3.3:2b". A program that picks its own models logs one with each call. */
export function answerSummary({ header, tolerance }: RunLog, { step, records }: GradedAnswer): string {
  const model = records.calls[0]?.model;
  const who = model ? `answered by ${model}` : whoAnswered(header, step.step);
  return sentences(outcomeText(lastAttempt(step), tolerance), who).join(", ");
}

function answerBlocks(trace: Trace, answer: GradedAnswer, index: number): Block[] {
  const { step } = answer;
  const isBlamed = programFacts(trace.log.header).hasFixedOrder && index === trace.trial?.blame;
  return [
    heading(2, answerTitle(trace, answer, index)),
    paragraph(isBlamed && consequence(trace, index)),
    paragraph(step.fusedInto && `Answered in the call of ${step.fusedInto}.`),
    ...exchange(trace, answer),
    ...when(!step.unlabelled, paragraph("Expected:"), verbatim(JSON.stringify(step.expected ?? null))),
    ungradedNote(step),
    stopNote(step),
  ];
}
