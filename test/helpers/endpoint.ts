import { defineAgent, ollama, openai } from "../../src/index.js";
import { graded } from "./agents.js";
import { chatServer } from "./chat-server.js";

const SERVERS = { ollama, openai };

/** Runs `code(address)` as an agent in front of a scripted server. Gives what it returned, and what the server got. */
export async function asAgent(api, say, code, options = {}) {
  const server = await chatServer(say);
  let result = {};
  const run = async (_text, address) => {
    result = await code({ ...address, server }).then(
      (value) => ({ value }),
      (error) => ({ error }),
    );
    return "done";
  };
  const agent = defineAgent({
    name: "a",
    cases: [{ text: "A document.", truth: 1 }],
    run,
    expect: () => "done",
    limits: { calls: 10_000 },
  });
  const measured = await graded(SERVERS[api]({ model: "small", host: server.host }), { agent, ...options }).catch(
    (error) => ({ error }),
  );
  if (result.error) throw result.error;
  return { ...measured, value: result.value, requests: server.requests };
}

export async function send(url, body, init = {}) {
  const response = await fetch(url, {
    method: "POST",
    body: typeof body === "string" ? body : JSON.stringify(body),
    ...init,
  });
  const text = await response.text();
  const isJson = response.headers.get("content-type") === "application/json";
  return { status: response.status, text, json: isJson ? JSON.parse(text) : undefined };
}

const PIXEL = "data:image/png;base64,";
const functionTools = (tools) => tools.map((tool) => ({ type: "function", function: tool }));

/**
 * Each API: its route, how it spells a conversation, and what its real client makes of a reply. A conversation is
 * `{ system, tools, turns }`, and each turn is `{ parts, thinking, calls }`, whose calls have their results.
 */
export const APIS = {
  chat: {
    route: "/v1/chat/completions",
    body: ({ system, tools, turns }) => ({
      tools: functionTools(tools),
      messages: [
        { role: "system", content: system },
        ...turns.flatMap(({ parts, thinking, calls }) => [
          {
            role: "user",
            content: parts.map(({ text, image }) =>
              image ? { type: "image_url", image_url: { url: PIXEL + image } } : { type: "text", text },
            ),
          },
          {
            role: "assistant",
            reasoning_content: thinking,
            tool_calls: calls.map(({ id, name, json }) => ({
              id,
              type: "function",
              function: { name, arguments: json },
            })),
          },
          ...calls.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result })),
        ]),
      ],
    }),
    async ask({ baseURL }, body, stream) {
      const { completions } = new (await import("openai")).default({ baseURL, apiKey: "x", maxRetries: 0 }).chat;
      const { message } = (await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body)))
        .choices[0];
      return {
        text: message.content ?? "",
        calls: message.tool_calls?.map(({ id, function: call }) => [id, call.name, JSON.parse(call.arguments)]),
      };
    },
  },
  responses: {
    route: "/v1/responses",
    body: ({ system, tools, turns }) => ({
      instructions: system,
      tools: tools.map((tool) => ({ type: "function", ...tool })),
      input: turns.flatMap(({ parts, thinking, calls }) => [
        {
          role: "user",
          content: parts.map(({ text, image }) =>
            image ? { type: "input_image", image_url: PIXEL + image } : { type: "input_text", text },
          ),
        },
        { type: "reasoning", summary: [{ type: "summary_text", text: thinking }] },
        ...calls.map(({ id, name, json }) => ({ type: "function_call", call_id: id, name, arguments: json })),
        ...calls.map(({ id, result }) => ({ type: "function_call_output", call_id: id, output: result })),
      ]),
    }),
    async ask({ baseURL }, body, stream) {
      const { responses } = new (await import("openai")).default({ baseURL, apiKey: "x", maxRetries: 0 });
      const { output } = await (stream ? responses.stream(body).finalResponse() : responses.create(body));
      const calls = output
        .filter(({ type }) => type === "function_call")
        .map((call) => [call.call_id, call.name, JSON.parse(call.arguments)]);
      return { text: output.find(({ type }) => type === "message")?.content[0].text ?? "", calls: calls[0] && calls };
    },
  },
  anthropic: {
    route: "/v1/messages",
    body: ({ system, tools, turns }) => ({
      system,
      max_tokens: 100,
      tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })),
      messages: turns.flatMap(({ parts, thinking, calls }) => [
        {
          role: "user",
          content: parts.map(({ text, image }) =>
            image
              ? { type: "image", source: { type: "base64", media_type: "image/png", data: image } }
              : { type: "text", text },
          ),
        },
        {
          role: "assistant",
          content: [
            { type: "thinking", thinking, signature: "s" },
            ...calls.map(({ id, name, json }) => ({ type: "tool_use", id, name, input: JSON.parse(json) })),
          ],
        },
        {
          role: "user",
          content: calls.map(({ id, result }) => ({ type: "tool_result", tool_use_id: id, content: result })),
        },
      ]),
    }),
    async ask({ ollamaHost }, body, stream) {
      const { messages } = new (await import("@anthropic-ai/sdk")).default({
        baseURL: ollamaHost,
        apiKey: "x",
        maxRetries: 0,
      });
      const { content } = await (stream ? messages.stream(body).finalMessage() : messages.create(body));
      const calls = content.filter(({ type }) => type === "tool_use").map(({ id, name, input }) => [id, name, input]);
      return { text: content[0].text ?? "", calls: calls[0] && calls };
    },
  },
  ollama: {
    route: "/api/chat",
    body: ({ system, tools, turns }) => ({
      stream: false,
      tools: functionTools(tools),
      messages: [
        { role: "system", content: system },
        ...turns.flatMap(({ parts, thinking, calls }) => [
          ...parts.map(({ text = "", image }) => ({ role: "user", content: text, images: image && [image] })),
          {
            role: "assistant",
            thinking,
            tool_calls: calls.map(({ id, name, json }) => ({ id, function: { name, arguments: JSON.parse(json) } })),
          },
          ...calls.map(({ id, name, result }) => ({
            role: "tool",
            tool_call_id: id,
            tool_name: name,
            content: result,
          })),
        ]),
      ],
    }),
    async ask({ ollamaHost }, body, stream) {
      const reply = await new (await import("ollama")).Ollama({ host: ollamaHost }).chat({ ...body, stream });
      const messages = [];
      for await (const { message } of stream ? reply : [reply]) messages.push(message);
      const calls = messages.flatMap(({ tool_calls = [] }) =>
        tool_calls.map(({ id, function: call }) => [id, call.name, call.arguments]),
      );
      return { text: messages.map(({ content }) => content).join(""), calls: calls[0] && calls };
    },
  },
};

export const PAIRS = Object.keys(APIS).flatMap((from) => Object.keys(SERVERS).map((to) => ({ from, to })));

export const LOOKUP = {
  name: "lookup",
  description: "Finds an order.",
  parameters: { type: "object", properties: { n: { type: "integer" } }, required: ["n"] },
};

const CONVERSATION = {
  system: "Be brief.",
  tools: [LOOKUP],
  turns: [
    {
      parts: [{ text: "Hello" }],
      thinking: "Hm.",
      calls: [{ id: "abc123def", name: "lookup", json: '{"n":777}', result: "Found." }],
    },
  ],
};

export const requestIn = (api, conversation = CONVERSATION) => ({ model: "large", ...APIS[api].body(conversation) });
