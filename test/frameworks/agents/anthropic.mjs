import { readFileSync } from "node:fs";
import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { z } from "zod";

const ticket = readFileSync(0, "utf8").trim();
const streams = process.argv.includes("stream");

const lookupOrder = betaZodTool({
  name: "lookup_order",
  description: "Gives an order's price.",
  inputSchema: z.object({ order: z.string() }),
  run: () => "The price is 40.",
});
const message = await new Anthropic().beta.messages.toolRunner({
  model: "claude-sonnet-4-5",
  max_tokens: 1024,
  system: "You handle refunds. Look the order up, and answer with the amount.",
  tools: [lookupOrder],
  messages: [{ role: "user", content: ticket }],
  stream: streams,
});
console.log(message.content[0].text);
