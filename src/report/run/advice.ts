// Which step to fix first, and with what.

import type { StepSummary } from "../../analysis/summary/step-summary.js";
import { byBlame } from "../../analysis/summary/step-summary.js";
import type { Summary } from "../../analysis/summary/summary.js";
import { sentences } from "../../analysis/wording.js";
import type { FailureClass } from "../../answer/mitigation.js";
import { MITIGATIONS } from "../../answer/mitigations/index.js";
import { listed } from "../../base/words.js";
import { kindOf } from "../kinds/index.js";
import { code, type Text, t } from "../page/page.js";

function fixesFor(outcome: FailureClass): string[] {
  const helping = MITIGATIONS.filter(({ helpsWith }) => helpsWith[outcome] !== undefined);
  return helping.sort((a, b) => (a.helpsWith[outcome] ?? 0) - (b.helpsWith[outcome] ?? 0)).map(({ name }) => name);
}

/** The mitigations that suit the costliest step's failures. They are suggestions to test, and not findings. */
export function advice(summary: Summary): Text | undefined {
  const [step] = byBlame(summary.steps);
  if (!step) return undefined;
  const kind = kindOf(summary.run);
  const classes = [
    { outcome: "format_error", name: "format errors" },
    { outcome: "tool_error", name: "tool errors" },
    { outcome: "wrong_value", name: "wrong values, which retry cannot see" },
  ] as const;
  const most = Math.max(...classes.map(({ outcome }) => step[outcome]));
  const further = kind.furtherAdvice?.(step, summary);
  if (most === 0) return further ? t`Fix ${code(step.name)} first. ${further}` : undefined;
  const leading = classes.filter(({ outcome }) => step[outcome] === most);
  const helping = new Set(leading.flatMap(({ outcome }) => fixesFor(outcome)));
  const causes = listed(leading.map(({ name }) => `by ${name}`));
  const next = sentences(kind.nextToTry([...helping].filter((fix) => step.untried.includes(fix))), further).join(" ");
  return t`Fix ${code(step.name)} first. It fails ${leading.length > 1 ? "equally" : "most"} often ${causes}.${unlessLostAgain(step, summary.steps)} ${next}`;
}

/** Blame goes to the first failure, so the documents of the costliest step may all be lost again further on. */
function unlessLostAgain(step: StepSummary, steps: readonly StepSummary[]): string {
  if (step.soleFault > 0) return "";
  const hopeless = steps.filter((other) => other !== step && other.rate === 0).map(({ name }) => name);
  const never =
    hopeless.length > 0 ? `, and ${listed(hopeless)} ${hopeless.length > 1 ? "were" : "was"} never right` : "";
  return ` That fix alone may gain nothing: each document that it lost failed at another step too${never}.`;
}
