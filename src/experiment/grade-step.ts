import type { Answered } from "../agent/answer-task.js";
import type { Sample } from "../agent/mitigation.js";
import { partOf } from "../agent/mitigations/fuse.js";
import type { Reading } from "../agent/reading.js";
import { asJson } from "../base/json.js";
import { present } from "../base/lists.js";
import type { Answers } from "../chain/agent-step.js";
import { gradeDifferences, isVisible } from "../grading/outcome.js";
import type { LoggedAttempt, LoggedSample } from "../log/records.js";
import type { PerfectAgent, Turn } from "./perfect-agent.js";
import type { Unit } from "./unit.js";

export interface GradedStep {
  turn: Turn;
  attempts: LoggedAttempt[];
  stopped: boolean;
  /** What the chain goes on with: the kept answer, or after a stop the conditional truth. */
  answer: unknown;
}

function grade({ fault, answer, dugOut, gate }: Reading, turn: Turn): LoggedSample {
  return {
    ...(fault ?? gradeDifferences(turn.step.compare(answer, turn.expected.reference))),
    answer: asJson(answer),
    dugOut: dugOut || undefined,
    gate,
  };
}

/** Grades every attempt at step `index`, one of the unit's, against its conditional truth. */
export function gradeStep(
  answered: Answered,
  unit: Unit,
  index: number,
  answers: Answers,
  perfect: PerfectAgent,
): GradedStep {
  const turn = perfect.turn(index, answers);
  if (answered.by === "code") {
    return { turn, attempts: [grade(answered, turn)], stopped: false, answer: answered.answer };
  }

  const [first, second] = unit.steps;
  const gradePart = (sample: Sample): LoggedSample => {
    if (!second) return grade(sample, turn);
    const part = partOf(sample, turn.step, index === unit.index);
    if (index === unit.index || part.fault) return grade(part, turn);
    // A second part is held to the first part of its own reply, not to the one that was kept.
    return grade(part, perfect.turn(index, { ...answers, [first.name]: partOf(sample, first, true).answer }));
  };
  const gradeSample = (sample: Sample): LoggedSample => ({
    n: sample.n,
    ...gradePart(sample),
    agreesWith: sample.agreesWith,
  });
  const attempts = answered.attempts.map(({ kept, votes, refusal, verdict, next }) => {
    return { ...gradeSample(kept), votes: votes?.map(gradeSample), refusal, verdict, next };
  });

  const last = present(attempts.at(-1), "attempt");
  const stopped = second ? isVisible(last.outcome) : answered.stopped;
  // The attempts hold answers as JSON. The chain goes on with the schema's own values.
  const { kept } = present(answered.attempts.at(-1), "attempt");
  const { answer } = second ? partOf(kept, turn.step, index === unit.index) : kept;
  return { turn, attempts, stopped, answer: stopped ? turn.expected.answer : answer };
}
