import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** A built checkout of chaingrade. Each benchmark is given the list of those to time. */
export const buildAt = (root, name) => ({ root, name, main: join(root, "dist/cli/main.js") });
export const THIS_BUILD = buildAt(here(".."), "this build");

export const milliseconds = (seconds, digits = 0) => `${(seconds * 1000).toFixed(digits)} ms`;

/** Given to `--import`, it makes a process print its peak memory. */
export const PRINT_PEAK =
  'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';
export const peakMegabytes = (stderr) => Math.round((Number(/peak (\d+)/.exec(stderr)[1]) * 1024) / 1e6);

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

/**
 * Gives the median result of `time` for each build, with the build's `name`, and as `base` that of the baseline.
 * They take turns in each round, so that a slow spell of the machine hits all alike. Every second round goes backwards,
 * because a contender can be slowed by what ran just before it.
 */
export async function race(rounds, builds, time, baseline = () => ({})) {
  const contenders = [baseline, ...builds.map((build) => async () => ({ ...(await time(build)), name: build.name }))];
  const all = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    const turns = [...contenders.entries()];
    for (const [index, contender] of round % 2 ? turns.reverse() : turns) all[index].push(await contender());
  }
  const [base, ...results] = all.map((own) => own.sort((a, b) => a.seconds - b.seconds)[Math.floor(rounds / 2)]);
  return { base, results };
}

export function callsIn(log) {
  const lines = readFileSync(log, "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line)).filter(({ type }) => type === "call");
}

/** Every call of a perfect agent on the first clean documents, in waves. */
export async function perfectCalls(docs) {
  const folder = scratch();
  await timeNode([THIS_BUILD.main, "run", "--mock", "--docs", String(docs), "--out", "perfect.jsonl"], folder);
  return callsIn(join(folder, "perfect.jsonl"));
}
