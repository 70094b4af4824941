import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ollama, run, summarize } from "../../src/index.js";
import { project } from "../helpers/cli.js";
import { fakeServer, json } from "../helpers/fake-server.js";

describe("the cache", () => {
  const setUp = async (onChat) => {
    const [server, cache] = [await fakeServer({ onChat }), project().path("cache")];
    const go = async (options) =>
      summarize(await run({ model: ollama({ model: "fake", host: server.host }), docs: 1, cache, ...options })).cost;
    return { server, cache, go };
  };

  test("lets verify reuse the baseline's calls, at their original cost", async () => {
    const { server, go } = await setUp();
    expect(await go()).toMatchObject({ calls: 8, reused: 0, seconds: 4 });
    expect(await go({ mitigation: "verify" })).toMatchObject({ calls: 16, reused: 8, seconds: 8, promptTokens: 1600 });
    expect(await go({ epochs: 2 })).toMatchObject({ calls: 16, reused: 8 });
    expect(await go({ maxCalls: 2 })).toMatchObject({ calls: 8, reused: 8 });
    expect(server.calls).toHaveLength(24);
  });

  test.each([
    ["another digest", (server) => Object.assign(server, { digest: "new" })],
    ["another server version", (server) => Object.assign(server, { version: "0.30.1" })],
    [
      "damage",
      (_server, cache) =>
        readdirSync(cache).map((name) =>
          writeFileSync(join(cache, name), readFileSync(join(cache, name), "utf8").replaceAll(":100,", ":900,")),
        ),
    ],
  ])("misses after %s", async (_name, change) => {
    const { server, cache, go } = await setUp();
    await go();
    change(server, cache);
    expect(await go()).toMatchObject({ reused: 0, promptTokens: 800 });
  });

  test("holds no infrastructure error, and nothing of a model without a digest", async () => {
    const { server, go } = await setUp((_call, response, n) => n === 2 && json(response, 404, { error: "odd" }));
    expect(await go()).toMatchObject({ calls: 1 });
    expect(await go()).toMatchObject({ calls: 8, reused: 1 });
    server.digest = "";
    await go();
    expect(await go()).toMatchObject({ reused: 0 });
  });
});

test("--weights turns the cache on for a server that names no digest, for as long as the label stays", async () => {
  const { cli } = project();
  const server = await fakeServer();
  const calls = [];
  for (const [index, flags] of ["", " --weights q4", " --weights q4", " --weights q8"].entries()) {
    await cli(`run --api openai --host ${server.host} --model fake --docs 1 --out ${index}.jsonl${flags}`);
    calls.push(server.calls.splice(0).length);
  }
  expect(calls).toEqual([8, 8, 0, 8]);
});
