import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, withoutCharts } from "../helpers/cli.js";
import { fakeServer, json } from "../helpers/fake-server.js";

withoutCharts();

test.each(["ollama", "openai"])("no credential reaches a log, a report or a message (%s)", async (api) => {
  const { cli, dir } = project();
  const echoes = (_call, response, n) =>
    n === 2 && json(response, 404, { error: `no route for hunter2, ${server.requests[0].headers.authorization}` });
  const server = await fakeServer({ onChat: echoes });
  const host = api === "ollama" ? server.host.replace("//", "//me:hunter2@") : server.host;
  const result = await cli(`run --model fake --api ${api} --host ${host} --docs 2 --out a.jsonl`, {
    OPENAI_API_KEY: "hunter2",
    HTTP_PROXY: `${server.host}/proxy`,
  });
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
