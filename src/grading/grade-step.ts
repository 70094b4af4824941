import type { Sample } from "../answering/mitigation.js";
import { partOf } from "../answering/mitigations/fuse.js";
import type { Reading } from "../answering/reading.js";
import { asJson } from "../base/json.js";
import type { StepDone } from "../execution/execute.js";
import type { LoggedAttempt, LoggedSample } from "../log/records.js";
import { gradeDifferences } from "./outcome.js";
import type { PerfectAgent, Turn } from "./perfect-agent.js";

function grade({ fault, answer, dugOut, gate }: Reading, turn: Turn): LoggedSample {
  return {
    ...(fault ?? gradeDifferences(turn.step.compare(answer, turn.expected.reference))),
    answer: asJson(answer),
    dugOut: dugOut || undefined,
    gate,
  };
}

/** Grades every attempt at a step against its conditional truth, which is `turn`. */
export function gradeAttempts(
  { answered, stage, index, earlier }: StepDone,
  turn: Turn,
  perfect: PerfectAgent,
): LoggedAttempt[] {
  if (answered.by === "code") return [grade(answered, turn)];

  const [first, second] = stage.steps;
  const gradePart = (sample: Sample): LoggedSample => {
    if (!second) return grade(sample, turn);
    const part = partOf(sample, turn.step, index === stage.index);
    if (index === stage.index || part.fault) return grade(part, turn);
    // A second part is held to the first part of its own reply, not to the one that was kept.
    return grade(part, perfect.turn(index, { ...earlier, [first.name]: partOf(sample, first, true).answer }));
  };
  const gradeSample = (sample: Sample): LoggedSample => {
    const { n, calls = [n], votes, agreesWith } = sample;
    // The calls are listed only where its own `n`, or those of its votes, do not account for them all.
    const hasMore = calls.length > (votes?.length ?? 1);
    return { n, ...gradePart(sample), agreesWith, calls: hasMore ? calls : undefined };
  };
  return answered.attempts.map(({ sample, refusal, verdict, next }) => {
    return { ...gradeSample(sample), votes: sample.votes?.map(gradeSample), refusal, verdict, next };
  });
}
