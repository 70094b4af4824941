// Gives each step of an agent its model. What the set-up leaves open stays as the agent's own request has it.

import type { Call } from "../../answer/answerer.js";
import type { Connection, ModelOpener } from "../../answer/connection.js";
import { isAsWritten } from "../../answer/draft.js";
import type { NamedSetup, StepKeys } from "../../answer/setup/setup.js";
import { type ReadyStage, type Stage, usesVerifier } from "../../answer/stage.js";
import type { OwnRequest } from "../../answer/task.js";
import { SetupError } from "../../base/errors.js";
import { present } from "../../base/lists.js";
import { randomFor } from "../../base/random.js";
import { withoutUndefined } from "../../base/settings.js";
import type { AgentOptions, Sampling } from "../../models/model.js";
import { LARGEST_SEED, tagOf } from "../../run/model-call.js";
import { OWN_MODELS, type Place, type Route } from "../../run/program.js";
import { nominalSampling } from "../../teach/sizing.js";

/** Stands for whichever model the agent names in a request. */
const OWN_CONNECTION: Connection = {
  name: OWN_MODELS,
  info: {},
  chat: () => Promise.reject(new Error("A call was not routed to the agent's own model")),
  async warmUp() {},
};

const VERIFIER: Omit<AgentOptions, "api"> = { temperature: 0.2, maxTokens: 700, think: false };
const THINKING_VERIFIER_TOKENS = 4796;

/** The sampling options that a flag or the set-up gave, which replace the agent's own. */
export function givenSampling({ temperature, maxTokens, context, think }: StepKeys): Partial<Sampling> {
  return withoutUndefined({ temperature, maxTokens, context, think });
}

export async function connectStage(stage: Stage, setup: NamedSetup, connections: ModelOpener): Promise<ReadyStage> {
  const { model, verifierModel, verifierThink, step } = stage.choice;
  const given = givenSampling({ ...setup, ...withoutUndefined(setup.steps?.[step.name] ?? {}) });
  const sampling = nominalSampling(given);
  const worker = (await connections.open(model, "worker", { think: Boolean(given.think) })) ?? OWN_CONNECTION;
  const verifier =
    usesVerifier(stage) && (await connections.open(verifierModel, "verifier", { think: Boolean(verifierThink) }));
  return {
    ...stage,
    choice: { ...stage.choice, tools: "native" },
    worker: { connection: worker, sampling },
    verifier: {
      connection: verifier || worker,
      sampling: verifierThink === undefined ? sampling : nominalSampling({ think: verifierThink }),
    },
    pinned: { ...given, verifierThink: usesVerifier(stage) ? verifierThink : undefined },
  };
}

export async function routeAgentCall(
  connections: ModelOpener,
  call: Call,
  place: Place,
  runSeed: number,
): Promise<Route> {
  const { stage, task, role, n, prompt } = call;
  const own = present(task.own, "request");
  const isOwnModel = stage[role].connection === OWN_CONNECTION;
  const connection = isOwnModel ? await connections.open(own.model, "worker") : stage[role].connection;
  if (!connection) throw new SetupError("The agent's request names no model. Give one with --model TAG.");
  const options = optionsFor(call, own);
  // Each further sample needs a seed of its own, also where the agent has fixed one.
  const seed =
    role === "worker" && own.seed !== undefined
      ? own.seed + n - 1
      : randomFor(runSeed, place.document, place.epoch, own.key, role, n).int(0, LARGEST_SEED);
  const isUnchanged = role === "worker" && own.original && isAsWritten(prompt, own);
  const original = isUnchanged ? Object.assign({ replaced: givenSampling(stage.pinned) }, own.original) : undefined;
  const request = {
    sampling: nominalSampling(options),
    seed,
    tag: tagOf(call, place),
    options,
    original,
    listener: call.listener,
    ...prompt,
  };
  return { connection, request, isOwnModel };
}

function optionsFor({ stage, role }: Call, own: OwnRequest): AgentOptions {
  const { attempts, verifierThink: think = false, step } = stage.choice;
  const given = givenSampling(stage.pinned);
  const options = Object.assign({}, own.options, given, given.think !== undefined && { effort: undefined });
  const refusal = stage.kinds
    .map((kind) => kind.refusal?.({ attempts, temperature: options.temperature ?? 1 }))
    .find(Boolean);
  if (refusal) throw new SetupError(`The agent sets its own temperature at ${step.name}. ${refusal}`);
  if (role === "worker") return options;
  return withoutUndefined({
    ...VERIFIER,
    ...(think && { think, maxTokens: THINKING_VERIFIER_TOKENS }),
    api: "ollama" as const,
    context: options.context,
  });
}
