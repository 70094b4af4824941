import { type Ask, answerer } from "../../answer/answerer.js";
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

/** What a program made of one document. Nothing here knows whether it is right. */
export type Applied =
  | ({ status: "answered"; answer: unknown } & Work)
  /** It has an answer, but a step gave reason to doubt it. */
  | ({ status: "review"; answer: unknown } & StepProblem & Work)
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
  const ask: Ask = async (stage, task) => {
    const answered = await answer(stage, task);
    if (answered.doubt) doubt ??= { step: stage.steps[0].name, ...answered.doubt };
    if (answered.by === "model") progress?.advance(stage.steps.length);
    return answered;
  };
  const ending = await program.run(text, ask, signal).catch((error: unknown) => {
    throw onDocument(id, error);
  });
  const { stop, steps, suspicion } = ending;
  const answered: Applied = doubt
    ? { status: "review", answer: ending.answer, ...doubt, steps, cost }
    : { status: "answered", answer: ending.answer, steps, cost };
  return {
    applied: stop ? { status: "stopped", ...stop, steps, cost } : answered,
    suspicion: suspicion && { ...suspicion, error: (documents) => onDocument(id, suspicion.error(documents)) },
  };
}
