// A shop's refund agent, with a branch, parallel calls and a tool loop; its labelled tickets; and models that it can call.
import { createServer } from "node:http";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { Ollama } from "ollama";
import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { randomFor } from "../../src/base/random.js";
import { defineAgent, z } from "../../src/index.js";
import { WRITERS } from "./chat-server.js";
import { json } from "./fake-server.js";
import { notQuick } from "./quick.js";

const feeFor = (order) => order % 7;
const FEE = {
  name: "fee",
  description: "An order's fee",
  parameters: { type: "object", properties: { order: { type: "number" } } },
};
const opening = (system, user) => [
  { role: "system", content: system },
  { role: "user", content: user },
];

/** Each gives `ask(system, user, withTool)`, which runs the tool loop and returns the last text. */
export const CLIENTS = {
  openai:
    ({ baseURL }, stream) =>
    async (system, user, withTool) => {
      const { completions } = new OpenAI({ baseURL, apiKey: "sk-secret", maxRetries: 0 }).chat;
      for (const messages = opening(system, user); ; ) {
        const body = { model: "theirs", messages, tools: withTool && [{ type: "function", function: FEE }] };
        const { message } = (await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body)))
          .choices[0];
        if (!message.tool_calls?.length) return message.content;
        const results = message.tool_calls.map(({ id, function: call }) => ({
          role: "tool",
          tool_call_id: id,
          content: String(feeFor(JSON.parse(call.arguments).order)),
        }));
        messages.push(message, ...results);
      }
    },
  ollama:
    ({ ollamaHost: host }, stream) =>
    async (system, user, withTool) => {
      for (const messages = opening(system, user); ; ) {
        const reply = await new Ollama({ host }).chat({
          model: "theirs",
          messages,
          stream,
          tools: withTool && [{ type: "function", function: FEE }],
        });
        const message = { role: "assistant", content: "", tool_calls: [] };
        for await (const { message: part } of stream ? reply : [reply]) {
          message.content += part.content;
          message.tool_calls.push(...(part.tool_calls ?? []));
        }
        if (message.tool_calls.length === 0) return message.content;
        messages.push(
          message,
          ...message.tool_calls.map(({ function: call }) => ({
            role: "tool",
            content: String(feeFor(call.arguments.order)),
          })),
        );
      }
    },
  ai:
    ({ baseURL }, stream) =>
    async (system, prompt, withTool) => {
      const model = createOpenAICompatible({ name: "local", baseURL })("theirs");
      const tools = withTool && {
        fee: tool({ inputSchema: z.object({ order: z.number() }), execute: ({ order }) => String(feeFor(order)) }),
      };
      return (
        await (stream ? streamText : generateText)({
          model,
          system,
          prompt,
          tools,
          stopWhen: stepCountIs(5),
          maxRetries: 0,
        })
      ).text;
    },
};

export async function handleTicket(ticket, ask) {
  const { intent } = JSON.parse(await ask("Sort the ticket.", ticket));
  if (intent === "question") return { refund: 0 };
  const [first, ...items] = ticket.split("\n");
  const verdicts = await Promise.all(items.map((item) => ask("Is this item refundable?", item)));
  const value = items.reduce((sum, item, at) => sum + (verdicts[at] === "YES" ? Number(/\d+/.exec(item)) : 0), 0);
  const refund = value - Number(await ask("Look up the fee.", first, true));
  return { refund, note: await ask("Write a short note.", `We refund ${refund}.`) };
}

export const tickets = (count) =>
  Array.from({ length: count }, (_, index) => {
    const random = randomFor("ticket", index);
    const [order, intent] = [100 + index, index % 4 === 3 ? "question" : "refund"];
    const items = Array.from({ length: random.int(1, 3) }, () => ({
      price: random.int(2, 9) * 10,
      isOpened: random.next() < 0.3,
    }));
    const lines = items.map(({ price, isOpened }) => `$${price}, ${isOpened ? "opened" : "sealed"}`);
    const value = items.reduce((sum, { price, isOpened }) => sum + (isOpened ? 0 : price), 0);
    return {
      text: [`Order ${order}: a ${intent}`, ...lines].join("\n"),
      truth: { intent, order, refund: intent === "refund" ? value - feeFor(order) : 0 },
    };
  });

export const STEPS = {
  triage: {
    match: "Sort the ticket",
    schema: z.object({ intent: z.enum(["refund", "question"]) }),
    expect: (_call, { intent }) => ({ intent }),
  },
  eligible: {
    match: /refundable/,
    schema: z.enum(["YES", "NO"]),
    expect: ({ last }) => (last.includes("opened") ? "NO" : "YES"),
  },
  look_up: {
    match: ({ tools, messages }) => tools.length > 0 && messages.at(-1).role !== "tool",
    expect: (_call, { order }) => ({ tool_calls: [{ name: "fee", arguments: { order } }] }),
  },
  fee: { match: "Look up the fee", schema: z.number(), expect: ({ last }) => Number(last) },
  reply: { match: "Write a short note" },
};

export const shopAgent = ({ client = "openai", stream = false, docs = 4, ...definition } = {}) =>
  defineAgent({
    name: "shop",
    cases: tickets(docs),
    run: (text, context) => handleTicket(text, CLIENTS[client](context, stream)),
    expect: ({ refund }) => ({ refund }),
    steps: STEPS,
    ...definition,
  });

/** The step that a prompt is at, with its right reply and a wrong one that loses the document. */
function repliesTo(messages) {
  const [system, user] = messages.map(({ content }) => content);
  const last = messages.at(-1);
  if (system.includes("verdict")) return { step: "verifier", right: '{"reason":"fine","verdict":"pass"}' };
  const either = (step, isFirst, one, other) => ({ step, right: isFirst ? one : other, wrong: isFirst ? other : one });
  if (system.includes("Sort"))
    return either("triage", user.includes("refund"), '{"intent":"refund"}', '{"intent":"question"}');
  if (system.includes("refundable")) return either("eligible", user.includes("sealed"), "YES", "NO");
  if (system.includes("note")) return { step: "reply", right: "Here you are." };
  if (last.role === "tool" || last.resultOf)
    return either("fee", true, last.content, String(Number(last.content) + 100));
  const call = (order) => ({ toolCalls: [{ name: "fee", arguments: { order } }] });
  const order = Number(/\d+/.exec(user));
  return either("look_up", true, call(order), call(order + 1));
}

const asReply = (said) => (typeof said === "string" ? { text: said } : { text: "", ...said });

/** `say({ step, right, wrong, request })` may give another reply than the right one. */
export function shopModel(say = () => undefined, name = "shop-model") {
  const requests = [];
  const chat = async (request) => {
    requests.push(request);
    const replies = repliesTo(request.messages);
    return {
      promptTokens: 10,
      outputTokens: 5,
      seconds: 1,
      ...asReply((await say({ ...replies, request })) ?? replies.right),
    };
  };
  return { name, requests, chat };
}

/** The same model behind both APIs. */
export async function shopServer(say = () => undefined) {
  notQuick();
  const requests = [];
  const fixed = {
    "/api/version": { version: "0.24.0" },
    "/api/tags": { models: ["shop", "theirs"].map((name) => ({ name: `${name}:latest`, digest: name })) },
    "/api/show": {},
    "/v1/models": { data: [{ id: "shop" }] },
    "/v1/embeddings": { data: [{ embedding: [0.5] }] },
  };
  const server = createServer(async (request, response) => {
    const text = (await request.setEncoding("utf8").toArray()).join("");
    if (fixed[request.url]) return json(response, 200, fixed[request.url]);
    const body = JSON.parse(text);
    requests.push({ body, headers: request.headers });
    const replies = repliesTo(body.messages);
    const { text: content, toolCalls: calls = [] } = asReply((await say({ ...replies, body })) ?? replies.right);
    const withIds = calls.length > 0 ? calls.map((call) => ({ id: "c", ...call })) : undefined;
    const { type, events, whole } = WRITERS[request.url]({ text: content, calls: withIds }, body);
    if (!(body.stream ?? request.url === "/api/chat")) return json(response, 200, JSON.parse(whole));
    response.writeHead(200, { "content-type": type }).end(events.join(""));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { host: `http://127.0.0.1:${server.address().port}`, requests };
}

export const post = (url, body) => fetch(url, { method: "POST", body: JSON.stringify(body) });

/** An agent that makes one call, and answers with the text of its reply. */
export const oneCall = (step, definition = {}, body = {}) =>
  defineAgent({
    name: "one",
    cases: [{ text: "A document.", truth: null }],
    async run(content, { baseURL }) {
      const response = await post(`${baseURL}/chat/completions`, { messages: [{ role: "user", content }], ...body });
      return { said: (await response.json()).choices[0].message.content };
    },
    expect: () => ({ said: "YES" }),
    steps: { only: { match: "document", ...step } },
    ...definition,
  });
