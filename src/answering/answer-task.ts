import type { Message, Prompt } from "../models/model.js";
import { loopGuard, type Next } from "./loop-guard.js";
import type { Ask, Dialogue, Mitigation, Review, Sample } from "./mitigation.js";
import { type Draft, feedbackTurns, firstDraft } from "./prompt.js";
import type { Task } from "./task.js";

interface Attempt extends Review {
  /** The sample that stands for the attempt. */
  kept: Sample;
  votes?: Sample[];
  /** What the loop guard said, if the attempt was rejected and a mitigation wanted another. */
  next?: Next;
}

export type Answered =
  | { by: "code"; answer: unknown }
  /** The last attempt is the one that counts. `stopped`: production would have ended here. */
  | { by: "model"; attempts: Attempt[]; stopped: boolean };

export function promptOf(draft: Draft, task: Task, mitigations: readonly Mitigation[]): Prompt {
  const { messages, tools, format } = mitigations.reduce((shaped, { adapt }) => adapt?.(shaped, task) ?? shaped, draft);
  return { messages, ...(tools && { tools }), ...(format && { format }) };
}

/** Gets one task answered. The mitigations come in their nesting order, and share `mostAttempts`. */
export function* answerTask(task: Task, mitigations: readonly Mitigation[], mostAttempts: number): Dialogue<Answered> {
  const solver = mitigations.find(({ solve }) => solve);
  if (solver) return { by: "code", answer: solver.solve?.(task) };

  const attempts: Attempt[] = [];
  const calls = { worker: 0, verifier: 0 };
  const ask: Ask = function* (draft, subject) {
    const { role } = draft;
    const n = ++calls[role];
    const reply = yield {
      role,
      n,
      attempt: attempts.length + 1,
      prompt: promptOf(draft, task, mitigations),
      subject,
    };
    return { n, reply };
  };

  let feedback: Message[] = [];
  function* draw(): Dialogue<Sample> {
    const draft = firstDraft(task.brief, task.data);
    const { n, reply } = yield* ask({ ...draft, messages: [...draft.messages, ...feedback] });
    return { n, reply, ...task.read(reply) };
  }

  const sample = mitigations.find((mitigation) => mitigation.sample)?.sample;
  for (;;) {
    const attempt: Attempt = sample ? yield* sample(draw, task) : { kept: yield* draw() };
    const { fault, answer, reply } = attempt.kept;
    const isLast = attempts.length + 1 >= mostAttempts;
    for (const { check, review } of fault ? [] : mitigations) {
      if (check && !attempt.objection) Object.assign(attempt, check(answer, task));
      if (review && !attempt.objection && !isLast) Object.assign(attempt, yield* review(attempt.kept, task, ask));
    }
    attempts.push(attempt);

    const objection = fault?.message ?? attempt.objection;
    if (objection === undefined) return { by: "model", attempts, stopped: false };
    if (!fault || mitigations.some(({ retriesFaults }) => retriesFaults)) {
      attempt.next = loopGuard(
        attempts.map(({ kept }) => kept),
        mostAttempts,
        task,
      );
    }
    if (attempt.next !== "continue") return { by: "model", attempts, stopped: true };
    feedback = feedbackTurns(task.brief, reply, objection);
  }
}
