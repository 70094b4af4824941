import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { SetupError } from "../base/errors.js";
import { fingerprint, isRecord } from "../base/json.js";
import type { Agent } from "../program/agent/define-agent.js";
import { loadExport } from "./load-export.js";

const HOST = new URL("./agent-host.js", import.meta.url);

export async function importAgent(path: string, param: readonly string[]): Promise<Agent> {
  const agent = await loadExport("agent", path, param);
  if (isAgent(agent)) return agent;
  throw new SetupError(
    `${path} must end in "export default defineAgent({ … })". See a working one with: chaingrade init DIR --agent`,
  );
}

const isAgent = (value: unknown): value is Agent => isRecord(value) && value.kind === "agent";

/** The agent in a file, with the flags that load it again. */
export async function loadAgent(
  path: string,
  param: readonly string[],
): Promise<{ agent: Agent; chainFlags: string[] }> {
  const agent = await importAgent(path, param);
  const folder = dirname(resolve(path));
  const file = {
    folder,
    hash: fingerprint([[readFileSync(path, "utf8").replaceAll("\r", "")], param]),
    launcher: async () => (await import("../endpoint/processes.js")).hostLauncher(HOST, [resolve(path), ...param]),
  };
  return { agent: { ...agent, file }, chainFlags: ["--agent", path, ...param.flatMap((pair) => ["--param", pair])] };
}
