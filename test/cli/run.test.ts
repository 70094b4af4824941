import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";

test("run --json prints the documented summary, and all else goes to standard error", async () => {
  const { host } = await fakeServer({
    onChat: ({ step, id, say, right }) =>
      step === "final_summary" && id === 3 && say(JSON.stringify({ ...right, total_usd: 1 })),
  });
  const { code, json, stderr } = await project().start("run --model fake --json", {
    OLLAMA_HOST: ` "${host.replace("http://127.0.0.1", "0.0.0.0")}" `,
  }).done;
  expect(code).toBe(0);
  expect(json).toMatchObject({
    run: { model: "fake", mitigation: "none", seed: 42, hard: false, simulated: false },
    documents: { planned: 8, graded: 8, infra: 0 },
    endToEnd: {
      passed: 7,
      silent: 1,
      visible: 0,
      total: 8,
      rate: 0.875,
      interval: [expect.closeTo(0.529, 3), expect.closeTo(0.978, 3)],
    },
    cost: { calls: 64, promptTokens: 6400, outputTokens: 1280, seconds: 32 },
  });
  expect(json.steps[7]).toMatchObject({
    name: "final_summary",
    success: 7,
    format_error: 0,
    tool_error: 0,
    wrong_value: 1,
    infra_error: 0,
    blamed: 1,
  });
  expect(stderr).toMatch(/^fake: 0\/64 steps\n.*64\/64 steps\nReport: +runs\/fake_none.md\n/s);
});

test("progress leaves out the steps done by code, which would inflate the time left", async () => {
  const { stderr } = await project().cli("run --mock --docs 2 --mitigation code");
  expect(stderr).toBe("mock: 0/6 steps\nmock: 6/6 steps\n");
});

test("models whose names differ outside ASCII get logs of their own", async () => {
  const { cli, path } = project();
  const names = ["模型:7b", "模形:7b"];
  const { host } = await fakeServer({ routes: { "/api/tags": { models: names.map((name) => ({ name })) } }, docs: 1 });
  for (const name of names) expect((await cli(`run --model ${name} --host ${host} --docs 1`)).code).toBe(0);
  expect(readdirSync(path("runs")).filter((file) => file.endsWith(".jsonl"))).toHaveLength(2);
});
