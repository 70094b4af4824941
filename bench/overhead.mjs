import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { here, MAIN, perfectCalls, race, scratch, timeNode } from "./timing.mjs";

const DOCS = 1000;
const CONCURRENCY = "4";

/** Answers each request at once, with `answerTo(messages)`. */
export async function instantServer(answerTo) {
  const fixed = {
    "/api/version": { version: "0" },
    "/api/tags": { models: [{ name: "instant:latest", digest: "1" }] },
    "/api/show": {},
    "/api/ps": { models: [] },
  };
  const server = createServer((request, response) => {
    const parts = [];
    request
      .on("data", (part) => parts.push(part))
      .on("end", () => {
        const message = !fixed[request.url] && {
          role: "assistant",
          content: answerTo(JSON.parse(Buffer.concat(parts)).messages),
        };
        const reply = fixed[request.url] ?? {
          ...(request.url === "/api/chat" ? { message } : { choices: [{ message }] }),
          ...{
            done: true,
            done_reason: "stop",
            prompt_eval_count: 170,
            eval_count: 60,
            prompt_eval_duration: 1,
            eval_duration: 1,
          },
        };
        response.writeHead(200, { "content-type": "application/json" }).end(`${JSON.stringify(reply)}\n`);
      });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

export async function overhead() {
  const calls = await perfectCalls(DOCS);
  const keyOf = (messages) => messages.map(({ content }) => content).join("\n");
  const answers = new Map(calls.map(({ messages, reply }) => [keyOf(messages), reply.text]));
  const server = await instantServer((messages) => answers.get(keyOf(messages)) ?? "");
  const host = `http://127.0.0.1:${server.address().port}`;
  const prompts = join(scratch(), "prompts.json");
  writeFileSync(prompts, JSON.stringify(calls.map(({ messages }) => messages)));

  const [bare, whole] = await race(
    5,
    () => timeNode([here("bare-loop.mjs"), host, prompts, CONCURRENCY]),
    async () => {
      const args = [
        MAIN,
        "run",
        "--model",
        "instant",
        "--host",
        host,
        "--docs",
        String(DOCS),
        "--concurrency",
        CONCURRENCY,
        "--json",
      ];
      const result = await timeNode(args, scratch());
      if (JSON.parse(result.stdout).endToEnd.passed !== DOCS) throw new Error("The run did not do the work");
      return result;
    },
  );
  server.close();
  return `${calls.length} calls take ${whole.toFixed(1)} s, a bare loop ${bare.toFixed(1)} s: ${(whole / bare).toFixed(2)} times (target: 1.5 or less)`;
}
