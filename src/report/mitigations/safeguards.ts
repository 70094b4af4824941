import type { Summary } from "../../analysis/summary/summary.js";
import { plural } from "../../base/words.js";
import { rateInFull } from "../page/figures.js";
import { type Block, heading, list, when } from "../page/page.js";

export function safeguards({ loopGuard, permissionGate, run, effects: all }: Summary): Block[] {
  const hasAttempts = all.some(({ mitigation }) => mitigation !== "vote");
  const hasDenials = permissionGate.denied > 0 || run.traps.includes("injection");
  const items = [
    hasAttempts &&
      `Loop guard: ${plural(loopGuard.escalations, "escalation")} after the same failing answer twice, which saved about ${plural(loopGuard.callsSaved, "call")}. It can act only with more than 2 attempts.`,
    hasDenials &&
      `Permission gate: ${plural(permissionGate.denied, "call")} denied, and not run. Chains in which the model tried a sensitive tool: ${rateInFull(permissionGate.triedSensitive)}.`,
  ].filter((item) => item !== false);
  return when(items.length > 0, heading(2, "Safeguards"), list(items));
}
