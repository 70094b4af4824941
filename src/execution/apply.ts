import { asJson } from "../base/json.js";
import { onDocument } from "../chain/chain-error.js";
import { InfraError } from "../models/model.js";
import { execute } from "./execute.js";
import { orderOf, type ReadyStage, send } from "./requests.js";
import type { Job } from "./schedule.js";

interface Worked {
  /** The answer of each step that gave one. A tool step's holds what its tools returned. */
  steps: Record<string, unknown>;
  cost: { calls: number; promptTokens: number; outputTokens: number; seconds: number };
}

/** What a chain made of one document. Nothing here knows whether it is right. */
export type Applied =
  | ({ status: "answered"; answer: unknown } & Worked)
  /** `reason` is a short code, as in a run's report. `message` says it in words. */
  | ({ status: "stopped"; step: string; reason: string; message: string } & Worked);

export interface Text {
  /** Its place among the documents, from 1, which seeds its calls as in a measured run. */
  number: number;
  id: string;
  text: string;
}

/** Takes one text through the chain. It gives the InfraError that lost a call, where one did. */
export async function* applyTo(
  stages: readonly ReadyStage[],
  { number, id, text }: Text,
  seed: number,
  onStep: (step: string) => void = () => {},
): Job<Applied | InfraError> {
  const worked: Worked = { steps: {}, cost: { calls: 0, promptTokens: 0, outputTokens: 0, seconds: 0 } };
  let result: Applied = { status: "answered", answer: null, ...worked };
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
      onStep({ step: { name }, stop, output }) {
        if (stop) result = { status: "stopped", step: name, reason: stop.reason, message: stop.message, ...worked };
        else {
          worked.steps[name] = asJson(output);
          result = { status: "answered", answer: worked.steps[name], ...worked };
        }
        onStep(name);
      },
    });
    return result;
  } catch (error) {
    if (error instanceof InfraError) return error;
    throw onDocument(id, error);
  }
}
