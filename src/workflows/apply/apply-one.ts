import { orderOf, type ReadyStage, send } from "../../answer/requests.js";
import { asJson } from "../../base/json.js";
import { InfraError } from "../../models/model.js";
import { execute } from "../../program/chain/execute.js";
import type { Job } from "../../run/schedule.js";
import type { Problem } from "../../step/step.js";
import { abandonmentIn } from "../../step/time-limit.js";
import { ChainError, onDocument } from "../../step/user-code.js";

interface Worked {
  /** The answer of each step that gave one. A tool step's holds what its tools returned. */
  steps: Record<string, unknown>;
  cost: { calls: number; promptTokens: number; outputTokens: number; seconds: number };
}

/** Where and why. `reason` is a short code, as in a run's report, and `message` says it in words. */
interface Cause extends Problem {
  step: string;
}

/** What a chain made of one document. Nothing here knows whether it is right. */
export type Applied =
  | ({ status: "answered"; answer: unknown } & Worked)
  /** It has an answer, but a step gave reason to doubt it. */
  | ({ status: "review"; answer: unknown } & Cause & Worked)
  | ({ status: "stopped" } & Cause & Worked);

export const noWork = (): Worked => ({ steps: {}, cost: { calls: 0, promptTokens: 0, outputTokens: 0, seconds: 0 } });

/** The reason of a document on which the chain's own code threw. */
export const CHAIN_ERROR = "chain_error";

export type ApplyResult =
  /** `error` is what the chain's own code threw, where that stopped the document. */
  | { applied: Applied; error?: unknown }
  /** The infrastructure lost a call, so nothing is known of the document. */
  | { applied?: undefined; error: InfraError };

export interface Text {
  /** Its place among the documents, from 1, which seeds its calls as in a measured run. */
  number: number;
  id: string;
  text: string;
}

/** Takes one text through the chain. */
export async function* applyTo(
  stages: readonly ReadyStage[],
  { number, id, text }: Text,
  seed: number,
  onStep: (step: string) => void = () => {},
): Job<ApplyResult> {
  const worked = noWork();
  let answer: unknown = null;
  let stop: Cause | undefined;
  let doubt: Cause | undefined;
  try {
    yield* execute(stages, text, {
      *reply(stage, call) {
        const { reply } = yield* send(orderOf(stage, call, seed, number, 1));
        const { cost } = worked;
        cost.calls++;
        cost.promptTokens += reply.promptTokens ?? 0;
        cost.outputTokens += reply.outputTokens ?? 0;
        cost.seconds += reply.seconds;
        return reply;
      },
      onStep({ step: { name: step }, stop: problem, answered, output }) {
        if (problem) {
          stop = { step, reason: problem.reason, message: problem.message };
        } else {
          answer = asJson(output);
          worked.steps[step] = answer;
          if (answered.by === "model" && answered.doubt) doubt ??= { step, ...answered.doubt };
        }
        onStep(step);
      },
    });
  } catch (error) {
    if (error instanceof InfraError) return { error };
    if (!(error instanceof ChainError) || abandonmentIn(error)) throw onDocument(id, error);
    const step = stages.flatMap(({ steps }) => steps)[Object.keys(worked.steps).length]?.name ?? "";
    return {
      applied: { status: "stopped", step, reason: CHAIN_ERROR, message: error.fault, ...worked },
      error: onDocument(id, error),
    };
  }
  if (stop) return { applied: { status: "stopped", ...stop, ...worked } };
  return {
    applied: doubt ? { status: "review", answer, ...doubt, ...worked } : { status: "answered", answer, ...worked },
  };
}
