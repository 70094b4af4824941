// What reports say only of a chain.

import { endingOf, lastAttempt } from "../../analysis/trials/graded-answers.js";
import { were, withFullStop } from "../../analysis/wording.js";
import { present } from "../../base/lists.js";
import { listed } from "../../base/words.js";
import { beyondTolerance } from "../../grade/outcome.js";
import { code, heading, t, when } from "../page/page.js";
import { differencesLine, differenceTable } from "../trace/difference-table.js";
import type { KindReport } from "./kind.js";

export const chain: KindReport = {
  name: "Chain",
  hashed: "prompts",
  howGraded: "Each step is graded on the agent's own earlier answers, so one mistake is charged once.",
  howBlamed:
    "A failed document is blamed on the first step that was stopped, or after which a perfect agent could no longer pass.",
  whyUnlabelled: "no label shows which step was wrong",
  rightButLost:
    "A step can lose a document with an answer that is graded right: when a guard or verifier stops it, when a tolerance forgives it, or when an earlier mistake, such as an invented item, leaves nothing to hold it to.",
  costNote: "The last two rows leave out calls after a document's first stop, which production would not make.",
  visibleFailures({ endToEnd, steps }) {
    const hasRefusals = steps.some((step) => step.stopped > step.format_error + step.tool_error);
    return `${were(endToEnd.visible)} stopped by an error that code can see${hasRefusals ? ", or by a guard or verifier" : ""}`;
  },
  nextToTry: (fixes) =>
    fixes.length > 0
      ? `Worth testing there: ${fixes.join(", ")}. chaingrade optimize tests them for you, at every step.`
      : "The mitigations for those are in use: try a larger model.",
  howRaced: (countSlips) =>
    `The option that loses the fewest documents wins${countSlips ? ", and of equals the one with the fewest harmless slips" : ""}. A tie goes to code, then to the model that you listed first, and then to the option that takes the fewest tokens.`,
  howToSearchAgain: "give it other --instructions, or candidates or a split if it has none",
  howToShip: "run this set-up on new documents",
  answerLabel: (n) => `${n}.`,
  traceEnding({ records, trial }) {
    const differences = trial ? endingOf(records).differences : [];
    return when(
      differences.length > 0,
      heading(2, "The final answer against the absolute truth"),
      differenceTable(differences),
    );
  },
  howItWasLost({ log, records }, index) {
    const step = present(records.steps[index], "step");
    const { refusal, verdict, outcome } = lastAttempt(step);
    if (step.stopped) {
      return refusal === undefined
        ? withFullStop(`The verifier rejected the answer: ${verdict?.reason ?? "it gave no reason"}`)
        : withFullStop(`The guard refused the answer: ${refusal}`);
    }
    const effect = `The final answer then has ${differencesLine(beyondTolerance(step.outlook ?? [], log.tolerance))}.`;
    if (step.ungraded) return `An earlier mistake left no truth to hold ${listed(step.ungraded)} to. ${effect}`;
    const lenient = outcome === "wrong_value" ? "The tolerance" : "This step's comparison";
    return `${lenient} let something through that changes the result. ${effect}`;
  },
  whySkipped: ({ records: { steps } }) =>
    t`This step was skipped: the document was stopped at ${code(steps.at(-1)?.step ?? "")}, and no labels lead on from there.`,
};
