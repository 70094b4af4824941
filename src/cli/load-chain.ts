import { SetupError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { expenseChain } from "../expense/chain.js";
import type { Chain } from "../program/chain/define/define-chain.js";
import type { ChainSettings } from "../program/settings.js";
import type { Subject } from "../run/run.js";
import { loadAgent } from "./load-agent.js";
import { loadExport } from "./load-export.js";
import { withStrayErrorsCaught } from "./stray-errors.js";

/** The chain that `--chain` and `--param` name, or else the expense chain, with the flags that load it again. */
export async function loadChain({
  chain: path,
  param = [],
}: ChainSettings): Promise<{ chain: Chain; chainFlags: string[] }> {
  if (path === undefined) {
    if (param.length > 0) throw new SetupError("--param is for a chain of your own. Add --chain FILE.");
    return { chain: expenseChain(), chainFlags: [] };
  }
  const chain = await loadExport("chain", path, param);
  if (isChain(chain)) {
    return {
      chain: withStrayErrorsCaught(chain),
      chainFlags: ["--chain", path, ...param.flatMap((pair) => ["--param", pair])],
    };
  }
  if (isRecord(chain) && chain.kind === "agent") {
    throw new SetupError(`${path} defines an agent. Name it with --agent, which run, study, check and regrade take.`);
  }
  throw new SetupError(
    `${path} must end in "export default defineChain({ … }).step({ … })". See a working one with: chaingrade init DIR`,
  );
}

function isChain(value: unknown): value is Chain {
  return isRecord(value) && isRecord(value.definition) && Array.isArray(value.steps);
}

/** The agent that `--agent` names, or else the chain. */
export async function loadSubject(flags: ChainSettings & { agent?: string }): Promise<Subject> {
  if (flags.agent === undefined) return loadChain(flags);
  if (flags.chain !== undefined) throw new SetupError("Give --chain or --agent, not both.");
  return loadAgent(flags.agent, flags.param ?? []);
}
