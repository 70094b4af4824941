// The one place that tells a chain from an agent. Each kind's code is loaded only when it is needed.

import { isRecord } from "../base/json.js";
import type { RunRecord } from "../log/records.js";
import type { Subject } from "../run/plan.js";
import type { Searcher } from "../search/searcher.js";
import type { Agent } from "./agent/define-agent.js";
import type { AgentOrigin } from "./agent/teach.js";
import type { Chain } from "./chain/define/define-chain.js";

export const isAgent = (value: unknown): value is Agent => isRecord(value) && value.kind === "agent";

export const isChain = (value: unknown): value is Chain =>
  isRecord(value) && isRecord(value.definition) && Array.isArray(value.steps);

export const kindOfRun = ({ identity }: RunRecord): Subject["kind"] => (identity.agent ? "agent" : "chain");

export async function subjectOf(defined: Chain | Agent, origin?: AgentOrigin): Promise<Subject> {
  return isAgent(defined)
    ? (await import("./agent/subject.js")).agentSubject(defined, origin)
    : (await import("./chain/subject.js")).chainSubject(defined, origin);
}

export async function searcherOf(
  defined: Chain | Agent,
  { flags }: Subject,
  origin: AgentOrigin = {},
): Promise<Searcher> {
  return isAgent(defined)
    ? (await import("./agent/search/searcher.js")).agentSearcher({ agent: defined, origin }, flags)
    : (await import("./chain/search/searcher.js")).chainSearcher(defined, flags);
}
