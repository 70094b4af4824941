import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { notQuick } from "./quick.js";

const FIXED = {
  "/api/version": { version: "0.24.0" },
  "/api/tags": { models: [{ name: "small:latest", digest: "1" }] },
  "/api/ps": { models: [] },
  "/v1/models": { data: [{ id: "small" }] },
};

/** Arguments that are given as text are sent as they are, so that a test can put long integers in them. */
const jsonOf = (given) => (typeof given === "string" ? given : JSON.stringify(given));
const piecesOf = (text = "") => text.match(/.{1,7}/gsu) ?? [];

/** Each gives the events of a stream, and the whole reply. */
export const WRITERS = {
  "/api/chat"({ text = "", thinking, calls, stop = "stop", extra }) {
    const tool_calls = calls?.map(({ id, name }, index) => ({
      id,
      function: { index, name, arguments: `<${index}>` },
    }));
    const line = (message, fields) =>
      `${JSON.stringify({ model: "small", created_at: "2026-01-01T00:00:00Z", message: { role: "assistant", ...message }, ...fields })}\n`.replace(
        /"<(\d+)>"/g,
        (_all, index) => jsonOf(calls[index].arguments),
      );
    const end = {
      done: true,
      done_reason: stop,
      total_duration: 9,
      prompt_eval_count: 50,
      eval_count: 7,
      eval_duration: 5,
      ...extra,
    };
    return {
      type: "application/x-ndjson",
      events: [
        ...piecesOf(thinking).map((piece) => line({ content: "", thinking: piece }, { done: false })),
        ...piecesOf(text).map((content) => line({ content }, { done: false })),
        line({ content: "", tool_calls }, end),
      ],
      whole: line({ content: text, thinking, tool_calls }, end),
    };
  },
  "/v1/chat/completions"({ text = "", thinking, calls, stop = calls ? "tool_calls" : "stop", extra }, body) {
    const head = { id: "chatcmpl-1", created: 1, model: "small", system_fingerprint: "b1" };
    const usage = { prompt_tokens: 50, completion_tokens: 7, total_tokens: 57 };
    const tool_calls = calls?.map(({ id, name, arguments: given }) => ({
      id,
      type: "function",
      function: { name, arguments: jsonOf(given) },
    }));
    const event = (fields) => `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...fields })}\n\n`;
    const delta = (fields, finish_reason = null) => event({ choices: [{ index: 0, delta: fields, finish_reason }] });
    const message = { role: "assistant", content: text || null, reasoning_content: thinking, tool_calls };
    return {
      type: "text/event-stream",
      events: [
        delta({ role: "assistant", content: "" }),
        ...piecesOf(thinking).map((piece) => delta({ reasoning_content: piece })),
        ...piecesOf(text).map((content) => delta({ content })),
        ...(tool_calls ?? []).flatMap(({ function: { name, arguments: json }, ...call }, index) => [
          delta({ tool_calls: [{ index, ...call, function: { name, arguments: "" } }] }),
          ...piecesOf(json).map((piece) => delta({ tool_calls: [{ index, function: { arguments: piece } }] })),
        ]),
        delta({}, stop),
        body.stream_options?.include_usage ? event({ choices: [], usage }) : "",
        "data: [DONE]\n\n",
      ],
      whole: JSON.stringify({
        ...head,
        object: "chat.completion",
        choices: [{ index: 0, message, finish_reason: stop, ...extra }],
        usage,
      }),
    };
  },
};

/**
 * A model server on loopback that speaks both APIs, streamed or not as it is asked. `say(body, response)` gives each reply
 * as `{ text, thinking, calls }`, or answers by itself and gives nothing. A stream waits for `pause` after its first word.
 */
export async function chatServer(say, port = 0) {
  notQuick();
  const requests = [];
  const server = createServer(async (request, response) => {
    let text = "";
    for await (const part of request.setEncoding("utf8")) text += part;
    const body = text && JSON.parse(text);
    const send = (json, status = 200) => response.writeHead(status, { "content-type": "application/json" }).end(json);
    if (FIXED[request.url]) return send(JSON.stringify(FIXED[request.url]));
    if (request.url === "/api/show")
      return body.model === "small"
        ? send('{"capabilities":["completion","tools","thinking"]}')
        : send('{"error":"model not found"}', 404);
    requests.push({ url: request.url, headers: request.headers, body, text });
    const reply = await say(body, response);
    if (!reply) return;
    const { type, events, whole } = WRITERS[request.url](reply, body);
    if (!(body.stream ?? request.url === "/api/chat")) return send(whole);
    response.writeHead(200, { "content-type": type }).write(events.slice(0, 2).join(""));
    await reply.pause;
    response.end(events.slice(2).join(""));
  });
  // A command in the same process can hold up this server for seconds, and must not then find its connection closed.
  server.keepAliveTimeout = 600_000;
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  const { port: own } = server.address();
  return { host: `http://127.0.0.1:${own}`, port: own, requests, close };
}
