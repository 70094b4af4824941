import { permit } from "../answering/permission-gate.js";
import { leaseOf } from "../answering/task.js";
import { copyOf } from "../base/copy.js";
import { asJson } from "../base/json.js";
import type { AgentStep } from "../chain/agent-step.js";
import { chainFault } from "../chain/chain-error.js";
import { type Patience, patiently, withPatience } from "../chain/patience.js";
import { type Tool, toolEnvelope } from "../chain/tool.js";

/** The step with the tools that a run of these traps offers, and no code of its own that can hold it up for ever. */
export function withOfferedTools(step: AgentStep, traps: readonly string[], patience: Patience): AgentStep {
  const watched = (tool: Tool): Tool => ({
    ...tool,
    run: (args) => patiently(`tool ${tool.name} of step ${step.name}`, () => tool.run(args), patience),
  });
  return {
    ...step,
    input: withPatience(`input() of step ${step.name}`, step.input, patience),
    compare: withPatience(`compare() of step ${step.name}`, step.compare, patience),
    tools: step.tools.filter(({ trap }) => trap === undefined || traps.includes(trap)).map(watched),
  };
}

/**
 * What later steps see of an answer. At a tool step that is each call with its result, as JSON. This is the only
 * place where a tool is run, and not even here if its `known` results are given.
 */
export async function outputOf(
  step: AgentStep,
  answer: unknown,
  chain: readonly AgentStep[],
  known?: readonly unknown[],
): Promise<unknown> {
  if (step.tools.length === 0) return answer;
  const calls = [];
  for (const [index, call] of toolEnvelope.parse(answer).tool_calls.entries()) {
    try {
      const { decision, tool } = permit(call.name, leaseOf(step, chain));
      if (!tool) throw new Error(`the right answer calls it, but the gate denies it (${decision})`);
      const result = known ? known[index] : await tool.run(copyOf(Object(call.arguments)));
      calls.push({ ...call, result: asJson(result ?? null) });
    } catch (cause) {
      throw chainFault(`tool ${call.name} of step ${step.name}`, cause);
    }
  }
  return { tool_calls: calls };
}
