import { callsOf, type TrialRecords } from "../analysis/trial.js";
import type { Answered } from "../answering/answer-task.js";
import type { Sample } from "../answering/mitigation.js";
import type { Task } from "../answering/task.js";
import { asJson, sameJson, valueAt } from "../base/json.js";
import { present } from "../base/lists.js";
import type { Answers } from "../chain/agent-step.js";
import { toolEnvelope } from "../chain/tool.js";
import type { Stage } from "../execution/stage.js";
import { type GradedStep, gradeStep } from "../grading/grade-step.js";
import { isVisible } from "../grading/outcome.js";
import type { PerfectAgent } from "../grading/perfect-agent.js";
import type { LoggedAttempt, LoggedSample, StepRecord } from "../log/records.js";

interface Restored {
  /** What later steps see of each logged step. */
  outputs: unknown[];
  /** The first thing that the chain, as it is now, makes differently of the log. `outputs` ends before it. */
  change?: string;
}

/**
 * Reads a trial's logged replies again. The answers in the log cannot stand in for that: they are JSON, where the
 * schema may give a Date, and parsing them would apply its transforms a second time.
 */
export function restoreSteps(records: TrialRecords, stages: readonly Stage[], perfect: PerfectAgent): Restored {
  const outputs: unknown[] = [];
  let answers: Answers = {};
  for (const stage of stages) {
    const logged = records.steps.slice(stage.index, stage.index + stage.steps.length);
    const [first] = logged;
    if (!first) break;
    const task = stage.taskFor(perfect.document.text, answers);
    const asked = callsOf(records, first.step, "worker", 1)[0]?.messages.at(-1)?.content ?? task.data;
    const on = (step: string): string => `${step} on document ${records.document}`;
    if (asked !== task.data) return { outputs, change: `the prompt of ${on(first.step)} has changed` };

    const answered = answerAgain(first, records, task);
    for (const record of logged) {
      const graded = gradeStep(answered, stage, outputs.length, answers, perfect);
      if (!sameJson(graded.turn.expected.answer, record.expected)) {
        return { outputs, change: `the right answer to ${on(record.step)} has changed` };
      }
      if (!sameJson(gradesOf(graded.attempts), gradesOf(record.attempts))) {
        return { outputs, change: `the answer to ${on(record.step)} is now graded differently` };
      }
      outputs.push(outputOf(graded, record));
      answers = { ...answers, [record.step]: outputs.at(-1) };
    }
  }
  return { outputs };
}

function answerAgain({ step, by, attempts, stopped }: StepRecord, records: TrialRecords, task: Task): Answered {
  if (by === "code") return { by, answer: task.steps[0].compute?.(task.input) };
  const sampleOf = ({ n }: LoggedSample): Sample => {
    const call = present(callsOf(records, step, "worker", n)[0], "call");
    return { n: call.n, reply: call.reply, ...task.read(call.reply) };
  };
  return { by, stopped, attempts: attempts.map((one) => ({ kept: sampleOf(one), votes: one.votes?.map(sampleOf) })) };
}

/** Each sample's outcome, and the answer where it is one that a step could go on with. */
function gradesOf(attempts: readonly LoggedAttempt[]): unknown {
  const samples = attempts.flatMap((attempt) => attempt.votes ?? [attempt]);
  return asJson(samples.map(({ outcome, answer }) => [outcome, isVisible(outcome) ? null : answer]));
}

/** A tool is not run again: later steps must see what it returned then. */
function outputOf({ turn, answer }: GradedStep, { output }: StepRecord): unknown {
  if (turn.step.tools.length === 0) return answer;
  const resultOf = (index: number): unknown => valueAt(output, ["tool_calls", index, "result"]);
  return {
    tool_calls: toolEnvelope.parse(answer).tool_calls.map((call, index) => ({ ...call, result: resultOf(index) })),
  };
}
