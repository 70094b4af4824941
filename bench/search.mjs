import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { fakeServer } from "./fake-server.mjs";
import { here, race, scratch, timeNode } from "./timing.mjs";

const SLOTS = 8;
const DELAY_MS = 200;

/** A model with two weaknesses, so that options have to race: one step needs `constrain`, and another needs examples. */
function replyTo({ messages, format }) {
  const prompt = messages.map(({ content }) => content).join("\n");
  const field = /Copy the order's (\w+)/.exec(prompt)?.[1];
  const values = [...prompt.matchAll(new RegExp(`${field} (\\d+)`, "g"))];
  const value = Number(values.at(-1)?.[1]);
  const hasExamples = values.length > 1;
  if (field === "price" && !format && value % 4 === 0) return `The price is ${value}.`;
  return JSON.stringify({ value: field === "postage" && !hasExamples && value % 4 === 0 ? value + 1 : value });
}

/** Times the search alone: from its first call to the first call of the confirmation, which is the first to have a log. */
async function timeSearch({ main }, concurrency) {
  const folder = scratch();
  const inSlot = pLimit(SLOTS);
  let [started, ended, calls] = [undefined, undefined, 0];
  const { host, close } = await fakeServer(async (request) => {
    started ??= performance.now();
    if (readdirSync(folder).some((name) => name.endsWith(".jsonl"))) ended ??= performance.now();
    if (ended === undefined) {
      calls++;
      await inSlot(() => sleep(DELAY_MS));
    }
    return replyTo(request);
  });
  const flags = ["--chain", here("search-chain.ts"), "--models", "fake", "--host", host, "--out", "a.yaml", "--json"];
  const { stdout } = await timeNode([main, "optimize", ...flags, "--concurrency", String(concurrency)], folder);
  close();
  const mix = JSON.parse(stdout).steps.map(({ name, mitigation }) => `${name}=${mitigation}`);
  return { seconds: (ended - started) / 1000, calls, mix: mix.join(" ") };
}

export async function search(builds) {
  const { results: serial } = await race(1, builds, (build) => timeSearch(build, 1));
  const { results: parallel } = await race(1, builds, (build) => timeSearch(build, SLOTS));
  const describe = ({ seconds, calls }) => `${seconds.toFixed(1)} s for ${calls} calls`;
  const lines = serial.map((one, index) => {
    const many = parallel[index];
    if (one.mix !== many.mix) throw new Error(`${one.name} picks ${one.mix} at 1, but ${many.mix} at ${SLOTS}`);
    const ratio = (one.seconds / many.seconds).toFixed(1);
    return `${one.name}: ${describe(one)} at 1, ${describe(many)} at ${SLOTS}: ${ratio} times as fast, for ${one.mix}`;
  });
  return [`(target: at least 4 times as fast at --concurrency ${SLOTS} as at 1)`, ...lines];
}
