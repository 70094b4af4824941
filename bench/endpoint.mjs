import { join } from "node:path";
import OpenAI from "openai";
import { defineAgent, ollama, run, summarize, z } from "../dist/index.js";
import { instantServer } from "./overhead.mjs";
import { race, scratch } from "./timing.mjs";

const [DOCS, CALLS] = [200, 5];

/** An agent on the openai client, through the endpoint with its grading, log and cache, beside the same agent alone. */
export async function endpoint() {
  const server = await instantServer(() => "YES");
  const host = `http://127.0.0.1:${server.address().port}`;
  const cases = Array.from({ length: DOCS }, (_, id) => ({
    text: `Ticket ${id}. ${"Some words. ".repeat(60)}`,
    truth: "YES",
  }));
  const handle = async (text, baseURL) => {
    const client = new OpenAI({ baseURL, apiKey: "none" });
    let reply;
    for (let call = 0; call < CALLS; call++) {
      reply = await client.chat.completions.create({
        model: "instant",
        messages: [{ role: "user", content: `${text} Part ${call}?` }],
      });
    }
    return reply.choices[0].message.content;
  };
  const agent = defineAgent({
    ...{ name: "bench", cases, run: (text, { baseURL }) => handle(text, baseURL), expect: (truth) => truth },
    steps: { part: { match: "Part", schema: z.enum(["YES", "NO"]), expect: (_call, truth) => truth } },
  });
  const timed = (work) => async () => {
    const started = performance.now();
    await work();
    return { seconds: (performance.now() - started) / 1000 };
  };

  const [direct, measured] = await race(
    5,
    timed(async () => {
      for (const { text } of cases) await handle(text, `${host}/v1`);
    }),
    timed(async () => {
      const folder = scratch();
      const log = await run({
        agent,
        model: ollama({ model: "instant", host }),
        out: join(folder, "a.jsonl"),
        cache: join(folder, "cache"),
      });
      if (summarize(log).endToEnd.passed !== DOCS) throw new Error("The run did not do the work");
    }),
  );
  server.close();
  const ms = (seconds) => `${((seconds * 1000) / (DOCS * CALLS)).toFixed(2)} ms`;
  return `a call takes ${ms(measured)} through the endpoint, and ${ms(direct)} directly: ${ms(measured - direct)} more (target: under 5 ms)`;
}
