import type { ReadyStage } from "../../answer/requests.js";
import { isByCode } from "../../answer/stage.js";
import { inTurn, oneTo, present } from "../../base/lists.js";
import { documentSettings } from "../../documents/settings.js";
import { documentSource, requireOwnDocuments } from "../../documents/source.js";
import type { Sampling } from "../../models/model.js";
import { largestOf, NO_TOKENS, samplingFor, type TokenSizes, tokenSizesOf } from "../../teach/sizing.js";
import { type Assembly, assemble } from "./assemble.js";
import { type Access, connectStages } from "./connect-stages.js";
import { PerfectAgent } from "./grade/perfect-agent.js";

/** Sizes come from these first documents and not from `--docs`, so that extending a run keeps its identity. */
export const PROBES = 8;

export interface Readied {
  stages: ReadyStage[];
  /** What the sampling of the first stage that asks a model would be without a chosen limit or context. */
  usualSampling: Sampling;
  warnings: string[];
}

/**
 * Connects each stage and settles its sizes. `probes` are a measured run's own documents, which must fit.
 *
 * Flags size all steps alike, by those documents. A set-up must send the same requests with or without a truth, so it
 * is sized by the chain's own documents: each step as the top of the set-up would have it, and more if it needs more.
 * A change at one step then leaves the others' requests, and their cached replies, as they were.
 */
export async function readyStages(
  assembly: Assembly,
  access: Access,
  probes?: readonly PerfectAgent[],
): Promise<Readied> {
  const { connected, warnings } = await connectStages(assembly.stages, access);
  const byFlags = probes && assembly.setup.source === undefined ? tokenSizesOf(assembly.stages, probes) : undefined;
  const isOpen = assembly.stages.some((stage) => !isByCode(stage) && !(stage.choice.maxTokens && stage.choice.context));
  const own =
    byFlags || !isOpen ? undefined : await ownDocuments(assembly, assembly.usesRunDocuments ? probes : undefined);

  const sized = connected.map(({ stage, worker, verifier, verifierThink }) => {
    const sizedBy = byFlags ?? (own ? largestOf([own.atTop, tokenSizesOf([stage], own.agents)]) : NO_TOKENS);
    const mustFit = byFlags ?? (isByCode(stage) ? NO_TOKENS : tokenSizesOf([stage], probes ?? []));
    const maxContext = Math.min(worker.info.maxContext ?? Infinity, verifier.info.maxContext ?? Infinity);
    const { choice } = stage;
    const { verifierMaxTokens: maxTokens = choice.maxTokens, verifierContext: context = choice.context } = choice;
    const { sampling, usual } = samplingFor(choice, sizedBy, mustFit, maxContext);
    const checking = samplingFor(
      { ...choice, think: verifierThink, maxTokens, context },
      sizedBy,
      mustFit,
      maxContext,
    ).sampling;
    // One model in both roles gets one context, or the server would load it again at each change of role.
    if (worker === verifier) sampling.context = checking.context = Math.max(sampling.context, checking.context);
    return {
      usual,
      stage: {
        ...stage,
        worker: { connection: worker, sampling },
        verifier: { connection: verifier, sampling: checking },
      },
    };
  });
  const { usual } = sized.find(({ stage }) => !isByCode(stage)) ?? present(sized[0], "step");
  return { stages: sized.map(({ stage }) => stage), usualSampling: usual, warnings };
}

async function ownDocuments(
  { chain, setup, traps, timeLimit, steps }: Assembly,
  borrowed?: readonly PerfectAgent[],
): Promise<{ agents: readonly PerfectAgent[]; atTop: TokenSizes }> {
  requireOwnDocuments(chain, "max-tokens and context");
  const source = documentSource(chain, documentSettings.parse({}));
  const agents =
    borrowed ?? (await inTurn(oneTo(source.size ?? PROBES), (id) => PerfectAgent.of(steps, source.get(id))));
  const top = await assemble(chain, { ...setup, steps: {} }, traps, timeLimit);
  return { agents, atTop: tokenSizesOf(top.stages, agents) };
}
