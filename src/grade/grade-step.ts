import type { Answered } from "../answer/answer-task.js";
import type { Sample } from "../answer/mitigation.js";
import { partOf } from "../answer/mitigations/fuse.js";
import type { Reading } from "../answer/read/reading.js";
import { asOwnJson } from "../base/json.js";
import { inTurn } from "../base/lists.js";
import type { LoggedAttempt, LoggedSample } from "../log/records.js";
import type { StepDone } from "../program/chain/execute.js";
import type { PerfectAgent, Turn } from "../program/chain/grade/perfect-agent.js";
import type { Question } from "./corruptions.js";
import { gradeDifferences } from "./outcome.js";

/** Without a question there is no truth, so only an error that code can see is a failure. */
export async function grade({ fault, answer, dugOut, gate }: Reading, question?: Question): Promise<LoggedSample> {
  const graded =
    fault ??
    (question
      ? gradeDifferences(await question.step.compare(answer, question.expected.reference))
      : { outcome: "unlabelled" as const });
  return { ...graded, answer: asOwnJson(answer), dugOut: dugOut || undefined, gate };
}

/** Every attempt and every vote, as the log holds them. */
export function gradeEach(
  { attempts }: Extract<Answered, { by: "model" }>,
  gradeOne: (sample: Sample) => Promise<LoggedSample>,
): Promise<LoggedAttempt[]> {
  const gradeSample = async (sample: Sample): Promise<LoggedSample> => {
    const { n, calls = [n], votes, agreesWith } = sample;
    // The calls are listed only where its own `n`, or those of its votes, do not account for them all.
    const hasMore = calls.length !== (votes?.length ?? 1);
    return { n: n || undefined, ...(await gradeOne(sample)), agreesWith, calls: hasMore ? calls : undefined };
  };
  return inTurn(attempts, async ({ sample, refusal, verdict, next }) => {
    const graded = await gradeSample(sample);
    return { ...graded, votes: sample.votes && (await inTurn(sample.votes, gradeSample)), refusal, verdict, next };
  });
}

/** Grades every attempt at a step against its conditional truth, which is `turn`. */
export async function gradeAttempts(
  { answered, stage, index, step, earlier }: StepDone,
  turn: Turn | undefined,
  perfect: PerfectAgent,
): Promise<LoggedAttempt[]> {
  if (answered.by === "code") return [await grade(answered, turn)];

  const [first, second] = stage.steps;
  return gradeEach(answered, async (sample) => {
    if (!second) return grade(sample, turn);
    const part = partOf(sample, step, index === stage.index);
    if (index === stage.index || part.fault || !turn) return grade(part, turn);
    // A second part is held to the first part of its own reply, not to the one that was kept.
    return grade(part, await perfect.turn(index, { ...earlier, [first.name]: partOf(sample, first, true).answer }));
  });
}
