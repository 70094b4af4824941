import { readFileSync } from "node:fs";
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const ticket = readFileSync(0, "utf8").trim();
const streams = process.argv.includes("stream");

const result = await (streams ? streamText : generateText)({
  model: process.argv.includes("anthropic") ? anthropic("claude-sonnet-4-5") : openai("gpt-5"),
  system: "You handle refunds. Look the order up, and answer with the amount.",
  prompt: ticket,
  tools: {
    lookup_order: tool({
      description: "Gives an order's price.",
      inputSchema: z.object({ order: z.string() }),
      execute: async () => "The price is 40.",
    }),
  },
  stopWhen: stepCountIs(5),
});
console.log(await result.text);
