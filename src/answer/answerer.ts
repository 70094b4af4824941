// The answerer turns a task into an answer, through the mitigations of its stage. It never sees a truth, and it does not
// know where its replies come from: a model, the mock or a log.

import { tryParseJson } from "../base/json.js";
import { oneTo, present } from "../base/lists.js";
import type { Signals } from "../base/signals.js";
import type { Listener, MeasuredReply, Message, Prompt, Role } from "../models/model.js";
import type { Problem } from "../step/step.js";
import { doubtOf, type LoopDecision, loopGuard } from "./attempts.js";
import { draftFor, promptOf } from "./draft.js";
import { feedbackTurns } from "./feedback.js";
import type { MakeCall, Mitigation, Review, Sample, Sampler, Sureness } from "./mitigation.js";
import { signalsOf, surenessOf } from "./signals.js";
import type { ReadyStage } from "./stage.js";
import type { Task } from "./task.js";

/** One request to a model, before it has a seed or sampling options. */
export interface Call {
  stage: ReadyStage;
  task: Task;
  role: Role;
  /** Counts this role's calls for the task, from 1. */
  n: number;
  attempt: number;
  prompt: Prompt;
  /** The answer that a verifier is asked about. */
  subject?: unknown;
  /** Present if the program may have this reply as it arrives. */
  listener?: Listener;
}

export type ReplySource = (call: Call) => Promise<MeasuredReply>;

interface Attempt extends Review {
  sample: Sample;
  /** What the loop guard said, if the attempt was rejected and a mitigation wanted another. */
  next?: LoopDecision;
}

export interface AnsweredByModel {
  by: "model";
  /** The last one counts. */
  attempts: Attempt[];
  doubt?: Problem;
  signals?: Signals;
}

export type Answered = AnsweredByModel | { by: "code"; answer: unknown; doubt?: undefined; signals?: undefined };

/** How a program gets its answers. */
export type Ask = (stage: ReadyStage, task: Task) => Promise<Answered>;

export const lastAttempt = ({ attempts }: Pick<AnsweredByModel, "attempts">): Attempt =>
  present(attempts.at(-1), "attempt");

/** Narrows the type, for a step that cannot be answered by code, as an agent's cannot. */
export const byModel = (answered: Answered): AnsweredByModel =>
  present(answered.by === "model" ? answered : undefined, "reply");

export function answerer(replies: ReplySource): Ask {
  return async (stage, task) => {
    const solver = stage.mitigations.find(({ solve }) => solve);
    if (solver) return { by: "code", answer: solver.solve?.(task) };
    const attempts = await attemptsAt(task, stage.mitigations, { stage, replies, calls: { worker: 0, verifier: 0 } });
    const doubt = doubtOf(attempts, task);
    return {
      by: "model",
      attempts,
      doubt,
      signals: signalsOf(lastAttempt({ attempts }).sample, doubt, task, stage.teaching.pool),
    };
  };
}

interface AnswerContext {
  stage: ReadyStage;
  replies: ReplySource;
  /** Counts the calls of the whole task, which its pieces share. */
  calls: Record<Role, number>;
}

async function attemptsAt(
  task: Task,
  mitigations: readonly Mitigation[],
  answering: AnswerContext,
): Promise<Attempt[]> {
  const { stage, replies, calls } = answering;
  const attempts: Attempt[] = [];
  const makeCall: MakeCall = async (draft, asked, subject) => {
    const { role } = draft;
    const n = ++calls[role];
    const prompt = promptOf(draft, asked, mitigations);
    const wasMadeJson = role === "worker" && asked.brief.isPlain && prompt.format !== draft.format;
    const listener =
      !wasMadeJson && task.own?.listener && !mitigations.some((one) => looksAtReply(one, task))
        ? task.own.listener
        : undefined;
    const reply = await replies({
      stage,
      task: asked,
      role,
      n,
      attempt: attempts.length + 1,
      prompt,
      subject,
      listener,
    });
    return { n, reply: wasMadeJson ? unquoted(reply) : reply };
  };

  let feedback: ((asked: Task) => Message[]) | undefined;
  const oneCall: Sampler = async (asked) => {
    const draft = draftFor(asked);
    if (feedback) draft.messages = [...draft.messages, ...feedback(asked)];
    const { n, reply } = await makeCall(asked.adjust?.(draft) ?? draft, asked);
    return { n, reply, calls: [n], sureness: surenessOf(reply, asked), ...asked.read(reply) };
  };
  const divide = mitigations.find((one) => one.divide)?.divide;
  const draw = divide
    ? withCallsListed(inPieces(divide, mitigations, answering), calls)
    : mitigations.reduceRight<Sampler>(
        (inner, { sample }) => (sample ? withCallsListed((asked) => sample(inner, asked, makeCall), calls) : inner),
        oneCall,
      );
  const retries = !divide && mitigations.some(({ retriesFaults }) => retriesFaults);

  for (;;) {
    const sample = await draw(task);
    const attempt: Attempt = { sample };
    const isLast = attempts.length + 1 >= stage.choice.attempts;
    for (const { check, review } of sample.fault ? [] : mitigations) {
      if (check && !attempt.objection) Object.assign(attempt, check(sample.answer, task));
      if (review && !attempt.objection && !isLast) Object.assign(attempt, await review(sample, task, makeCall));
    }
    attempts.push(attempt);

    const why = sample.fault?.message ?? attempt.objection;
    if (why === undefined || (sample.fault && !retries)) return attempts;
    const rejected = attempts.map((one) => one.sample);
    attempt.next = loopGuard(rejected, stage.choice.attempts, task);
    if (attempt.next !== "continue") return attempts;
    feedback = (asked) => feedbackTurns(asked, sample.reply, why);
  }
}

function looksAtReply(mitigation: Mitigation, task: Task): boolean {
  const { sample, divide, retriesFaults, check, review, passesThrough } = mitigation;
  return Boolean(sample ?? divide ?? retriesFaults ?? check ?? review) && !passesThrough?.(task);
}

/** Lists in each sample every call that it took, so that no mitigation can leave one out of the cost. */
function withCallsListed(sampler: Sampler, calls: AnswerContext["calls"]): Sampler {
  return async (task) => {
    const before = calls.worker;
    const sample = await sampler(task);
    return { ...sample, calls: oneTo(calls.worker).slice(before) };
  };
}

/** The checks of a step are made on its whole answer. Every other hook works piece by piece. */
function inPieces(
  divide: NonNullable<Mitigation["divide"]>,
  mitigations: readonly Mitigation[],
  answering: AnswerContext,
): Sampler {
  const ofPieces = mitigations.map(({ adapt, sample, retriesFaults }) => ({ adapt, sample, retriesFaults }));
  return async (whole) => {
    let doubt: Problem | undefined;
    let sureness: Sureness | undefined;
    const merged = await divide(whole, async (piece) => {
      const { sample } = lastAttempt({ attempts: await attemptsAt(piece, ofPieces, answering) });
      doubt ??= sample.doubt;
      if (sample.sureness) sureness = { logprob: (sureness?.logprob ?? 0) + sample.sureness.logprob };
      return sample;
    });
    return { ...merged, doubt, sureness };
  };
}

/** A grammar holds a reply to JSON, which puts a plain word in quotes that the program did not ask for. */
function unquoted(reply: MeasuredReply): MeasuredReply {
  const text = tryParseJson(reply.text);
  return typeof text === "string" ? { ...reply, text } : reply;
}
