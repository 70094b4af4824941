import { answerer, byModel, lastAttempt } from "../../answer/answerer.js";
import type { ModelOpener } from "../../answer/connection.js";
import type { Sample } from "../../answer/mitigation.js";
import type { NamedSetup } from "../../answer/setup/setup.js";
import { SetupError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import type { AgentReply, AgentRequest, Refusal } from "../../endpoint/apis/api.js";
import type { Delivery } from "../../endpoint/respond.js";
import { contentKey } from "../../endpoint/run-agent.js";
import type { MeasuredReply, Relayed } from "../../models/model.js";
import { LARGEST_SEED } from "../../run/model-call.js";
import type { Program } from "../../run/program.js";
import { callTask, OTHER } from "./call-task.js";
import type { Agent } from "./define-agent.js";
import { defineAgent } from "./define-agent.js";
import { forAgent, relaySideCall } from "./replies.js";
import { teachAgent } from "./teach.js";

// An agent's set-up in production. The agent runs elsewhere, and each of its requests is answered as a measured one is.

interface ServedCall {
  step: string;
  /** `onCall` sees each reply of a model, with the model's name. */
  answer(
    delivery: Delivery,
    signal: AbortSignal,
    onCall: (model: string, reply: MeasuredReply) => void,
  ): Promise<{ sample: Sample; reply: AgentReply | Refusal }>;
}

export interface ServedAgent {
  program: Program;
  take(request: AgentRequest): ServedCall;
  relay(path: string, body: string | undefined, signal: AbortSignal): Promise<Relayed>;
}

const PLACE = { document: 1, epoch: 1 };

/** Stands in for a definition, where the set-up says how each step is known. */
function agentOf({ steps = {}, measured, source }: NamedSetup): Agent {
  const unknown = Object.keys(steps).find((name) => name !== OTHER && !steps[name]?.when);
  if (unknown) {
    throw new SetupError(
      `${source} does not say how the calls of ${unknown} are known. Name the agent's definition with --agent. A chain's set-up is used with "chaingrade apply".`,
    );
  }
  return defineAgent({ name: measured?.chain ?? "agent", run() {}, expect() {} });
}

export async function servedAgent(
  defined: Agent | undefined,
  setup: NamedSetup,
  connections: ModelOpener,
): Promise<ServedAgent> {
  const { connect } = await teachAgent({ agent: defined ?? agentOf(setup), origin: {} }, setup, {});
  const program = await connect(connections);
  return {
    program,
    relay: (path, body, signal) => relaySideCall({ stages: program.stages, connections }, path, body, signal),
    take(request) {
      const stage = program.finder.known(request.prompt);
      return {
        step: stage.steps[0].name,
        async answer({ original, listener }, signal, onCall) {
          const key = `${contentKey(request)}.1`;
          // A user who asks the same again must be able to get another reply, so the seed follows from nothing.
          const seed = request.seed ?? Math.floor(Math.random() * (LARGEST_SEED - LIMITS.agentCalls * LIMITS.votes));
          const ask = answerer(async (call) => {
            const { connection, request: sent } = await program.route(call, PLACE, seed);
            const reply = await connection.chat(sent, signal);
            onCall(connection.name, reply);
            return reply;
          });
          const task = callTask(stage.steps[0], "", Object.assign({ key, original, listener }, request, { seed }));
          const { sample } = lastAttempt(byModel(await ask(stage, task)));
          return { sample, reply: forAgent(sample.reply, key) };
        },
      };
    },
  };
}
