import type { Answered } from "../answering/answer-task.js";
import type { Sample } from "../answering/mitigation.js";
import { partOf } from "../answering/mitigations/fuse.js";
import type { Reading } from "../answering/reading.js";
import { asJson } from "../base/json.js";
import { present } from "../base/lists.js";
import type { Answers } from "../chain/agent-step.js";
import type { Stage } from "../execution/stage.js";
import type { LoggedAttempt, LoggedSample } from "../log/records.js";
import { gradeDifferences, isVisible } from "./outcome.js";
import type { PerfectAgent, Turn } from "./perfect-agent.js";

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

/** Grades every attempt at step `index`, one of the stage's, against its conditional truth. */
export function gradeStep(
  answered: Answered,
  stage: Stage,
  index: number,
  answers: Answers,
  perfect: PerfectAgent,
): GradedStep {
  const turn = perfect.turn(index, answers);
  if (answered.by === "code") {
    return { turn, attempts: [grade(answered, turn)], stopped: false, answer: answered.answer };
  }

  const [first, second] = stage.steps;
  const gradePart = (sample: Sample): LoggedSample => {
    if (!second) return grade(sample, turn);
    const part = partOf(sample, turn.step, index === stage.index);
    if (index === stage.index || part.fault) return grade(part, turn);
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
  const { answer } = second ? partOf(kept, turn.step, index === stage.index) : kept;
  return { turn, attempts, stopped, answer: stopped ? turn.expected.answer : answer };
}
