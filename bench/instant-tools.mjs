// A model server that answers at once over Chat Completions, and a client that costs little beside it.
import { once } from "node:events";
import { Agent, createServer, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const PARAMETERS = { type: "object", properties: { order: { type: "integer" } }, required: ["order"] };
const CALL = { id: "abcdefghi", type: "function", function: { name: "lookup", arguments: '{"order":7}' } };

export const toolRequest = (n) => ({
  model: "fake",
  messages: [
    { role: "system", content: "You handle refunds. ".repeat(20) },
    { role: "user", content: `Ticket ${n}. ${"Some words. ".repeat(60)}` },
  ],
  tools: ["lookup", "policy", "refund"].map((name) => ({
    type: "function",
    function: { name, description: "A tool.", parameters: PARAMETERS },
  })),
});

/** A whole reply is a valid tool call. A stream sends its first token after a pause, and `sentAt()` says when. */
export async function instantServer() {
  const head = { id: "1", created: 1, model: "fake" };
  const event = (delta, finish_reason = null) =>
    `data: ${JSON.stringify({ ...head, choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  const usage = { prompt_tokens: 300, completion_tokens: 20, total_tokens: 320 };
  const message = { role: "assistant", content: null, tool_calls: [CALL] };
  const whole = JSON.stringify({
    ...head,
    object: "chat.completion",
    choices: [{ index: 0, message, finish_reason: "tool_calls" }],
    usage,
  });
  let sentAt = 0;
  const server = createServer(async (incoming, response) => {
    const body = Buffer.concat(await incoming.toArray());
    if (!body.includes('"stream":true')) {
      return response
        .writeHead(200, { "content-type": "application/json" })
        .end(body.length > 0 ? whole : '{"data":[{"id":"fake"}]}');
    }
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    await sleep(5);
    sentAt = performance.now();
    response.write(event({ role: "assistant", content: "FIRST" }));
    await sleep(20);
    response.end(`${event({ content: " token" }, "stop")}data: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    host: `http://127.0.0.1:${server.address().port}`,
    sentAt: () => sentAt,
    close: () => server.close().closeAllConnections(),
  };
}

const agent = new Agent({ keepAlive: true });

/** Gives the time at which a piece of the reply held `mark`, once the reply has ended. */
export async function post(url, body, mark) {
  const [response] = await once(
    request(url, { method: "POST", agent, headers: { "content-type": "application/json" } }).end(JSON.stringify(body)),
    "response",
  );
  let seenAt;
  for await (const piece of response) if (piece.includes(mark)) seenAt ??= performance.now();
  if (response.statusCode !== 200 || !seenAt)
    throw new Error(`${url} did not do the work (HTTP ${response.statusCode})`);
  return seenAt;
}

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * values.length)];
