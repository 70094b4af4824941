import type { Call } from "../../../answer/mitigation.js";
import type { ReadyStage } from "../../../answer/requests.js";
import { asOwnJson, sameJson, valueAt } from "../../../base/json.js";
import { present } from "../../../base/lists.js";
import { beyondCandidates } from "../../../grade/candidates.js";
import { gradeAttempts } from "../../../grade/grade-step.js";
import { isVisible } from "../../../grade/outcome.js";
import { callsOf, type TrialRecords } from "../../../log/log-state.js";
import type { LoggedAttempt, StepRecord } from "../../../log/records.js";
import type { MeasuredReply } from "../../../models/model.js";
import type { Plan } from "../../../run/plan.js";
import type { Calling, Job } from "../../../run/schedule.js";
import { hasSameSchemas, schemasHash } from "../../../run/schemas-hash.js";
import type { EarlierAnswers } from "../../../step/step.js";
import { execute, type StepDone } from "../execute.js";
import { isAllLabelled, type PerfectAgent } from "./perfect-agent.js";

export interface TrialWork {
  epoch: number;
  /** What the log holds of it so far. */
  logged: Pick<TrialRecords, "steps" | "calls">;
  /** The error for something in the log that the chain, as it is now, makes differently. */
  stale(change: string): Error;
  /** What lies beyond the log. Without it, the trial ends where the log does. */
  beyond?: {
    reply(stage: ReadyStage, call: Call, earlier: EarlierAnswers, input: unknown): Calling<MeasuredReply | undefined>;
    record(step: StepRecord): void;
  };
  /** Hears of a step whose later attempt was asked for in other words than the chain has for it today. */
  onReworded?(step: string): void;
  /** Sees each logged step that still holds. */
  onLogged?(done: StepDone, record: StepRecord): Promise<void>;
}

/**
 * Drives one epoch of one document through the chain and grades it. Here answers and truth meet.
 *
 * A logged step is answered again from its logged replies, and must get its logged grade. The answers in the log could
 * not stand in for that: they are JSON, where the schema may give a Date, and no hash can see every edit of a grader.
 */
export function trial(plan: Plan, perfect: PerfectAgent, work: TrialWork): Job {
  const { epoch, logged, stale, beyond, onReworded, onLogged } = work;
  const { id: document, text, name = document } = perfect.document;
  const on = (step: string): string => `${step} on document ${name}`;
  let outlook: StepRecord["outlook"] = [];
  const hasStandIn = isAllLabelled(plan.steps);

  return execute(plan.stages, text, {
    *reply(stage, call, earlier, input) {
      const step = stage.steps[0].name;
      const isGraded = stage.index < logged.steps.length;
      const [made] = callsOf(logged, step, call.role, call.n);
      if (!made && isGraded) throw stale(`the answer to ${on(step)} is now graded differently`);
      if (!made) return beyond && (yield* beyond.reply(stage, call, earlier, input));
      if (!hasSameSchemas(made, schemasHash(call.prompt)))
        throw stale(`the schema or tools of ${on(step)} have changed`);
      if (sameJson(made.messages, call.prompt.messages)) return made.reply;
      // What a model was told of a mistake may be worded better by now, which changes no grade that is logged.
      if (!isGraded || call.attempt === 1) throw stale(`the prompt of ${on(step)} has changed`);
      onReworded?.(step);
      return made.reply;
    },
    endsBefore: (index) => !beyond && index >= logged.steps.length,
    toolResults(index) {
      const calls = valueAt(logged.steps[index]?.output, ["tool_calls"]);
      return Array.isArray(calls) ? calls.map((call) => valueAt(call, ["result"])) : undefined;
    },
    standIn: hasStandIn
      ? async (index, earlier, input) => (await perfect.turnOn(index, earlier, input)).expected.answer
      : undefined,
    async onStep(done) {
      const { stage, index, step, earlier, input, answered, answer, output } = done;
      const { expect, ungraded: ungradedIn } = present(plan.steps[index], "step");
      const stopped = done.stop !== undefined;
      const turn = expect && (await perfect.turnOn(index, earlier, input));
      const known = logged.steps[index];
      if (known) {
        if (!sameJson(turn?.expected.answer, known.expected))
          throw stale(`the right answer to ${on(step.name)} has changed`);
        // A judge need not give the same verdict twice, so its logged one stands.
        const again = step.isJudged() ? known.attempts : await gradeAttempts(done, turn, perfect);
        if (stopped !== known.stopped || !(step.isJudged() || sameJson(gradesOf(again), gradesOf(known.attempts)))) {
          throw stale(`the answer to ${on(step.name)} is now graded differently`);
        }
        outlook = known.outlook;
        return onLogged?.(done, known);
      }

      // The conditional truth leaves the outlook as it was. The last answer is always held to the absolute truth itself.
      const attempts = await gradeAttempts(done, turn, perfect);
      const last = present(attempts.at(-1), "attempt");
      const expected = asOwnJson(turn?.expected.answer);
      const isTruth = perfect.passes && (stopped || (last.outcome === "success" && sameJson(last.answer, expected)));
      const ends = stopped && !hasStandIn;
      if (ends) outlook = null;
      else if (index === plan.steps.length - 1 || !isTruth)
        outlook = await perfect.outlook(index, earlier, answer, output);
      const ungraded = !turn || isVisible(last.outcome) ? [] : ungradedIn(turn.expected);
      const missed = turn && stage.kinds.some((kind) => kind.usesCandidates) ? beyondCandidates(turn) : [];
      beyond?.record({
        type: "step",
        document,
        epoch,
        step: step.name,
        by: answered.by,
        fusedInto: index === stage.index ? undefined : stage.steps[0].name,
        attempts,
        stopped,
        ends: ends || undefined,
        unlabelled: turn ? undefined : true,
        expected,
        ungraded: ungraded.length > 0 ? ungraded : undefined,
        beyondCandidates: missed.length > 0 ? missed : undefined,
        output: stopped || output !== answer ? asOwnJson(output) : undefined,
        outlook,
      });
    },
  });
}

/** Each sample's outcome, and the answer where it is one that a step could go on with. */
function gradesOf(attempts: readonly LoggedAttempt[]): unknown {
  const samples = attempts.flatMap((attempt) => attempt.votes ?? [attempt]);
  return samples.map(({ outcome, answer }) => [outcome, isVisible(outcome) ? null : answer]);
}
