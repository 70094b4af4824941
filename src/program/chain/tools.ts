import { permit } from "../../answer/permission-gate.js";
import { leaseOf } from "../../answer/task.js";
import { copyOf } from "../../base/copy.js";
import { asJson } from "../../base/json.js";
import type { Step } from "../../step/step.js";
import { callWithTimeLimit, type TimeLimit, withTimeLimit } from "../../step/time-limit.js";
import { type Tool, toolEnvelope } from "../../step/tool.js";
import { chainFault } from "../../step/user-code.js";

/** The step with only the tools that these traps offer, and with a time limit on its own code. */
export function withOfferedTools(step: Step, traps: readonly string[], timeLimit: TimeLimit): Step {
  const watched = (tool: Tool): Tool => ({
    ...tool,
    run: (args) => callWithTimeLimit(`tool ${tool.name} of step ${step.name}`, () => tool.run(args), timeLimit),
  });
  return {
    ...step,
    input: withTimeLimit(`input() of step ${step.name}`, step.input, timeLimit),
    compare: withTimeLimit(`compare() of step ${step.name}`, step.compare, timeLimit),
    tools: step.tools.filter(({ trap }) => trap === undefined || traps.includes(trap)).map(watched),
  };
}

/**
 * What later steps see of an answer. At a tool step that is each call with its result, as JSON. This is the only
 * place where a tool is run, and not even here if its `known` results are given.
 */
export async function outputOf(
  step: Step,
  answer: unknown,
  chain: readonly Step[],
  known?: readonly unknown[],
): Promise<unknown> {
  if (step.tools.length === 0) return answer;
  const calls = [];
  for (const [index, call] of toolEnvelope.parse(answer).tool_calls.entries()) {
    try {
      const { decision, tool } = permit(call.name, leaseOf(step, chain));
      if (!tool) throw new Error(`the right answer calls it, but the gate denies it (${decision})`);
      const result = known ? known[index] : await tool.run(copyOf(Object(call.arguments)));
      calls.push(Object.assign({}, call, { result: asJson(result ?? null) }));
    } catch (cause) {
      throw chainFault(`tool ${call.name} of step ${step.name}`, cause);
    }
  }
  return { tool_calls: calls };
}
