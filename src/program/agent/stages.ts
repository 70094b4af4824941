// How a set-up answers each step of an agent: with which model, which mitigations, and which options in place of its own.

import { type Connection, connect } from "../../answer/connection.js";
import type { Mitigation } from "../../answer/mitigation.js";
import { choicesOf, type NamedSetup, type StepChoice } from "../../answer/setup/setup.js";
import { optionsOf, usesVerifier } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { inTurn } from "../../base/lists.js";
import { kebab, withoutUndefined } from "../../base/settings.js";
import type { Role, Sampling } from "../../models/model.js";
import type { Access } from "../chain/connect-stages.js";
import type { CallStep } from "./call-steps.js";

export interface CallStage extends Pick<StepChoice, "kinds"> {
  step: CallStep;
  choice: StepChoice;
  mitigations: Mitigation[];
  /** Only what a flag or the set-up gave. The rest is the agent's own affair. */
  options: Partial<Sampling>;
}

const FOR_CHAINS = ["instructions", "example", "lessons", "tools"] as const;

export function callStages(steps: readonly CallStep[], setup: NamedSetup): CallStage[] {
  const stray = FOR_CHAINS.find((key) =>
    [setup, ...Object.values(setup.steps ?? {})].some((keys) => keys[key] !== undefined),
  );
  if (stray)
    throw new SetupError(`${kebab(stray)} shapes a chain's prompts, and an agent writes its own. Leave it out.`);
  const choices = choicesOf(
    setup,
    steps.map(({ agent }) => agent),
  );
  return steps.flatMap((step, index) => {
    const choice = choices[index];
    if (!choice) return [];
    const { kinds } = choice;
    const { temperature, maxTokens, context, think } = {
      ...setup,
      ...withoutUndefined(setup.steps?.[step.agent.name] ?? {}),
    };
    const mitigations = kinds.map((kind) =>
      kind.create({ examples: [], lessons: [], options: optionsOf({ kinds, choice }) }),
    );
    return { step, choice, kinds, mitigations, options: withoutUndefined({ temperature, maxTokens, context, think }) };
  });
}

export interface AgentModels {
  /** For each stage, the models that the set-up names. A step without a worker keeps the one that the agent names. */
  named: { worker?: Connection; verifier?: Connection }[];
  own(name: string | undefined): Promise<Connection>;
  /** The way to the server for embeddings and lists of models, if there is one. */
  relay(): Promise<Connection["relay"]>;
}

export async function connectAgent(stages: readonly CallStage[], access: Access): Promise<AgentModels> {
  const { standIn, signal } = access;
  const connections = new Map<string, Promise<Connection | undefined>>();
  const connected = (name: string, role: Role, think = false): Promise<Connection | undefined> => {
    const open = async (): Promise<Connection | undefined> => {
      const model = (role === "worker" && standIn) || (await access.models(name, role));
      return model && connect(model, { nativeTools: false, think }, model === standIn ? {} : access, signal);
    };
    const connection = connections.get(`${role}/${name}`) ?? open();
    connections.set(`${role}/${name}`, connection);
    return connection;
  };
  const named = await inTurn(stages, async (stage) => {
    const { model, verifierModel, verifierThink } = stage.choice;
    const name = standIn?.name ?? model;
    return {
      worker: name === undefined ? undefined : await connected(name, "worker", Boolean(stage.options.think)),
      verifier:
        usesVerifier(stage) && verifierModel
          ? await connected(verifierModel, "verifier", Boolean(verifierThink))
          : undefined,
    };
  });
  return {
    named,
    // Any model of a server leads to it, and is not checked until it is connected.
    relay: async () =>
      named.find(({ worker }) => worker?.relay)?.worker?.relay ?? (await access.models("any", "worker"))?.relay,
    async own(name) {
      const connection = name && (await connected(name, "worker"));
      if (connection) return connection;
      throw new SetupError("The agent's request names no model. Give one with --model TAG.");
    },
  };
}
