import { type Ask, answerer } from "../../answer/answerer.js";
import type { Signals } from "../../base/signals.js";
import { combined, confidenceOf, reviewReason } from "../../base/signals.js";
import { callModel } from "../../run/model-call.js";
import type { Suspicion } from "../../run/probation.js";
import type { Program, StepProblem } from "../../run/program.js";
import type { DocumentProgress } from "../../run/progress-counter.js";
import type { JobContext } from "../../run/scheduler.js";
import { onDocument } from "../../step/user-code.js";

interface Work {
  /** The answer of each step that gave one. A tool step's holds what its tools returned. */
  steps: Record<string, unknown>;
  cost: { calls: number; promptTokens: number; outputTokens: number; seconds: number };
}

interface Answer {
  answer: unknown;
  /** From 0 to 1. It ranks answers, and is not their chance of being right. A line of format 2 has none. */
  confidence?: number;
}

const WHY_REVIEWED: Record<string, string> = {
  unlike_pool: "The text is unlike the labelled documents, so it may be of another kind.",
  no_bound: "No bound on the error holds for this set-up, so every answer needs a look.",
  low_confidence: "Its confidence is below the set-up's threshold.",
};

/** What a program made of one document. Nothing here knows whether it is right. */
export type Applied =
  | ({ status: "answered" } & Answer & Work)
  /** It has an answer, but a step gave reason to doubt it, or the set-up's rule does not accept it. `field` is the least sure. */
  | ({ status: "review"; field?: string } & Answer & StepProblem & Work)
  | ({ status: "stopped" } & StepProblem & Work);

export const noWork = (): Work => ({ steps: {}, cost: { calls: 0, promptTokens: 0, outputTokens: 0, seconds: 0 } });

/**
 * Runs a program on one text. `number` seeds the calls, as in a measured run. If the infrastructure loses a call, this
 * throws its InfraError, because that says nothing about the text.
 */
export async function applyTo(
  program: Program,
  { number, id, text }: { number: number; id: string; text: string },
  { seed, send, signal }: JobContext & { seed: number },
  progress?: DocumentProgress,
): Promise<{ applied: Applied; suspicion?: Suspicion }> {
  const { cost } = noWork();
  const caller = { program, place: { document: number, epoch: 1 }, seed, send };
  const answer = answerer(async (call) => {
    const { reply } = await callModel(caller, call);
    cost.calls++;
    cost.promptTokens += reply.promptTokens ?? 0;
    cost.outputTokens += reply.outputTokens ?? 0;
    cost.seconds += reply.seconds;
    return reply;
  });
  let doubt: StepProblem | undefined;
  const told: (Signals & { step: string })[] = [];
  const ask: Ask = async (stage, task) => {
    const answered = await answer(stage, task);
    if (answered.doubt) doubt ??= { step: stage.steps[0].name, ...answered.doubt };
    if (answered.by === "model") told.push({ step: stage.steps[0].name, ...answered.signals });
    if (answered.by === "model") progress?.advance(stage.steps.length);
    return answered;
  };
  const ending = await program.run(text, ask, signal).catch((error: unknown) => {
    throw onDocument(id, error);
  });
  const { stop, steps, suspicion } = ending;
  const { review } = program.setup;
  const signals = combined(told);
  const reason = review && reviewReason(signals, review);
  const leastSure = told.toSorted((a, b) => confidenceOf(a) - confidenceOf(b))[0]?.step ?? "";
  if (reason) doubt ??= { step: leastSure, reason, message: WHY_REVIEWED[reason] ?? reason };
  const given = { answer: ending.answer, confidence: confidenceOf(signals, review?.signals) };
  const answered: Applied = doubt
    ? { status: "review", ...given, ...doubt, ...(signals?.field && { field: signals.field }), steps, cost }
    : { status: "answered", ...given, steps, cost };
  return {
    applied: stop ? { status: "stopped", ...stop, steps, cost } : answered,
    suspicion: suspicion && { ...suspicion, error: (documents) => onDocument(id, suspicion.error(documents)) },
  };
}
