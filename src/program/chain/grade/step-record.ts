// Grades one step of a chain against its conditional truth, and makes its record for the log.

import { partOf } from "../../../answer/mitigations/fuse.js";
import { asOwnJson, sameJson } from "../../../base/json.js";
import { present } from "../../../base/lists.js";
import { beyondCandidates } from "../../../grade/candidates.js";
import { grade, gradeEach } from "../../../grade/grade-step.js";
import { isVisible } from "../../../grade/outcome.js";
import type { LoggedAttempt, StepRecord } from "../../../log/records.js";
import type { Place } from "../../../run/program.js";
import { withAnswer } from "../../../step/step.js";
import type { ChainStep } from "../define/build-step.js";
import type { StepDone } from "../execute.js";
import { isAllLabelled, type PerfectAgent, type Turn } from "./perfect-agent.js";

/** `outlook` is that of the step before. `turn` is the conditional truth, if the step is labelled. */
export async function stepRecordOf(
  done: StepDone,
  turn: Turn | undefined,
  perfect: PerfectAgent,
  { place, steps, outlook }: { place: Place; steps: readonly ChainStep[]; outlook: StepRecord["outlook"] },
): Promise<StepRecord> {
  const { stage, index, step, earlier, answered, answer, output } = done;
  const stopped = done.stop !== undefined;
  const ends = stopped && !isAllLabelled(steps);
  const attempts = await gradeAttempts(done, turn, perfect);
  const last = present(attempts.at(-1), "attempt");
  const expected = asOwnJson(turn?.expected.answer);
  // A right answer cannot change the outlook, so it is not worked out again, except at the last step.
  const isTruth = perfect.passes && (stopped || (last.outcome === "success" && sameJson(last.answer, expected)));
  const keepsOutlook = isTruth && index < steps.length - 1;
  const ungraded = !turn || isVisible(last.outcome) ? [] : present(steps[index], "step").ungraded(turn.expected);
  const missed = turn && stage.kinds.some((kind) => kind.usesCandidates) ? beyondCandidates(turn) : [];
  return {
    type: "step",
    document: place.document,
    epoch: place.epoch,
    step: step.name,
    by: answered.by,
    fusedInto: index === stage.index ? undefined : stage.steps[0].name,
    attempts,
    signals: index === stage.index ? answered.signals : undefined,
    stopped,
    ends: ends || undefined,
    unlabelled: turn ? undefined : true,
    expected,
    ungraded: ungraded.length > 0 ? ungraded : undefined,
    beyondCandidates: missed.length > 0 ? missed : undefined,
    output: stopped || output !== answer ? asOwnJson(output) : undefined,
    outlook: ends ? null : keepsOutlook ? outlook : await perfect.outlook(index, earlier, answer, output),
  };
}

/** Whether a step that was answered again from its logged replies gets its logged grade. */
export async function hasLoggedGrade(
  done: StepDone,
  turn: Turn | undefined,
  perfect: PerfectAgent,
  logged: StepRecord,
): Promise<boolean> {
  if ((done.stop !== undefined) !== logged.stopped) return false;
  // A judge need not give the same verdict twice, so its logged one stands.
  return (
    done.step.isJudged() || sameJson(gradesOf(await gradeAttempts(done, turn, perfect)), gradesOf(logged.attempts))
  );
}

/** Each sample's outcome, and the answer where it is one that a step could go on with. */
function gradesOf(attempts: readonly LoggedAttempt[]): unknown {
  const samples = attempts.flatMap((attempt) => attempt.votes ?? [attempt]);
  return samples.map(({ outcome, answer }) => [outcome, isVisible(outcome) ? null : answer]);
}

/** Grades every attempt at a step against its conditional truth, which is `turn`. */
async function gradeAttempts(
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
    // The second step of a fused reply is graded given the first answer in that same reply, which may not be the kept one.
    return grade(part, await perfect.turn(index, withAnswer(earlier, first, partOf(sample, first, true).answer)));
  });
}
