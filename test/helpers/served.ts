import { onTestFinished } from "vitest";
import { serve } from "../../src/index.js";
import { send } from "./endpoint.js";
import { notQuick } from "./quick.js";

export async function served(options) {
  notQuick();
  const server = await serve({ port: 0, ...options });
  onTestFinished(server.close);
  return { ...server, ollamaHost: server.baseURL.replace(/\/v1$/, "") };
}

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
export const REFUND = {
  name: "refund",
  description: "Pays.",
  parameters: object({ order: { type: "string" }, amount: { type: "number" } }),
};
export const WIPE = { name: "wipe", description: "Deletes all.", parameters: object({}) };
export const asFormat = (schema) => ({ response_format: { type: "json_schema", json_schema: { name: "a", schema } } });

/** One request of an agent, to a model that gives these replies in turn, and then the last again. */
export async function exchange(replies, fields = {}, options = {}) {
  const requests = [];
  const model = {
    name: "m",
    async chat(request) {
      const reply = replies[Math.min(requests.push(request), replies.length) - 1];
      return typeof reply === "string" ? { text: reply } : { text: "", ...reply };
    },
  };
  const { baseURL } = await served({ model, ...options });
  const tools = [REFUND, WIPE].map((tool) => ({ type: "function", function: tool }));
  const { json, text } = await send(`${baseURL}/chat/completions`, {
    messages: [{ role: "user", content: "Help me." }],
    tools,
    ...fields,
  });
  const { message, finish_reason: finish } = json.choices[0];
  const calls = message.tool_calls?.map(({ function: call }) => [call.name, JSON.parse(call.arguments)]);
  return { requests, text: message.content, calls, finish, message, raw: text };
}
