import { oneTo, present } from "../base/lists.js";
import type { MeasuredReply, Prompt, Role } from "../models/model.js";
import type { Problem } from "../step/step.js";
import { doubtOf } from "./doubt.js";
import { loopGuard, type Next } from "./loop-guard.js";
import type { Ask, Dialogue, Mitigation, Review, Sample, Sampler } from "./mitigation.js";
import { type Draft, feedbackTurns, firstDraft } from "./prompt.js";
import type { Task } from "./task.js";

interface Attempt extends Review {
  sample: Sample;
  /** What the loop guard said, if the attempt was rejected and a mitigation wanted another. */
  next?: Next;
}

export type Answered =
  | { by: "code"; answer: unknown }
  /** The last attempt is the one that counts. */
  | { by: "model"; attempts: Attempt[]; doubt?: Problem };

export function promptOf(draft: Draft, task: Task, mitigations: readonly Mitigation[]): Prompt {
  const { messages, tools, format } = mitigations.reduce((so, { adapt }) => adapt?.(so, task) ?? so, draft);
  return { messages, ...(tools && { tools }), ...(format && { format }) };
}

/** Gets one task answered. The mitigations come in their nesting order, and share `mostAttempts`. */
export function* answerTask(task: Task, mitigations: readonly Mitigation[], mostAttempts: number): Dialogue<Answered> {
  const solver = mitigations.find(({ solve }) => solve);
  if (solver) return { by: "code", answer: solver.solve?.(task) };

  const attempts = yield* attemptsAt(task, mitigations, mostAttempts, { worker: 0, verifier: 0 });
  return { by: "model", attempts, doubt: doubtOf(attempts, task) };
}

/** `calls` counts those of the whole step, which its pieces share. */
function* attemptsAt(
  task: Task,
  mitigations: readonly Mitigation[],
  mostAttempts: number,
  calls: Record<Role, number>,
): Dialogue<Attempt[]> {
  const attempts: Attempt[] = [];
  const ask: Ask = function* (draft, asked, subject) {
    const { role } = draft;
    const n = ++calls[role];
    const reply = yield {
      role,
      n,
      attempt: attempts.length + 1,
      prompt: promptOf(draft, asked, mitigations),
      task: asked,
      subject,
    };
    return { n, reply };
  };

  let rejected: { reply: MeasuredReply; why: string } | undefined;
  const oneCall: Sampler = function* (asked) {
    const draft = asked.opening ?? firstDraft(asked.brief, asked.data);
    const feedback = rejected ? feedbackTurns(asked.brief, rejected.reply, rejected.why) : [];
    const { n, reply } = yield* ask({ ...draft, messages: [...draft.messages, ...feedback] }, asked);
    return { n, reply, calls: [n], ...asked.read(reply) };
  };
  const counted = (sampler: Sampler): Sampler =>
    function* (asked) {
      const before = calls.worker;
      return { ...(yield* sampler(asked)), calls: oneTo(calls.worker).slice(before) };
    };
  const divide = mitigations.find((one) => one.divide)?.divide;
  // The checks of a step are made for its whole answer. All else works piece by piece.
  const inPieces = (divider: NonNullable<Mitigation["divide"]>): Sampler =>
    function* (whole) {
      const inner = mitigations.map(({ adapt, sample, retriesFaults }) => ({ adapt, sample, retriesFaults }));
      let doubt: Problem | undefined;
      const merged = yield* divider(whole, function* (piece) {
        const { sample } = present((yield* attemptsAt(piece, inner, mostAttempts, calls)).at(-1), "attempt");
        doubt ??= sample.doubt;
        return sample;
      });
      return { ...merged, doubt };
    };
  const draw = divide
    ? counted(inPieces(divide))
    : mitigations.reduceRight<Sampler>(
        (inner, { sample }) => (sample ? counted((asked) => sample(inner, asked)) : inner),
        oneCall,
      );
  const retries = !divide && mitigations.some(({ retriesFaults }) => retriesFaults);

  for (;;) {
    const sample = yield* draw(task);
    const attempt: Attempt = { sample };
    const isLast = attempts.length + 1 >= mostAttempts;
    for (const { check, review } of sample.fault ? [] : mitigations) {
      if (check && !attempt.objection) Object.assign(attempt, check(sample.answer, task));
      if (review && !attempt.objection && !isLast) Object.assign(attempt, yield* review(sample, task, ask));
    }
    attempts.push(attempt);

    const why = sample.fault?.message ?? attempt.objection;
    if (why !== undefined && (!sample.fault || retries)) {
      attempt.next = loopGuard(
        attempts.map((one) => one.sample),
        mostAttempts,
        task,
      );
    }
    if (why === undefined || attempt.next !== "continue") return attempts;
    rejected = { reply: sample.reply, why };
  }
}
