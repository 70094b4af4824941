// `serve` beside Forge's proxy. FORGE_PYTHON names a Python 3.12 that has forge-guardrails.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { instantServer, post, quantile, toolRequest } from "./instant-tools.mjs";
import { scratch, THIS_BUILD } from "./timing.mjs";

const [WARM_UP, ROUNDS, CALLS] = [2000, 10, 500];

/** Starts a proxy as a process of its own, and waits until it answers. */
async function proxy(name, command, argsFor) {
  const free = createServer().listen(0, "127.0.0.1");
  await once(free, "listening");
  const { port } = free.address();
  await once(free.close(), "close");
  const child = spawn(command, argsFor(String(port)), { cwd: scratch(), stdio: "ignore" });
  const root = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${root}/health`).catch(() => false))) {
    if (child.exitCode !== null) throw new Error(`${name} did not start`);
    await sleep(100);
  }
  return { name, root, child };
}

const call = (root, n) => post(`${root}/v1/chat/completions`, toolRequest(n), "lookup");
const startServe = (host) =>
  proxy("serve", process.execPath, (port) => [
    THIS_BUILD.main,
    "serve",
    "--api",
    "openai",
    "--host",
    host,
    "--port",
    port,
  ]);

export async function serve() {
  const { host, close } = await instantServer();
  const python = process.env.FORGE_PYTHON;
  const forge = python
    ? [await proxy("Forge", python, (port) => ["-m", "forge.proxy", "--backend-url", host, "--port", port])]
    : [];
  const contenders = [{ name: "directly", root: host }, await startServe(host), ...forge].map((one) => ({
    ...one,
    times: [],
  }));
  for (const { root } of contenders) for (let n = 0; n < WARM_UP; n++) await call(root, n);
  for (let round = 0; round < 2 * ROUNDS; round++) {
    for (const { root, times } of round % 2 ? contenders.toReversed() : contenders) {
      for (let n = 0; n < CALLS; n++) {
        const started = performance.now();
        await call(root, n);
        times.push(performance.now() - started);
      }
    }
  }
  for (const { child } of contenders) child?.kill();
  close();
  const [direct, ...proxies] = contenders;
  const figures = (times, less = []) =>
    [0.5, 0.99].map((share) => (quantile(times, share) - (quantile(less, share) ?? 0)).toFixed(2)).join(" ms and ");
  // The slowest calls of a young process are slower than those of one that has run for a while.
  const halves = { first: (times) => times.slice(0, ROUNDS * CALLS), next: (times) => times.slice(ROUNDS * CALLS) };
  return [
    "at the median and the 99th percentile (target: half of what Forge adds)",
    ...Object.entries(halves).flatMap(([half, of]) => [
      `the ${half} ${ROUNDS * CALLS} calls: a direct one takes ${figures(of(direct.times))} ms`,
      ...proxies.map(({ name, times }) => `  ${name} adds ${figures(of(times), of(direct.times))} ms`),
    ]),
    ...(python ? [] : ["Forge is left out: see docs/performance.md"]),
  ];
}

export async function serveMemory() {
  const { host, close } = await instantServer();
  const { root, child } = await startServe(host);
  const lines = [];
  let made = 0;
  for (const calls of [10_000, 50_000, 100_000]) {
    const client = async () => {
      while (made < calls) await call(root, made++);
    };
    await Promise.all(Array.from({ length: 32 }, client));
    const kibibytes = Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)]));
    lines.push(`${Math.round(kibibytes / 1024)} MiB after ${calls.toLocaleString("en-US")} calls`);
  }
  child.kill();
  close();
  return lines;
}
