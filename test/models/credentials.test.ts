import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { openai } from "../../src/index.js";
import { openaiHost } from "../../src/models/openai.js";
import { project } from "../helpers/cli.js";
import { fakeServer, json } from "../helpers/fake-server.js";
import { ask } from "../helpers/requests.js";

test.each(["ollama", "openai"])("no credential reaches a log, a report or a message (%s)", async (api) => {
  const { start, dir } = project();
  const echoes = (_call, response, n) =>
    n === 2 && json(response, 404, { error: `no route for hunter2, ${server.requests[0].headers.authorization}` });
  const server = await fakeServer({ onChat: echoes });
  const host = api === "ollama" ? server.host.replace("//", "//me:hunter2@") : server.host;
  const result = await start(`run --model fake --api ${api} --host ${host} --docs 2 --out a.jsonl`, {
    CHAINGRADE_API_KEY: "hunter2",
    HTTP_PROXY: `${server.host}/proxy`,
  }).done;
  const token = Buffer.from("me:hunter2").toString("base64");
  expect(result).toMatchObject({ code: 3, stderr: expect.stringContaining("no route for [redacted]") });
  expect(new Set(server.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set([api === "ollama" ? `Basic ${token}` : "Bearer hunter2"]),
  );
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const text of [
    result.stdout,
    result.stderr,
    ...files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1")),
  ]) {
    expect(text).not.toMatch(new RegExp(`hunter2|${token}`));
  }
});

test.each([
  ["https://api.openai.com", "Bearer for-openai"],
  ["HTTPS://API.openai.com:443/v1", "Bearer for-openai"],
  ["https://eu.api.openai.com/v1", "Bearer for-openai"],
  ["http://api.openai.com", undefined],
  ["https://api.openai.com.example.test", "Bearer for-others"],
  ["https://example.test/api.openai.com", "Bearer for-others"],
])("the key for %s is %s", (host, authorization) => {
  vi.stubEnv("OPENAI_API_KEY", "for-openai");
  vi.stubEnv("CHAINGRADE_API_KEY", authorization && "for-others");
  expect(openaiHost(host).authorization).toBe(authorization);
});

test("openai() sends another server the key that it is given, and never OpenAI's", async () => {
  vi.stubEnv("OPENAI_API_KEY", "for-openai");
  const { host, requests } = await fakeServer({ docs: 1 });
  await ask(openai({ model: "fake", host }));
  await ask(openai({ model: "fake", host, apiKey: "given" }));
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined, "Bearer given"]);
});
