import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readSetup, writeSetup } from "../../src/answer/setup/setup-file.js";
import { project, ROOT } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";

test("any text of a frozen set-up reads back as it was written", () => {
  const { path } = project();
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("1.50", "no", "a\u00a0b", "e\u0301", " a\r\n b\n\n"),
  );
  fc.assert(
    fc.property(text, fc.constantFrom("a.yaml", "a.json"), (data, name) => {
      const example = { data, answer: { data, n: 1.5, none: null } };
      writeSetup(path(name), { steps: { only: { example } }, measured: { chain: "one", prompts: "0" } });
      expect(readSetup(path(name)).steps.only.example).toEqual(example);
    }),
  );
});

test("a saved set-up sends the requests of the run that saved it, and holds no host or seed", async () => {
  const server = await fakeServer();
  const { cli, write, read } = project();
  write("lessons.md", "## categorize\n\n- Parking is travel.\n");
  const run = `run --host ${server.host} --docs 1 --no-cache`;
  const first = await cli(
    `${run} --model fake --mitigation vote:categorize,guard,verify,code --lessons lessons.md --save-setup s.yaml`,
  );
  const sent = server.calls.splice(0).map(({ body }) => body);
  write("lessons.md", "");
  const second = await cli(`${run} --setup s.yaml --out again.jsonl`);
  expect(first.code).toBe(0);
  expect(second.code).toBe(0);
  expect(server.calls.map(({ body }) => body)).toEqual(sent);
  expect(read("s.yaml")).toMatch(/Parking is travel.*abc1230/s);
  expect(read("s.yaml")).not.toMatch(/127\.0\.0\.1|^seed|^docs/m);
});

test("a run is never graded on a document that taught the set-up", async () => {
  const { cli } = project();
  const ledger = `--mock --chain ${join(ROOT, "examples/ledger.ts")} --param length=2`;
  await cli(`run ${ledger} --seed 7 --inject entry_1=wrong_value --out taught.jsonl`);
  await cli("learn taught.jsonl --out lessons.md");
  expect((await cli(`run ${ledger} --lessons lessons.md --save-setup s.yaml`)).code).toBe(0);
  expect(await cli(`run ${ledger} --setup s.yaml --seed 7 --out b.jsonl`)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/s.yaml was taught by document 1 .* another --seed/),
  });
  expect((await cli("run --mock --setup s.yaml")).stderr).toMatch(/is for ledger/);
});

test("a set-up that a person wrote is not overwritten", async () => {
  const { cli, write, read } = project();
  write("mine.yaml", "mitigation: retry\n");
  const { code } = await cli("run --mock --setup mine.yaml --save-setup mine.yaml");
  expect(code).toBe(2);
  expect(read("mine.yaml")).toBe("mitigation: retry\n");
});
