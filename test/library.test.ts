import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as library from "../src/index.js";
import { mock, run } from "../src/index.js";
import { ROOT } from "./helpers/cli.js";
import { notQuick } from "./helpers/quick.js";

test("the library exports what docs/library.md lists, and no more", () => {
  const listed = [...readFileSync(join(ROOT, "docs/library.md"), "utf8").matchAll(/^\| `(\w+)/gm)].map(
    ([, name]) => name,
  );
  expect(Object.keys(library).sort()).toEqual(listed.sort());
});

test("types flow from step to step, and a prompt cannot read the truth", () => {
  notQuick();
  const { status, stdout } = spawnSync("npx", ["tsc", "-p", "test/types"], {
    cwd: ROOT,
    encoding: "utf8",
    shell: process.platform === "win32",
  });
  expect(stdout).toBe("");
  expect(status).toBe(0);
});

test.each([
  [{ model: "qwen3:8b" }, /needs a model/],
  [{ model: mock(), doc: 5 }, /no option "doc"/],
  [{ model: { name: "mine", chat: async () => "hello" } }, /must return \{ text/],
])("run() refuses %j", async (options, message) => {
  await expect(run(options)).rejects.toThrow(message);
});
