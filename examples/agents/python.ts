// Measures the agent in refund_agent.py, which needs `pip install openai`.
//
//   chaingrade run --agent examples/agents/python.ts --documents examples/agents/tickets.csv --model granite3.3:2b
import { defineAgent, z } from "chaingrade";

export default defineAgent<{ intent: string; refund: number }>({
  name: "refunds-python",
  command: ["python3", "refund_agent.py"],
  expect: (truth) => ({ refund: truth.refund }),
  steps: {
    triage: {
      match: "Sort the ticket",
      schema: z.object({ intent: z.enum(["refund", "question"]) }),
      expect: (_call, truth) => ({ intent: truth.intent }),
    },
    read_item: {
      match: "Read the item",
      schema: z.object({ price: z.number(), sealed: z.boolean() }),
      expect: ({ last }) => ({ price: Number(/\$(\d+)/.exec(last)?.[1]), sealed: last.includes("sealed") }),
    },
  },
});
