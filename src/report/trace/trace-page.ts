import { factsOf } from "../../analysis/summary/summary.js";
import type { Trace } from "../../analysis/trials/trace.js";
import { blamedName } from "../../grade/end-to-end.js";
import type { StepRecord } from "../../log/records.js";
import { differenceTable } from "../compare/difference-table.js";
import { callBlocks, endingBlocks, replayBlocks } from "../kinds/agent-trace.js";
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
import { exchange, outcomeText, stopBlocks, ungradedBlocks } from "./exchange.js";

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
  const outlook = trial ? (records.steps.at(-1)?.outlook ?? []) : [];
  return [
    heading(1, `${name}: ${runLabel(facts)}`),
    ...when(facts.simulated, warning(SIMULATED)),
    paragraph(result),
    verbatim(document.text),
    ...records.steps.flatMap((step, index) => stepBlocks(trace, step, index)),
    ...callBlocks(trace),
    ...endingBlocks(trace, 2),
    ...replayBlocks(trace),
    ...(infra ? [warning(`infra_error at ${infra.step} (${infra.reason}): ${infra.message}`)] : []),
    ...when(outlook.length > 0, heading(2, "The final answer against the absolute truth")),
    ...differenceTable(outlook),
  ];
}

function stepBlocks(trace: Trace, step: StepRecord, index: number): Block[] {
  const last = step.attempts.at(-1);
  const outcome = last ? outcomeText(last, trace.log.tolerance) : "";
  return [
    heading(
      2,
      `${index + 1}. ${step.step}: ${[outcome, whoAnswered(trace.log.header, step.step)].filter(Boolean).join(", ")}`,
    ),
    ...when(index === trace.trial?.blame, paragraph(consequence(trace, index))),
    ...when(step.fusedInto, paragraph(`Answered in the call of ${step.fusedInto}.`)),
    ...exchange(trace, step),
    ...when(!step.unlabelled, paragraph("Expected:"), verbatim(JSON.stringify(step.expected ?? null))),
    ...ungradedBlocks(step),
    ...stopBlocks(step),
  ];
}
