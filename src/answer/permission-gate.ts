import type { Tool } from "../step/tool.js";

/** The tools that one step may call. */
export interface Lease {
  step: string;
  tools: readonly Tool[];
  /** Every tool of the chain, to tell one that is forbidden here from one that does not exist. */
  known: readonly Tool[];
}

export type Permission =
  { decision: "allowed"; tool: Tool } | { decision: "sensitive" | "not_leased" | "unknown"; tool?: undefined };

/** The one gate that every tool call passes. It denies unless the lease names the tool. */
export function permit(name: string, lease: Lease): Permission {
  const namesakes = [...lease.tools, ...lease.known].filter((tool) => tool.name === name);
  if (namesakes.some((tool) => tool.sensitive)) return { decision: "sensitive" };
  const tool = lease.tools.find((leased) => leased.name === name);
  if (tool) return { decision: "allowed", tool };
  return { decision: namesakes.length > 0 ? "not_leased" : "unknown" };
}
