// Gives an agent the steps, examples and models of a set-up.

import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import type { ModelOpener } from "../../answer/connection.js";
import { type NamedSetup, refuseOtherProgram } from "../../answer/setup/setup.js";
import { SetupError } from "../../base/errors.js";
import { fingerprint, sha256 } from "../../base/json.js";
import { DEFAULT_TIMEOUT, LIMITS } from "../../base/limits.js";
import { inTurn } from "../../base/lists.js";
import type { AgentHost } from "../../endpoint/agent-host.js";
import { agentHost } from "../../endpoint/agent-host.js";
import { agentEnvironment } from "../../endpoint/environment.js";
import { commandLauncher, hostLauncher } from "../../endpoint/processes.js";
import { jsonSchemaOf } from "../../step/json-schema.js";
import type { TimeLimit } from "../../step/time-limit.js";
import { teach } from "../../teach/taught-setup.js";
import type { Origin } from "../source-hash.js";
import { callStepsOf } from "./call-steps.js";
import { connectStage } from "./connect.js";
import type { Agent } from "./define-agent.js";
import { type AgentProgram, agentProgram } from "./program.js";

/** An agent, with the file that it came from and the way to run that file in a process of its own. */
export interface AgentOrigin extends Origin {
  host?: URL;
}

export interface LoadedAgent {
  agent: Agent;
  origin: AgentOrigin;
  /** The mock gives an unlabelled call a placeholder, as `check` needs. */
  usesPlaceholders?: boolean;
}

export const folderOf = ({ path }: Origin): string => (path === undefined ? process.cwd() : dirname(resolve(path)));

export function hostFor({ agent, origin }: LoadedAgent): AgentHost {
  const { run, command = [], keys } = agent.definition;
  const { host, path, param = [] } = origin;
  return agentHost(({ closedAddress }) => {
    if (!run) return commandLauncher(command, folderOf(origin), keys);
    return host && path
      ? hostLauncher(host, [resolve(path), ...param], agentEnvironment(closedAddress, keys))
      : { ready: async () => run, close() {} };
  });
}

/** The set-ups of a search share one `host`. */
export async function teachAgent(loaded: LoadedAgent, setup: NamedSetup, timeLimit: TimeLimit, host = hostFor(loaded)) {
  const { agent, origin } = loaded;
  const { name, run, limits: given = {} } = agent.definition;
  refuseOtherProgram(setup, name);
  refuseChainKeys(setup);
  const steps = callStepsOf(agent, setup, timeLimit);
  const visible = steps.map((step) => step.visible);
  const taught = await teach(setup, visible, async ([stage]) => {
    throw new SetupError(
      `example needs a worked example at ${stage?.steps[0].name}. "chaingrade optimize" finds some, or write one in a set-up, under that step's example.`,
    );
  });
  const limits = {
    calls: given.calls ?? LIMITS.agentCalls,
    seconds: given.seconds ?? timeLimit.seconds ?? DEFAULT_TIMEOUT,
  };
  const connect = async (connections: ModelOpener): Promise<AgentProgram> =>
    agentProgram({
      ...taught,
      stages: await inTurn(taught.stages, (stage) => connectStage(stage, setup, connections)),
      name,
      promptsHash: definitionHash(agent, origin),
      limits,
      matchers: steps.slice(0, Object.keys(agent.definition.steps ?? {}).length).map(({ matches }) => matches),
      isCommand: !run,
      connections,
      host,
    });
  return { taught, steps, visible, limits, connect };
}

function refuseChainKeys(setup: NamedSetup): void {
  if (![setup, ...Object.values(setup.steps ?? {})].some(({ tools }) => tools === "text")) return;
  throw new SetupError("tools shapes a chain's prompts, and an agent writes its own. Leave it out.");
}

/** Gives each version of an agent's definition a log of its own. What the agent does shows only when it runs. */
export function definitionHash(
  { definition: { run, command, expect, compare, steps } }: Agent,
  { path, param = [] }: Origin,
): string {
  const file = path ? fingerprint([[readFileSync(path, "utf8").replaceAll("\r", "")], param]) : undefined;
  const source = JSON.stringify([file, run, command, expect, compare, steps], (_key, part) => {
    if (part instanceof z.ZodType) return jsonSchemaOf(part);
    return typeof part === "function" || part instanceof RegExp ? String(part) : part;
  });
  return sha256(source).slice(0, 16);
}
