import { sum } from "../base/lists.js";
import { listed, plural } from "../base/words.js";
import type { RunLog } from "./run-log.js";
import type { Summary } from "./summary.js";

const MOST_CUT_OFF = 0.05;

/** What a reader must know before trusting a run's figures. */
export function warningsOf({ cost, verifier }: Omit<Summary, "warnings">, log: RunLog): string[] {
  const warnings: string[] = [];
  if (cost.cutOff > MOST_CUT_OFF * cost.calls) {
    warnings.push(
      `${cost.cutOff} of ${plural(cost.calls, "reply", "replies")} hit the token limit and ${cost.cutOff === 1 ? "was" : "were"} cut off. ` +
        `If they were on their way to an answer, raise --max-tokens (now ${log.header.identity.sampling.maxTokens}).`,
    );
  }
  const unconstrained = sum(log.trials.values(), ({ steps }) => sum(steps, (step) => step.unconstrained));
  warnings.push(...ignoredConstraint(unconstrained));
  if (verifier && verifier.unreadable > verifier.verdicts / 2) {
    warnings.push(
      `${verifier.unreadable} of ${plural(verifier.verdicts, "verdict")} could not be read, so most answers went unchecked. ` +
        (log.header.mitigations.constrain
          ? "Use a larger --verifier-model."
          : "Add the constrain mitigation, or use a larger --verifier-model."),
    );
  }
  const versions = [...new Set(log.starts.flatMap(({ serverVersion }) => serverVersion ?? []))];
  if (versions.length > 1) warnings.push(`The server's version changed during this run: ${listed(versions)}.`);
  return warnings;
}

export function ignoredConstraint(replies: number): string[] {
  const what = `The server ignored the constraint on ${plural(replies, "reply", "replies")}, so this does not show constrained decoding.`;
  return replies > 0 ? [`${what} On a thinking model, try --think or a newer server.`] : [];
}
