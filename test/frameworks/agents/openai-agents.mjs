import { readFileSync } from "node:fs";
import { Agent, run, tool } from "@openai/agents";
import { z } from "zod";

const ticket = readFileSync(0, "utf8").trim();
const streams = process.argv.includes("stream");

const lookupOrder = tool({
  name: "lookup_order",
  description: "Gives an order's price.",
  parameters: z.object({ order: z.string() }),
  execute: async () => "The price is 40.",
});
const agent = new Agent({
  name: "Refunds",
  instructions: "You handle refunds. Look the order up, and answer with the amount.",
  tools: [lookupOrder],
  outputType: z.object({ refund: z.number() }),
});
const result = await run(agent, ticket, { stream: streams });
await result.completed;
console.log(JSON.stringify(result.finalOutput));
