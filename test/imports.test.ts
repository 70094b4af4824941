import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "./helpers/cli.js";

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
