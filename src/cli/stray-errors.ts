import { AsyncLocalStorage } from "node:async_hooks";
import type { Chain } from "../program/chain/define/define-chain.js";
import type { Tool } from "../step/tool.js";
import { chainFault } from "../step/user-code.js";
import { failWith } from "./fail.js";

const origin = new AsyncLocalStorage<string>();

function failAsChainError(error: unknown): never {
  process.exit(failWith(chainFault(`${origin.getStore() ?? "code"}, in the background,`, error)));
}

/**
 * A chain's code can throw where nothing awaits it, as from a timer. That ends the command as the chain's fault, and
 * names the tool that started it. Tracing slows every promise, so only a chain of the user's own gets it.
 */
export function withStrayErrorsCaught(chain: Chain): Chain {
  process.off("uncaughtException", failAsChainError).on("uncaughtException", failAsChainError);
  const steps = chain.steps.map((step) => {
    const traced = (tool: Tool): Tool => ({
      ...tool,
      run: (args) => origin.run(`tool ${tool.name} of step ${step.visible.name}`, () => tool.run(args)),
    });
    return { ...step, visible: { ...step.visible, tools: step.visible.tools.map(traced) } };
  });
  return { ...chain, steps };
}
