import { type Connection, canThink, connect, type Reuse } from "../../answer/connection.js";
import { isByCode, type Stage, usesVerifier } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { present } from "../../base/lists.js";
import type { Model, Role, Sampling } from "../../models/model.js";

/** The model of a name in a set-up. For a verifier, undefined leaves that role to the worker. */
export type ModelSource = (name: string, role: Role) => Promise<Model | undefined>;

export interface Access extends Reuse {
  models: ModelSource;
  /** Does every step, whatever model the set-up names. */
  standIn?: Model;
  /** Every stage needs its verifier, as in an audit. */
  verifiesAll?: boolean;
  signal: AbortSignal;
}

export interface ConnectedStage {
  stage: Stage;
  worker: Connection;
  verifier: Connection;
  verifierThink: Sampling["think"];
}

/** Finds and checks each model once, for all that its stages need of it. */
export async function connectStages(
  stages: readonly Stage[],
  access: Access,
): Promise<{ connected: ConnectedStage[]; warnings: string[] }> {
  const { standIn, signal } = access;
  const found = new Map<string, Model | undefined>();
  const modelFor = async (name: string | undefined, role: Role): Promise<Model | undefined> => {
    const key = `${role}/${name}`;
    if (name !== undefined && !found.has(key)) found.set(key, await access.models(name, role));
    return found.get(key);
  };
  // A stage that code does makes no call, so it usesRunDocuments another's model and needs none of its own.
  const lender = stages.find((stage) => !isByCode(stage)) ?? present(stages[0], "step");
  const warnings = new Set<string>();
  const uses = [];
  for (const stage of stages) {
    const asking = isByCode(stage) ? lender : stage;
    const { model, verifierModel, think, verifierThink, step } = asking.choice;
    const worker = standIn ?? (await modelFor(model, "worker"));
    if (!worker) throw noModel(stages, step.name);
    const verifies = access.verifiesAll || usesVerifier(asking);
    const verifier = (verifies && (await modelFor(verifierModel, "verifier"))) || worker;
    const cannotFollow =
      think && verifierThink === undefined && verifier !== worker && !(await canThink(verifier, signal));
    if (cannotFollow)
      warnings.add(`The verifier ${verifier.name} cannot think, so --think holds for the worker alone.`);
    uses.push({
      stage,
      asking,
      worker,
      verifier,
      verifierThink: cannotFollow ? false : verifies ? (verifierThink ?? think) : think,
    });
  }

  const connections = new Map<Model, Connection>();
  for (const model of new Set(uses.flatMap(({ worker, verifier }) => [worker, verifier]))) {
    const working = uses.filter(({ worker }) => worker === model).map(({ asking }) => asking);
    const needs = {
      nativeTools: working.some((stage) => stage.brief.tools && !isByCode(stage)),
      think:
        working.some(({ choice }) => choice.think) || uses.some((use) => use.verifier === model && use.verifierThink),
    };
    connections.set(model, await connect(model, needs, model === standIn ? {} : access, signal));
  }
  const connectionOf = (model: Model): Connection => present(connections.get(model), "connection");
  const connected = uses.map(({ stage, worker, verifier, verifierThink }) => {
    return { stage, worker: connectionOf(worker), verifier: connectionOf(verifier), verifierThink };
  });
  return { connected, warnings: [...warnings] };
}

function noModel(stages: readonly Stage[], step: string): SetupError {
  return new SetupError(
    stages.some(({ choice }) => choice.model !== undefined)
      ? `Step ${step} has no model. Name one for it in the set-up, or for all steps at its top.`
      : "Name a model with --model TAG, or try the harness with --mock.",
  );
}
