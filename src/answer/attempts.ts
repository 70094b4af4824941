// What a step's attempts show together: whether another is worth making, and whether the last can be trusted.
import { canonicalJson } from "../base/json.js";
import type { Problem } from "../step/step.js";
import { NO_CANDIDATE_FITS } from "./grammar/held-values.js";
import type { Review, Sample } from "./mitigation.js";
import type { Task } from "./task.js";

export type LoopDecision = "continue" | "exit" | "escalate";

/** Decides whether to make another attempt. `failed` holds the step's attempts so far, which were all rejected. */
export function loopGuard(failed: readonly Sample[], attempts: number, task: Task): LoopDecision {
  const last = failed.at(-1);
  if (!last || failed.length >= attempts) return "exit";
  // Another attempt could only push the model from an honest "none" to a wrong candidate.
  if (last.fault?.reason === NO_CANDIDATE_FITS) return "exit";
  return failed.slice(0, -1).some((earlier) => sameAnswer(earlier, last, task)) ? "escalate" : "continue";
}

/** Well-formed answers are compared as the grader compares them, and others as they were written. */
export function sameAnswer(a: Sample, b: Sample, { steps }: Task): boolean {
  if (a.fault || b.fault || steps.length > 1) {
    const written = ({ answer, reply }: Sample): string =>
      canonicalJson(answer ?? [reply.text.trim(), reply.toolCalls]);
    return written(a) === written(b);
  }
  return steps[0].agree(a.answer, b.answer);
}

/** Why the last of these attempts is not to be trusted, if there is a reason. */
export function doubtOf(attempts: readonly (Review & { sample: Sample })[], task: Task): Problem | undefined {
  const kept = attempts.at(-1);
  if (!kept || kept.sample.fault) return undefined;
  const verdicts = attempts.flatMap(({ sample, verdict }) =>
    verdict && (sample === kept.sample || sameAnswer(sample, kept.sample, task)) ? verdict : [],
  );
  const failed = verdicts.find(({ verdict }) => verdict === "fail");
  if (failed) {
    const message = `The verifier failed this answer, and the model gave it again. The verifier said: ${failed.reason}`;
    return { reason: "rejected_by_verifier", message };
  }
  if (kept.verdict?.verdict === "unreadable") {
    return { reason: "unreadable_verdict", message: `The verifier's reply could not be read. ${kept.verdict.reason}` };
  }
  return kept.sample.doubt;
}
