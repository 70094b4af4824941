import type { AgentEnding, AgentWork, Launcher } from "./run-agent.js";
import { runAgent } from "./run-agent.js";
import type { Endpoint } from "./server.js";
import { startEndpoint } from "./server.js";

/** The endpoint and the agent's processes. They start when they are first needed, and again after `close`. */
export interface AgentHost {
  run(text: string, work: AgentWork): Promise<AgentEnding>;
  close(): Promise<void>;
}

export function agentHost(launch: (endpoint: Endpoint) => Launcher): AgentHost {
  let started: Promise<{ endpoint: Endpoint; launcher: Launcher }> | undefined;
  return {
    async run(text, work) {
      started ??= startEndpoint().then((endpoint) => ({ endpoint, launcher: launch(endpoint) }));
      const { endpoint, launcher } = await started;
      return runAgent(endpoint, launcher, text, work);
    },
    async close() {
      const open = await started;
      started = undefined;
      open?.launcher.close();
      open?.endpoint.close();
    },
  };
}
