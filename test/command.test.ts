import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { program } from "../src/cli/program.js";
import { project, ROOT } from "./helpers/cli.js";
import { fakeServer } from "./helpers/fake-server.js";

test("run --json prints the documented summary, and all else goes to standard error", async () => {
  const { host } = await fakeServer({
    onChat: ({ step, id, say, right }) =>
      step === "final_summary" && id === 3 && say(JSON.stringify({ ...right, total_usd: 1 })),
  });
  const { code, json, stderr } = await project().cli("run --model fake --json", {
    OLLAMA_HOST: ` "${host.replace("http://127.0.0.1", "0.0.0.0")}" `,
  });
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

test("trace shows what was asked, answered and expected", async () => {
  const { cli } = project();
  await cli("run --mock --docs 2 --mitigation verify --recall 0 --inject sum_categories=wrong_value --out a.jsonl");
  const { stdout } = await cli("trace a.jsonl --doc-id 2");
  expect(stdout).toContain("Failed (silent), blamed on sum_categories.");
  expect(stdout).toMatch(
    /6\. sum_categories: wrong_value.*Asked:.*Answered:.*grand_total.*verdict: pass.*Expected:.*7\. policy_check: success/s,
  );
  expect((await cli("trace a.jsonl --doc-id 3")).stderr).toContain("from 1 to 2");
});

test.each([
  ["", /Usage:/],
  ["rnu", /unknown command/],
  ["run", /--model TAG, or try the harness with --mock/],
  ["run --mock --model a", /not both/],
  ["run --model a --inject categorize=wrong_value", /Add --mock/],
  ["run --model a --api openai", /needs --host/],
  ["run --mock --hots=me:hunter2@box", /unknown option '--hots=box'/],
  ["run --mock --docs many", /Give a number/],
  ["run --mock --docs 1.5", /--docs must be a whole number from 1 to 100,000/],
  ["run --mock --docs 1e9", /--docs must be/],
  ["run --mock --concurrency 999", /--concurrency must be/],
  ["run --mock --items 41", /1 to 40 items/],
  ["run --mock --tools magic", /text or native/],
  ["run --mock --traps fog", /no trap "fog"/],
  ["run --mock --max-time soon", /90m or 8h/],
  ["run --mock --out folder", /Cannot read folder: it is a folder/],
  ["run --mock --out notes.md/a.jsonl", /Cannot write notes.md\/a.jsonl/],
  ["run --mock --out notes.jsonl", /notes.md is not a chaingrade report/],
  ["run --mock --chain none.ts", /Cannot read none.ts: there is no such file/],
  ["run --mock --documents folder", /holds no .txt file/],
  ["report none.jsonl", /Cannot read none.jsonl/],
  ["report notes.md", /not a chaingrade log/],
  ["report notes.md --tolerance 0.5", /whole number of cents/],
  ["study", /--models/],
  ["simulate --accuracy 85", /--accuracy must be a number from 0 to 1/],
  ["generate", /--out/],
  ["label folder", /--confirm/],
])("chaingrade %s exits 2 with the cause, and no stack trace", async (command, message) => {
  const { cli, write } = project();
  write("notes.md", "My notes\n");
  write("folder/photo.png", "");
  const { code, stdout, stderr } = await cli(command || []);
  expect([code, stdout, stderr]).toEqual([2, "", expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("every command's help has examples", async () => {
  const { cli } = project();
  for (const command of program.commands) {
    expect(await cli(`${command.name()} --help`)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Examples:\n  chaingrade "),
    });
  }
});

test("the import check refuses an import against the direction, and a way from the agent to the truth", () => {
  const { write, dir } = project();
  write("stats/a.ts", 'import { x } from "../report/page.js";');
  write(
    "agent/deep/b.ts",
    'import type { Step } from "../../chain/define-step.js";\nimport { y } from "../../base/json.js";',
  );
  const { status, stdout } = spawnSync(process.execPath, [join(ROOT, "scripts/check-imports.mjs"), dir], {
    encoding: "utf8",
  });
  expect([
    status,
    stdout
      .trim()
      .split("\n")
      .map((line) => line.split(" ").at(-1))
      .sort(),
  ]).toEqual([1, ["chain/define-step.js", "report/page.js"]]);
});

test("a flag or a --param that is given twice gets a warning, and the last wins", async () => {
  const { cli, records } = project();
  const chain = `--chain ${join(ROOT, "examples/ledger.ts")} --param length=3 --param length=2`;
  const { stderr } = await cli(`run --mock --docs 1 --docs 1 --temperature 0 --temperature 0.8 ${chain} --out a.jsonl`);
  expect(stderr.match(/^warning: .*? is/gm)).toEqual(["warning: --temperature is", "warning: --param length is"]);
  expect(records("a.jsonl")[0]).toMatchObject({
    identity: { sampling: { temperature: 0.8 } },
    steps: ["entry_1", "entry_2"],
  });
});

test("models whose names differ outside ASCII get logs of their own", async () => {
  const { cli, path } = project();
  const names = ["模型:7b", "模形:7b"];
  const { host } = await fakeServer({ routes: { "/api/tags": { models: names.map((name) => ({ name })) } }, docs: 1 });
  for (const name of names) expect((await cli(`run --model ${name} --host ${host} --docs 1`)).code).toBe(0);
  expect(readdirSync(path("runs")).filter((file) => file.endsWith(".jsonl"))).toHaveLength(2);
});
