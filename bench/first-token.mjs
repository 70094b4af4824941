import { defineAgent, openai, run } from "../dist/index.js";
import { instantServer, post, quantile } from "./instant-tools.mjs";

const CALLS = 200;
const messagesFor = (n) => [{ role: "user", content: `Say something about ${n}.` }];
const APIS = {
  "/v1/chat/completions": (n) => ({ messages: messagesFor(n) }),
  "/v1/responses": (n) => ({ input: messagesFor(n) }),
  "/v1/messages": (n) => ({ messages: messagesFor(n), max_tokens: 9 }),
  "/api/chat": (n) => ({ messages: messagesFor(n) }),
};

/** The time from the server's sending of a first token to the agent's reading of it, in a measured run and directly. */
export async function firstToken() {
  const { host, sentAt, close } = await instantServer();
  const lines = [];
  async function time(name, root, route) {
    const delays = [];
    for (let n = 0; n < CALLS; n++)
      delays.push((await post(root + route, { model: "fake", stream: true, ...APIS[route](n) }, "FIRST")) - sentAt());
    lines.push(
      `${name}: median ${quantile(delays, 0.5).toFixed(2)} ms, 99th percentile ${quantile(delays, 0.99).toFixed(2)} ms`,
    );
  }
  await time("directly (target through the endpoint: under 5 ms)", host, "/v1/chat/completions");
  const agent = defineAgent({
    name: "bench",
    cases: Object.keys(APIS).map((text) => ({ text, truth: 1 })),
    run: (route, { ollamaHost }) => time(route, ollamaHost, route).then(() => 1),
    expect: (truth) => truth,
    limits: { calls: CALLS },
  });
  const { results } = await run({ agent, model: openai({ model: "fake", host }) });
  close();
  if (results.some(({ result }) => result !== "passed")) throw new Error("The run did not do the work");
  return lines;
}
