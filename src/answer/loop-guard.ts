import { canonicalJson } from "../base/json.js";
import { NO_CANDIDATE_FITS } from "./grammar/held-values.js";
import type { Sample } from "./mitigation.js";
import type { Task } from "./task.js";

export type Next = "continue" | "exit" | "escalate";

/** The one guard that every further attempt passes. `failed` holds the step's attempts so far, all rejected. */
export function loopGuard(failed: readonly Sample[], attempts: number, task: Task): Next {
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
