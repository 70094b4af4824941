import { factsOf } from "../../analysis/summary/summary.js";
import type { Trace } from "../../analysis/trials/trace.js";
import { isFailure } from "../../grade/outcome.js";
import { trialKey } from "../../log/log-state.js";
import { kindOf } from "../kinds/index.js";
import { code, type Text, t } from "../page/page.js";

/** One step's part in its document's result. */
export function consequence(trace: Trace, index: number): Text {
  const { log, trial } = trace;
  if (!trial) return "The document is not finished, so this is in no rate.";
  const { blame, steps } = trial;
  const hasFailed = isFailure(steps[index]?.outcome ?? "skipped");
  if (blame === "unreplayed") return "The document failed, and no replay has named a step.";
  if (blame === "unlabelled") return "The document failed, and no label shows which step lost it.";
  if (blame === null) return hasFailed ? "The document passed all the same." : "The document passed.";
  const blamed = code(log.header.steps[blame] ?? "");
  if (blame < index) return t`The document was already lost at ${blamed}.`;
  if (blame > index) return t`The document could still pass from here, and was lost at ${blamed}.`;
  if (hasFailed) return "This step lost the document.";
  const isProven = steps[index]?.stopped || log.blames.has(trialKey(trial.document, trial.epoch));
  const lead = isProven ? "This step lost the document." : "The document was lost here all the same.";
  return `${lead} ${kindOf(factsOf(log)).howItWasLost(trace, index)}`;
}
