// Which step to fix first, and with what.

import type { StepSummary } from "../../analysis/summary/step-summary.js";
import type { Summary } from "../../analysis/summary/summary.js";
import type { FailureClass } from "../../answer/mitigation.js";
import { MITIGATIONS } from "../../answer/mitigations/index.js";
import { listed, plural } from "../../base/words.js";
import { code, type Text, t } from "../page/page.js";

function fixesFor(outcome: FailureClass): string[] {
  const helping = MITIGATIONS.filter(({ helpsWith }) => helpsWith[outcome] !== undefined);
  return helping.sort((a, b) => (a.helpsWith[outcome] ?? 0) - (b.helpsWith[outcome] ?? 0)).map(({ name }) => name);
}

/** Which mitigation answers the costliest step's failures. It is a lead to test, never a finding. */
export function advice({ steps, run, endToEnd }: Summary): Text | undefined {
  const [step] = steps.filter(({ blamed }) => blamed > 0).sort((a, b) => b.blamed - a.blamed);
  if (!step) return undefined;
  const classes = [
    { outcome: "format_error", name: "format errors" },
    { outcome: "tool_error", name: "tool errors" },
    { outcome: "wrong_value", name: "wrong values, which retry cannot see" },
  ] as const;
  const most = Math.max(...classes.map(({ outcome }) => step[outcome]));
  // The grader digs an answer out of prose, but an agent's own parser often cannot.
  const wrapped =
    run.agent && step.dugOut > 0 && endToEnd.visible > 0 && step.untried.includes("constrain")
      ? ` On ${plural(step.dugOut, "document")} its reply had text around the answer. If that breaks the agent's parser, test constrain.`
      : "";
  if (most === 0) return wrapped ? t`Fix ${code(step.name)} first.${wrapped}` : undefined;
  const leading = classes.filter(({ outcome }) => step[outcome] === most);
  const fixes = [...new Set(leading.flatMap(({ outcome }) => fixesFor(outcome)))].filter((fix) =>
    step.untried.includes(fix),
  );
  const causes = listed(leading.map(({ name }) => `by ${name}`));
  const next =
    fixes.length > 0
      ? `Worth testing there: ${fixes.join(", ")}.${run.agent ? "" : " chaingrade optimize tests them for you, at every step."}`
      : run.agent
        ? "Reword its prompt, give it a larger model in a set-up, or give it a schema for the mitigations to use."
        : "The mitigations for those are in use: try a larger model.";
  return t`Fix ${code(step.name)} first. It fails ${leading.length > 1 ? "equally" : "most"} often ${causes}.${unlessLostAgain(step, steps)} ${next}${wrapped}`;
}

/** Blame goes to the first failure, so the documents of the costliest step may all be lost again further on. */
function unlessLostAgain(step: StepSummary, steps: readonly StepSummary[]): string {
  if (step.soleFault > 0) return "";
  const hopeless = steps.filter((other) => other !== step && other.rate === 0).map(({ name }) => name);
  const never =
    hopeless.length > 0 ? `, and ${listed(hopeless)} ${hopeless.length > 1 ? "were" : "was"} never right` : "";
  return ` That fix alone may gain nothing: each document that it lost failed at another step too${never}.`;
}
