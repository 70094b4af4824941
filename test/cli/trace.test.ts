import { expect, test } from "vitest";
import { project } from "../helpers/cli.js";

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
