// Measures the agent in refund-agent.ts, which needs `npm install openai`.
//
//   chaingrade check --agent examples/agents/refunds.ts --documents examples/agents/tickets.csv
//   chaingrade run --agent examples/agents/refunds.ts --documents examples/agents/tickets.csv --model granite3.3:2b
import { defineAgent, z } from "chaingrade";
import { handleTicket } from "./refund-agent.js";

export default defineAgent<{ intent: string; refund: number }>({
  name: "refunds",
  run: (text, { baseURL }) => handleTicket(text, baseURL),
  expect: (truth) => ({ refund: truth.refund }),
  steps: {
    triage: {
      match: "Sort the ticket",
      schema: z.object({ intent: z.enum(["refund", "question"]) }),
      expect: (_call, truth) => ({ intent: truth.intent }),
    },
    eligible: {
      match: "Is this item refundable",
      schema: z.enum(["YES", "NO"]),
      expect: (call) => (call.last.includes("opened") ? "NO" : "YES"),
    },
    reply: { match: "Write a short note" },
  },
});
