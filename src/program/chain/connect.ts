import type { Connection, Connections } from "../../answer/connection.js";
import { isByCode, type ReadyStage, type Stage, usesVerifier } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { sameJson } from "../../base/json.js";
import { inTurn, oneTo, present } from "../../base/lists.js";
import { documentSettings } from "../../documents/settings.js";
import { documentSource, requireOwnDocuments } from "../../documents/source.js";
import type { Sampling } from "../../models/model.js";
import type { PreparedProgram } from "../../run/plan.js";
import { largestOf, NO_TOKENS, samplingFor, type TokenSizes } from "../../teach/sizing.js";
import { type Assembly, assemble } from "./assemble.js";
import { PerfectAgent } from "./grade/perfect-agent.js";
import { chainProgram } from "./program.js";
import { tokenSizesOf } from "./sizes.js";

/** Sizes come from these first documents and not from `--docs`, so that extending a run keeps its identity. */
export const PROBES = 8;

interface ConnectedChain extends PreparedProgram {
  /** What the sampling of the first stage that asks a model would be without a chosen limit or context. */
  usualSampling: Sampling;
}

interface ConnectOptions {
  /** A measured run's own documents, which must fit. */
  probes?: readonly PerfectAgent[];
  /** Every stage needs its verifier, as in an audit. */
  verifiesAll?: boolean;
}

/**
 * Gives each stage its models, its token limit and its context.
 *
 * With flags alone, all steps get the same sizes, which come from the run's documents. A set-up must send the same
 * requests under `run` and `apply`, so its sizes come from the chain's own documents. Each step gets the sizes that the
 * set-up's top-level keys would give, or more if it needs more. A change at one step then leaves the other steps'
 * requests, and their cached replies, as they were.
 */
export async function connectChain(
  assembly: Assembly,
  connections: Connections,
  { probes, verifiesAll = false }: ConnectOptions = {},
): Promise<ConnectedChain> {
  const { stages } = assembly;
  // A stage that code does makes no call, so it takes another's model and needs none of its own.
  const firstAsking = stages.find((stage) => !isByCode(stage)) ?? present(stages[0], "step");
  const models = await inTurn(stages, (stage) =>
    modelsFor(isByCode(stage) ? firstAsking : stage, assembly, connections, verifiesAll),
  );
  const byFlags = probes && assembly.setup.source === undefined ? tokenSizesOf(stages, probes) : undefined;
  const lacksSizes = stages.some((stage) => !isByCode(stage) && !(stage.choice.maxTokens && stage.choice.context));
  const own =
    byFlags || !lacksSizes ? undefined : await ownDocuments(assembly, assembly.usesRunDocuments ? probes : undefined);

  const sized = stages.map((stage, index) => {
    const sizedBy = byFlags ?? (own ? largestOf([own.atTop, tokenSizesOf([stage], own.agents)]) : NO_TOKENS);
    const mustFit = byFlags ?? (isByCode(stage) ? NO_TOKENS : tokenSizesOf([stage], probes ?? []));
    return withSampling(stage, present(models[index], "step"), sizedBy, mustFit);
  });
  return {
    program: chainProgram(assembly.chain.definition.name, { ...assembly, stages: sized.map(({ stage }) => stage) }),
    usualSampling: present(sized[stages.indexOf(firstAsking)], "step").usual,
    warnings: [...new Set(models.flatMap(({ warning }) => warning ?? []))],
  };
}

interface StageModels {
  worker: Connection;
  verifier: Connection;
  verifierThink: Sampling["think"];
  warning?: string;
}

async function modelsFor(
  stage: Stage,
  { stages }: Assembly,
  connections: Connections,
  verifiesAll: boolean,
): Promise<StageModels> {
  const { model, verifierModel, think, verifierThink: askedThink, step } = stage.choice;
  const nativeTools = stage.brief.tools !== undefined && !isByCode(stage);
  const worker = await connections.open(model, "worker", { nativeTools, think: Boolean(think) });
  if (!worker) {
    throw new SetupError(
      stages.some(({ choice }) => choice.model !== undefined)
        ? `Step ${step.name} has no model. Name one for it in the set-up, or for all steps at its top.`
        : "Name a model with --model TAG, or try the harness with --mock.",
    );
  }
  if (!verifiesAll && !usesVerifier(stage)) return { worker, verifier: worker, verifierThink: think };

  const verifier = (await connections.open(verifierModel, "verifier")) ?? worker;
  if (think && askedThink === undefined && verifier !== worker && verifier.info.canThink === false) {
    const warning = `The verifier ${verifier.name} cannot think, so --think holds for the worker alone.`;
    return { worker, verifier, verifierThink: false, warning };
  }
  const verifierThink = askedThink ?? think;
  // This refuses a verifier that is told to think, and cannot.
  if (verifierThink && verifier === worker) await connections.open(model, "worker", { think: true });
  else if (verifierThink) await connections.open(verifierModel, "verifier", { think: true });
  return { worker, verifier, verifierThink };
}

function withSampling(
  stage: Stage,
  { worker, verifier, verifierThink }: StageModels,
  sizedBy: TokenSizes,
  mustFit: TokenSizes,
): { stage: ReadyStage; usual: Sampling } {
  const { choice } = stage;
  const { verifierMaxTokens = choice.maxTokens, verifierContext = choice.context } = choice;
  const maxContext = Math.min(worker.info.maxContext ?? Infinity, verifier.info.maxContext ?? Infinity);
  const { sampling, usual } = samplingFor(choice, sizedBy, mustFit, maxContext);
  const ofVerifier = { ...choice, think: verifierThink, maxTokens: verifierMaxTokens, context: verifierContext };
  const checking = samplingFor(ofVerifier, sizedBy, mustFit, maxContext).sampling;
  // One model in both roles gets one context, or the server would load it again at each change of role.
  if (worker === verifier) sampling.context = checking.context = Math.max(sampling.context, checking.context);

  const { temperature, think, maxTokens, context } = sampling;
  const differing = <Key extends keyof Sampling>(key: Key) =>
    usesVerifier(stage) && checking[key] !== sampling[key] ? checking[key] : undefined;
  return {
    usual,
    stage: {
      ...stage,
      worker: { connection: worker, sampling },
      verifier: { connection: verifier, sampling: sameJson(checking, sampling) ? sampling : checking },
      pinned: {
        temperature,
        think,
        tools: choice.tools,
        maxTokens,
        context,
        verifierThink: differing("think"),
        verifierMaxTokens: differing("maxTokens"),
        verifierContext: differing("context"),
      },
    },
  };
}

async function ownDocuments(
  { chain, setup, traps, timeLimit, steps }: Assembly,
  ofRun?: readonly PerfectAgent[],
): Promise<{ agents: readonly PerfectAgent[]; atTop: TokenSizes }> {
  requireOwnDocuments(chain, "max-tokens and context");
  const source = documentSource(chain, documentSettings.parse({}));
  const agents = ofRun ?? (await inTurn(oneTo(source.size ?? PROBES), (id) => PerfectAgent.of(steps, source.get(id))));
  const top = await assemble(chain, { ...setup, steps: {} }, traps, timeLimit);
  return { agents, atTop: tokenSizesOf(top.stages, agents) };
}
