import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/commands.js";
import { project, ROOT } from "../helpers/cli.js";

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
  ["run --mock --out notes.md/a.jsonl", /Cannot write notes.md\/a\.\w+: a file stands where a folder is needed/],
  ["run --mock --out notes.jsonl", /notes.md is not a chaingrade report/],
  ["run --mock --chain none.ts", /Cannot read none.ts: there is no such file/],
  ["run --mock --documents folder", /holds no .txt file/],
  ["report none.jsonl", /Cannot read none.jsonl/],
  ["report notes.md", /not a chaingrade log/],
  ["report notes.md --tolerance 0.5", /whole number of cents/],
  ["study", /--models/],
  ["simulate --accuracy 85", /--accuracy must be a number from 0 to 1/],
  ["generate", /--out/],
  ["apply --model a", /--documents/],
  ["apply --documents folder", /--setup FILE/],
  ["apply --setup none.yaml --documents folder", /Cannot read none.yaml/],
  ["apply --model a --documents empty", /empty holds no file/],
  ["label folder", /--confirm/],
])("chaingrade %s exits 2 with the cause, and no stack trace", async (command, message) => {
  const { cli, write, path } = project();
  mkdirSync(path("empty"));
  write("notes.md", "My notes\n");
  write("folder/photo.png", "");
  const { code, stdout, stderr } = await cli(command || []);
  expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("every command's help has examples", async () => {
  const { cli } = project();
  for (const command of Object.keys(COMMANDS)) {
    expect(await cli(`${command} --help`)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Examples:\n  chaingrade "),
    });
  }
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
