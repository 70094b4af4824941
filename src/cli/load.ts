// Loads the chain or the agent that a command's flags name.

import type { Setup } from "../answer/setup/setup.js";
import { SetupError } from "../base/errors.js";
import { expenseChain } from "../expense/chain.js";
import type { Agent } from "../program/agent/define-agent.js";
import type { AgentOrigin } from "../program/agent/teach.js";
import type { Chain } from "../program/chain/define/define-chain.js";
import type { ChainSettings } from "../program/settings.js";
import type { Origin } from "../program/source-hash.js";
import { isAgent, isChain, subjectOf } from "../program/subject-of.js";
import type { Subject } from "../run/plan.js";
import { loadExport } from "./load-export.js";
import { withStrayErrorsCaught } from "./stray-errors.js";

export interface SubjectFlags extends ChainSettings {
  agent?: string;
  expect?: string[];
  /** The words after `--`. */
  command?: string[];
  documents?: unknown;
  /** The chain that the command's set-up holds, if it holds one. */
  held?: Pick<Setup, "fields" | "measured">;
}

const AGENT_HOST = new URL("./agent-host.js", import.meta.url);

/** The agent that `--agent` or a command names, or else the chain. `isGraded` is false where no truth is read. */
export async function loadSubject(flags: SubjectFlags, isGraded = true): Promise<Subject> {
  const { defined, origin } = await loadDefined(flags, isGraded);
  return subjectOf(defined, origin);
}

export async function loadDefined(
  flags: SubjectFlags,
  isGraded = true,
): Promise<{ defined: Chain | Agent; origin?: AgentOrigin }> {
  const { agent: path, param = [], command, expect } = flags;
  if (command || expect) {
    if ((path ?? flags.chain ?? param[0]) !== undefined) {
      throw new SetupError(
        "--expect and a command after -- stand in place of a file. Leave out --agent, --chain and --param, or those.",
      );
    }
    if (!command) return { defined: await chainOfColumns(flags, expect ?? []) };
    if (command.length === 0) throw new SetupError("Give the agent's command after --, as in: -- python3 agent.py");
    if (!expect && isGraded)
      throw new SetupError("Name the columns that the agent's answer must match, as in --expect refund.");
    const { commandAgent } = await import("../program/agent/define-agent.js");
    return { defined: commandAgent(command, expect ?? []) };
  }
  if (flags.held?.fields && (path ?? flags.chain) === undefined)
    return { defined: await chainOfColumns(flags, Object.keys(flags.held.fields)) };
  if (path === undefined) return { defined: await loadChain(flags), origin: originOf(flags) };
  if (flags.chain !== undefined) throw new SetupError("Give --chain or --agent, not both.");
  return { defined: await loadAgent(path, param), origin: { path, param, host: AGENT_HOST } };
}

/** The chain that `--expect` stands for: the one that the set-up holds, or else one that is inferred from the labels. */
export async function chainOfColumns(flags: SubjectFlags, columns: readonly string[]): Promise<Chain> {
  const { chainForColumns } = await import("../program/chain/sheet/load.js");
  return chainForColumns(columns, flags, flags.held);
}

export const originOf = ({ chain: path, param }: ChainSettings): Origin => ({ path, param });

/** The chain that `--chain` and `--param` name, or else the expense chain. */
export async function loadChain({ chain: path, param = [] }: ChainSettings): Promise<Chain> {
  if (path === undefined) {
    if (param.length > 0) throw new SetupError("--param is for a chain of your own. Add --chain FILE.");
    return expenseChain();
  }
  const chain = await loadExport("chain", path, param);
  if (isChain(chain)) return withStrayErrorsCaught(chain);
  throw new SetupError(
    isAgent(chain)
      ? `${path} defines an agent. Name it with --agent, which run, study, optimize, apply, serve, check and regrade take.`
      : `${path} must end in "export default defineChain({ … }).step({ … })". See a working one with: chaingrade init DIR`,
  );
}

export async function loadAgent(path: string, param: readonly string[]): Promise<Agent> {
  const agent = await loadExport("agent", path, param);
  if (isAgent(agent)) return agent;
  throw new SetupError(
    `${path} must end in "export default defineAgent({ … })". See a working one with: chaingrade init DIR --agent`,
  );
}
