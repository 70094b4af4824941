import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fakeServer } from "./fake-server.mjs";
import { here, perfectCalls, race, scratch, timeNode } from "./timing.mjs";

const DOCS = 1000;
const CONCURRENCY = "4";

/** Times a whole run against a server that answers at once, beside a loop that only sends the same prompts. */
export async function overhead(builds) {
  const calls = await perfectCalls(DOCS);
  const keyOf = (messages) => messages.map(({ content }) => content).join("\n");
  const answers = new Map(calls.map(({ messages, reply }) => [keyOf(messages), reply.text]));
  const { host, close } = await fakeServer(({ messages }) => answers.get(keyOf(messages)) ?? "");
  const prompts = join(scratch(), "prompts.json");
  writeFileSync(prompts, JSON.stringify(calls.map(({ messages }) => messages)));

  async function wholeRun({ main }) {
    const flags = ["--model", "fake", "--host", host, "--docs", String(DOCS), "--concurrency", CONCURRENCY, "--json"];
    const result = await timeNode([main, "run", ...flags], scratch());
    if (JSON.parse(result.stdout).endToEnd.passed !== DOCS) throw new Error("The run did not do the work");
    return result;
  }
  const bareLoop = () => timeNode([here("bare-loop.mjs"), host, prompts, CONCURRENCY]);
  const { base, results } = await race(5, builds, wholeRun, bareLoop);
  close();
  return [
    `a bare loop makes ${calls.length} calls in ${base.seconds.toFixed(1)} s (target: 1.5 times that or less)`,
    ...results.map(
      ({ name, seconds }) => `${name}: ${seconds.toFixed(1)} s, ${(seconds / base.seconds).toFixed(2)} times`,
    ),
  ];
}
