import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "./helpers/cli.js";

const importing = (path) => `import type { X } from "${path}.js";`;

test.each([
  [{ "stats/a": "../report/page" }, "stats/a.ts may not import report/page.ts"],
  [{ "base/a": "./b", "base/b": "./c", "base/c": "./a" }, "a circle: base/a.ts → base/b.ts → base/c.ts → base/a.ts"],
  [
    { "program/chain/program": "./tools", "program/chain/tools": "./define/build-step" },
    "a way to the truth: program/chain/program.ts → program/chain/tools.ts → program/chain/define/build-step.ts",
  ],
  [{ "endpoint/deep/a": "../../run/scheduler" }, "endpoint/deep/a.ts may not import run/scheduler.ts"],
  [{ "new/a": "./b" }, "new/a.ts: new is not in the table of scripts/check-imports.mjs"],
])("the import check refuses %j", (files, fault) => {
  const { write, dir } = project();
  for (const [name, target] of Object.entries(files)) write(`${name}.ts`, importing(target));
  const script = join(ROOT, "scripts/check-imports.mjs");
  expect(spawnSync(process.execPath, [script, dir], { encoding: "utf8" })).toMatchObject({
    status: 1,
    stdout: `${fault}\n`,
  });
});
