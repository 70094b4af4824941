import { join } from "node:path";
import { pathToFileURL } from "node:url";
import OpenAI from "openai";
import { fakeServer } from "./fake-server.mjs";
import { milliseconds, race, scratch } from "./timing.mjs";

const [DOCS, CALLS] = [200, 5];
const CASES = Array.from({ length: DOCS }, (_, id) => ({
  text: `Ticket ${id}. ${"Some words. ".repeat(60)}`,
  truth: "YES",
}));

async function handle(text, { baseURL }) {
  const client = new OpenAI({ baseURL, apiKey: "none" });
  let reply;
  for (let call = 0; call < CALLS; call++) {
    const messages = [{ role: "user", content: `${text} Part ${call}?` }];
    reply = await client.chat.completions.create({ model: "fake", messages });
  }
  return reply.choices[0].message.content;
}

const timePerCall = (started) => ({ seconds: (performance.now() - started) / 1000 / (DOCS * CALLS) });

/** Times an agent on the openai client through the endpoint, with grading, log and cache, beside the same agent alone. */
export async function endpoint(builds) {
  const { host, close } = await fakeServer(() => "YES");
  async function alone() {
    const started = performance.now();
    for (const { text } of CASES) await handle(text, { baseURL: `${host}/v1` });
    return timePerCall(started);
  }
  async function measured({ root }) {
    const { defineAgent, ollama, run, summarize, z } = await import(pathToFileURL(join(root, "dist/index.js")).href);
    const steps = { part: { match: "Part", schema: z.enum(["YES", "NO"]), expect: (_call, truth) => truth } };
    const agent = defineAgent({ name: "bench", cases: CASES, run: handle, expect: (truth) => truth, steps });
    const [out, cache] = [join(scratch(), "a.jsonl"), scratch()];
    const started = performance.now();
    const log = await run({ agent, model: ollama({ model: "fake", host }), out, cache });
    if (summarize(log).endToEnd.passed !== DOCS) throw new Error("The run did not do the work");
    return timePerCall(started);
  }
  const { base, results } = await race(5, builds, measured, alone);
  close();
  return [
    `a direct call takes ${milliseconds(base.seconds, 2)} (target through the endpoint: under 5 ms more)`,
    ...results.map(({ name, seconds }) => `${name}: ${milliseconds(seconds, 2)}`),
  ];
}
