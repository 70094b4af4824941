import { once } from "node:events";
import { createServer } from "node:http";

const FIXED_REPLIES = {
  "/api/version": { version: "0" },
  "/api/tags": { models: [{ name: "fake:latest", digest: "1" }] },
  "/api/show": {},
  "/api/ps": { models: [] },
};

const END_OF_REPLY = {
  done: true,
  done_reason: "stop",
  prompt_eval_count: 170,
  eval_count: 60,
  prompt_eval_duration: 1,
  eval_duration: 1,
};

/** A loopback server with the model "fake", which replies to a chat request's body with the text that `answerTo` gives. */
export async function fakeServer(answerTo) {
  async function chat(url, body) {
    const message = { role: "assistant", content: await answerTo(JSON.parse(body)) };
    return { ...(url === "/api/chat" ? { message } : { choices: [{ message }] }), ...END_OF_REPLY };
  }
  const server = createServer((request, response) => {
    const parts = [];
    request.on("data", (part) => parts.push(part));
    request.on("end", async () => {
      const reply = FIXED_REPLIES[request.url] ?? (await chat(request.url, Buffer.concat(parts)));
      response.writeHead(200, { "content-type": "application/json" }).end(`${JSON.stringify(reply)}\n`);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { host: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
