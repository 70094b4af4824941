import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { logJsonSchema } from "../../scripts/log-json-schema.mjs";
import { z } from "../../src/index.js";
import { project, ROOT, recordsOf } from "../helpers/cli.js";

const FROZEN = join(ROOT, "test/fixtures/format-1");
describe("what format 1 stored always opens", () => {
  test.each(["run", "audit"])("%s.jsonl", async (name) => {
    const { cli, write } = project();
    write("old.jsonl", readFileSync(join(FROZEN, `${name}.jsonl`)));
    const frozen = JSON.parse(readFileSync(join(FROZEN, `${name}.summary.json`), "utf8"), (_key, value) =>
      typeof value === "number" ? expect.closeTo(value, 9) : value,
    );
    expect((await cli("report old.jsonl --json")).json).toMatchObject(frozen);
  });

  test("a study file, a lessons file and a truth file", async () => {
    const { json: plan } = await project().cli(["study", join(FROZEN, "study.yaml"), "--dry-run", "--json"]);
    expect(plan.cells.map(({ mitigation, docs }) => [mitigation, docs])).toEqual([
      ["none", 1],
      ["lessons,retry", 1],
    ]);
  });
});

test("the published JSON Schema is current (npm run regenerate rewrites it), and fits real logs", () => {
  const published = JSON.parse(readFileSync(join(ROOT, "docs/log.schema.json"), "utf8"));
  expect(published).toEqual(logJsonSchema());
  const schema = z.fromJSONSchema(published);
  for (const name of ["run", "audit"]) {
    for (const record of recordsOf(join(FROZEN, `${name}.jsonl`))) schema.parse(record);
  }
  expect(schema.safeParse({ type: "step" }).success).toBe(false);
});
