// Some of a run's failures, in full.

import type { StepSummary } from "../../analysis/summary/step-summary.js";
import type { Summary } from "../../analysis/summary/summary.js";
import type { Failure } from "../../analysis/trials/failure.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import { canonicalJson } from "../../base/json.js";
import { clip } from "../../base/words.js";
import { isFailure, OUTCOMES, type Outcome } from "../../grade/outcome.js";
import { trialKey } from "../../log/log-state.js";
import { figure } from "../page/figures.js";
import { type Block, code, heading, paragraph, t, verbatim, when } from "../page/page.js";
import { differenceTable } from "../trace/difference-table.js";

const MOST_FAILURES = 5;
const MOST_DIFFERENCES = 8;
const MOST_SHOWN = 1200;

const commonestFailure = (step: StepSummary): Outcome | undefined =>
  OUTCOMES.filter(isFailure).sort((a, b) => step[b] - step[a])[0];

export function failures(log: RunLog, summary: Summary): Block[] {
  // One for each step, from the steps that lost most. A step's commonest class of failure stands for it.
  const chosen = summary.steps
    .map((step, index) => ({ step, index }))
    .sort((a, b) => b.step.blamed - a.step.blamed || a.step.success - b.step.success)
    .flatMap(({ step, index }) => log.failures.get(`${index}/${commonestFailure(step)}`) ?? [])
    .slice(0, MOST_FAILURES);

  const command = code(`chaingrade trace LOG ${log.keys ? "--doc ID" : "--doc-id N"}`);
  const endings = unblamedEndings(log);
  return when(
    chosen.length + endings.length > 0,
    heading(2, "Some failures in full"),
    paragraph(t`${command} shows every step of a document.`),
    ...chosen.flatMap((failure) => inFull(log, failure)),
    ...endings,
  );
}

function inFull(log: RunLog, failure: Failure): Block[] {
  const { document, epoch, step, outcome, reasons, message, asked, reply, expected, differences } = failure;
  const name = `${log.nameOf(document)}${log.planned.epochs > 1 ? `, epoch ${epoch}` : ""}`;
  const more = differences.length - MOST_DIFFERENCES;
  return [
    heading(3, t`Document ${name}: ${code(step)}, ${outcome} (${reasons.join(", ")})`),
    paragraph("The step's data:"),
    verbatim(clip(asked, MOST_SHOWN)),
    paragraph("The reply:"),
    verbatim(clip(reply, MOST_SHOWN) || "(empty)"),
    differenceTable(differences.slice(0, MOST_DIFFERENCES)),
    paragraph(more > 0 && `And ${figure(more)} more.`),
    ...when(differences.length === 0, paragraph(message, expected !== undefined && "Expected:")),
    ...when(differences.length === 0 && expected !== undefined, verbatim(clip(canonicalJson(expected), MOST_SHOWN))),
  ];
}

/** Failed documents that no step is blamed for. */
function unblamedEndings(log: RunLog): Block[] {
  return log.failedEndings
    .filter(({ document, epoch }) => typeof log.trials.get(trialKey(document, epoch))?.blame === "string")
    .slice(0, MOST_FAILURES)
    .flatMap(({ document, stop, differences, reply }) => [
      heading(3, `Document ${log.nameOf(document)}: no step is blamed`),
      paragraph(stop && `The agent gave no answer (${stop.reason}): ${stop.message}`),
      differenceTable(differences.slice(0, MOST_DIFFERENCES)),
      ...when(reply, paragraph("The model's last reply:"), verbatim(clip(reply, MOST_SHOWN))),
    ]);
}
