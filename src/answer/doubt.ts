// An answer can be kept although a mitigation had reason to doubt it. Whoever uses that answer should be told.
import type { Problem } from "../step/step.js";
import { sameAnswer } from "./loop-guard.js";
import type { Review, Sample } from "./mitigation.js";
import type { Task } from "./task.js";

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
