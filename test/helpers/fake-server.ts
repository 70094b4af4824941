import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { perfectOn } from "./agents.js";
import { notQuick } from "./quick.js";

export const json = (response, status, body) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
export const line = (content) =>
  `${JSON.stringify({ model: "fake", message: { role: "assistant", content }, done: false })}\n`;
export const streaming = (response) => response.writeHead(200, { "content-type": "application/x-ndjson" });

/** How each API says the same things. */
const DIALECTS = {
  ollama: {
    start: streaming,
    text: line,
    error: (message) => ({ error: message }),
    frame: (value) => `${JSON.stringify(value)}\n`,
    end({ stop = "stop", calls = [], thinking, tokens = [100, 20] } = {}) {
      const message = {
        role: "assistant",
        content: "",
        thinking,
        tool_calls: calls.map((call) => ({ function: call })),
      };
      const usage = {
        prompt_eval_count: tokens[0],
        eval_count: tokens[1],
        prompt_eval_duration: 1e8,
        eval_duration: 4e8,
        total_duration: 9e9,
        load_duration: 1e9,
      };
      return this.frame({ model: "fake", message, done: true, done_reason: stop, ...usage });
    },
  },
  openai: {
    start: (response) => response.writeHead(200, { "content-type": "text/event-stream" }),
    text(content) {
      return this.frame({ choices: [{ delta: { content } }] });
    },
    error: (message) => ({ error: { message } }),
    frame: (value) => `data: ${JSON.stringify(value)}\n\n`,
    end({ stop = "stop", calls = [], thinking, tokens = [100, 20] } = {}) {
      // Arguments arrive in pieces.
      const pieces = calls.flatMap(({ name, arguments: args }, index) => [
        { index, function: { name, arguments: JSON.stringify(args).slice(0, 4) } },
        { index, function: { arguments: JSON.stringify(args).slice(4) } },
      ]);
      const events = [
        ...pieces.map((piece) => ({ choices: [{ delta: { tool_calls: [piece] } }] })),
        { choices: [{ delta: { reasoning_content: thinking }, finish_reason: stop }] },
        { choices: [], usage: { prompt_tokens: tokens[0], completion_tokens: tokens[1] } },
      ];
      return `${events.map(this.frame).join("")}data: [DONE]\n\n`;
    },
  },
};

/** The perfect answer to each prompt of the first documents, by instructions and data. */
async function answerKey(docs) {
  const key = [];
  for (const hard of [false, true]) {
    for (let id = 1; id <= docs; id++) {
      for (const { step, input, expected } of (await perfectOn(id, { hard })).turns) {
        key.push({
          id,
          step: step.name,
          instructions: step.instructions,
          data: step.data(input),
          answer: expected.answer,
        });
      }
    }
  }
  return key;
}

const answerKeys = new Map();

/**
 * A model server on loopback that answers like a perfect agent. `onChat(call, response)` sees each call of a run
 * first, and takes it over by returning something truthy.
 */
export async function fakeServer({ onChat, onWarmUp, routes = {}, docs = 10, openaiRoot = "/v1" } = {}) {
  notQuick();
  if (!answerKeys.has(docs)) answerKeys.set(docs, await answerKey(docs));
  const key = answerKeys.get(docs);
  const state = { calls: [], requests: [], open: 0, mostOpen: 0, version: "0.24.0", digest: "abc123" };
  const fixed = () => ({
    "/api/version": { version: state.version },
    "/api/tags": {
      models: ["fake:latest", "hf.co/a/b:Q4"].map((name, at) => ({ name, digest: state.digest && state.digest + at })),
    },
    "/api/show": { capabilities: ["completion", "tools"], model_info: { "llama.context_length": 8192 } },
    "/api/ps": { models: [] },
    [`${openaiRoot}/models`]: { data: [{ id: "fake" }] },
    ...routes,
  });

  const server = createServer(async (request, response) => {
    let text = "";
    for await (const part of request.setEncoding("utf8")) text += part;
    const body = text ? JSON.parse(text) : undefined;
    state.requests.push({ url: request.url, headers: request.headers, body });
    const route = fixed()[request.url];
    if (route) return json(response, 200, typeof route === "function" ? route(body) : route);
    const dialect = { "/api/chat": DIALECTS.ollama, [`${openaiRoot}/chat/completions`]: DIALECTS.openai }[request.url];
    if (!dialect) return response.writeHead(404).end("404 page not found");
    if (body.messages.length === 0) return json(response, 200, { done: true, done_reason: "unload" });
    const say = (content, ending) => dialect.start(response).end(dialect.text(content) + dialect.end(ending));
    if ((body.options?.num_predict ?? body.max_tokens) === 1) {
      return onWarmUp?.(response) || say("Hi", { stop: "length" });
    }

    const [system, user] = body.messages.map(({ content }) => content);
    const known = key.find(({ instructions, data }) => system.includes(instructions) && data === user);
    const step = key.find(({ instructions }) => system.includes(instructions))?.step;
    const call = {
      body,
      step,
      id: known?.id,
      right: structuredClone(known?.answer),
      isVerifier: system.includes("verdict"),
      say,
      dialect,
    };
    state.calls.push(call);
    state.mostOpen = Math.max(state.mostOpen, ++state.open);
    response.on("close", () => state.open--);
    if (await onChat?.(call, response, state.calls.length)) return;
    if (call.isVerifier) return say('{"reason": "fine", "verdict": "pass"}');
    return body.tools ? say("", { calls: call.right.tool_calls }) : say(JSON.stringify(call.right ?? "no idea"));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  return Object.assign(state, { host: `http://127.0.0.1:${server.address().port}`, close });
}
