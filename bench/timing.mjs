import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const MAIN = here("../dist/cli/main.js");

/** A new folder that is removed when the benchmark ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "chaingrade-bench-"));
  process.setMaxListeners(0).on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs Node with these arguments, and gives its wall time and output. */
export async function timeNode(args, cwd) {
  const started = performance.now();
  const output = await promisify(execFile)(process.execPath, args, { cwd, maxBuffer: 2 ** 26 });
  return { seconds: (performance.now() - started) / 1000, ...output };
}

/** The median seconds of each contender. They take turns, so that a slow spell of the machine hits all alike. */
export async function race(rounds, ...contenders) {
  const times = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) times[index].push((await contender()).seconds);
  }
  return times.map((own) => own.sort((a, b) => a - b)[Math.floor(rounds / 2)]);
}

export function callsIn(log) {
  const lines = readFileSync(log, "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line)).filter(({ type }) => type === "call");
}

/** Every call of a perfect agent on the first clean documents, in waves. */
export async function perfectCalls(docs) {
  const folder = scratch();
  await timeNode([MAIN, "run", "--mock", "--docs", String(docs), "--out", "perfect.jsonl"], folder);
  return callsIn(join(folder, "perfect.jsonl"));
}
