import type { Trace } from "../analysis/trace.js";
import { isFailure } from "../grading/outcome.js";
import { code, type Text, t } from "./page.js";

/** One step's part in its document's result. */
export function consequence({ log, trial }: Trace, index: number): Text {
  if (!trial) return "The document is not finished, so this is in no rate.";
  const { blame, steps } = trial;
  const isRight = steps[index]?.outcome === "success";
  if (blame === "unreplayed") return "The document failed, and no replay has named a step.";
  if (blame === "unlabelled") return "The document failed, and no label shows which step lost it.";
  if (blame === null)
    return !isFailure(steps[index]?.outcome ?? "skipped")
      ? "The document passed."
      : "The document passed all the same.";
  if (blame === index) {
    if (trial.ending && isRight)
      return "This step lost the document: its reply is right, but the agent could not use it as it was written.";
    return isRight && !steps[index]?.stopped
      ? "The document was lost here all the same: this step's grading let something through that changes the result."
      : "This step lost the document.";
  }
  const blamed = code(log.header.steps[blame] ?? "");
  if (blame < index) return t`The document was already lost at ${blamed}.`;
  return t`The document could still pass from here, and was lost at ${blamed}.`;
}
