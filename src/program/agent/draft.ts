import { SetupError } from "../../base/errors.js";
import { DEFAULT_TIMEOUT, LIMITS } from "../../base/limits.js";
import { type Document, faultOn } from "../../documents/document.js";
import { countOf, type DocumentSource, documentSource, numbersOf } from "../../documents/source.js";
import type { AgentLimits } from "../../endpoint/run-agent.js";
import { type AgentMock, agentOracle } from "../../mock/agent-oracle.js";
import { parseInjections } from "../../mock/injections.js";
import { withChosen } from "../../run/choose.js";
import type { Planned, RunInputs } from "../../run/plan.js";
import type { RunSettings } from "../../run/settings.js";
import { ChainError } from "../../step/user-code.js";
import { type CallStep, callStepsOf } from "./call-steps.js";
import type { Agent } from "./define-agent.js";
import { type ResultGrader, resultGrader } from "./grade/result.js";
import { type CallStage, callStages } from "./stages.js";

export interface AgentInputs extends Omit<RunInputs, "chain" | "audit"> {
  agent: Agent;
  /** The mock gives an unlabelled call a placeholder, as `check` needs. */
  fillsIn?: boolean;
  /** In a regrade: the documents of the log, of which it may not have begun them all. */
  source?: DocumentSource;
}

/** The part of an agent's plan that needs no server. */
export interface AgentDraft extends Pick<Planned, "settings" | "source" | "docs"> {
  agent: Agent;
  steps: CallStep[];
  stages: CallStage[];
  limits: AgentLimits;
  results: ResultGrader;
  mock?: AgentMock;
}

/** A fault in the definition's own code, with its document. The agent's own exceptions are results, and never come here. */
export function definitionFault(document: Document, error: unknown): unknown {
  const fault = faultOn(document, error);
  if (!(fault instanceof ChainError)) return fault;
  fault.message = fault.message
    .replace("The chain's own code", "The agent's definition")
    .replace("Fix the chain", "Fix it");
  return fault;
}

export async function draftAgent(inputs: Omit<AgentInputs, "signal">, settings: RunSettings): Promise<AgentDraft> {
  const { agent, setup, watchdog, mock, fillsIn = false } = inputs;
  if (setup.measured)
    throw new SetupError(`${setup.source} was written for the chain ${setup.measured.chain}, and not for an agent.`);
  const source = inputs.source ?? withChosen(documentSource(agent, settings), settings);
  const docs = countOf(source, settings.docs);
  const timeLimit = { seconds: settings.timeout, signal: watchdog?.signal };
  const [steps, results] = [callStepsOf(agent, timeLimit), resultGrader(agent, timeLimit)];
  // A missing label must show before the first call, and not hours into the run.
  for (const document of source.list ? numbersOf(source, docs).map(source.get) : []) {
    await results.expected(document).catch((error) => Promise.reject(definitionFault(document, error)));
  }
  const { calls = LIMITS.agentCalls, seconds = settings.timeout ?? DEFAULT_TIMEOUT } = agent.definition.limits ?? {};
  const injections =
    mock &&
    parseInjections(
      mock.inject,
      steps.map((step) => step.agent),
    );
  return {
    ...{ agent, settings, source, docs, steps, results, limits: { calls, seconds } },
    stages: callStages(steps, setup),
    mock: mock && injections && agentOracle({ injections, recall: mock.recall, falseFlags: mock.falseFlags }, fillsIn),
  };
}
