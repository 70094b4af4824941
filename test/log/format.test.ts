import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { logJsonSchema } from "../../scripts/log-json-schema.mjs";
import { mock, readLog, run, summarize, z } from "../../src/index.js";
import { readAnswers } from "../../src/workflows/apply/answers-file.js";
import { project, ROOT, recordsOf } from "../helpers/cli.js";
import { invoiceServer } from "../helpers/invoices.js";

const FROZEN = join(ROOT, "test/fixtures/format-1");
const frozenSummary = (path) =>
  JSON.parse(readFileSync(path, "utf8"), (_key, value) =>
    typeof value === "number" ? expect.closeTo(value, 9) : value,
  );

describe("what format 1 stored always opens", () => {
  test.each(["run", "audit"])("%s.jsonl", async (name) => {
    const { cli, write } = project();
    write("old.jsonl", readFileSync(join(FROZEN, `${name}.jsonl`)));
    expect((await cli("report old.jsonl --json")).json).toMatchObject(
      frozenSummary(join(FROZEN, `${name}.summary.json`)),
    );
  });

  test("a study file, a lessons file and a truth file", async () => {
    const { json: plan } = await project().cli(["study", join(FROZEN, "study.yaml"), "--dry-run", "--json"]);
    expect(plan.cells.map(({ mitigation, docs }) => [mitigation, docs])).toEqual([
      ["none", 1],
      ["lessons,retry", 1],
    ]);
  });
});

describe("what format 2 stored always opens", () => {
  const stored = (name) => join(ROOT, "test/fixtures/format-2", name);

  test.each(["setup", "agent"])("%s.jsonl", async (name) => {
    expect(summarize(await readLog(stored(`${name}.jsonl`)))).toMatchObject(
      frozenSummary(stored(`${name}.summary.json`)),
    );
  });

  test("a set-up, and a file of answers", async () => {
    const { steps, endToEnd } = summarize(await run({ model: mock(), setup: stored("measured.yaml"), docs: 1 }));
    expect(endToEnd.passed).toBe(1);
    expect(steps.map(({ cost }) => cost.calls)).toEqual([1, 1, 2, 0, 0, 0, 0, 0]);
    expect(readAnswers(stored("answers.jsonl")).lines).toEqual(recordsOf(stored("answers.jsonl")));
  });
});

describe("what format 3 stored always opens", () => {
  const stored = (name) => join(ROOT, "test/fixtures/format-3", name);

  test("the logs of a run and of serve", async () => {
    expect(summarize(await readLog(stored("run.jsonl")))).toMatchObject(frozenSummary(stored("run.summary.json")));
    const { cli, write } = project();
    write("serve.jsonl", readFileSync(stored("serve.jsonl")));
    expect((await cli("report serve.jsonl --json")).json.setups).toMatchObject([
      { steps: [{ calls: 1, repaired: 1 }] },
    ]);
  });

  test("a set-up with its pool and its bound, and a workbook of answers", async () => {
    const [{ cli, dir }, { host, requests }] = [project(), await invoiceServer()];
    cpSync(stored("."), dir, { recursive: true });
    const { json } = await cli(
      `apply --setup invoices.yaml --documents new.jsonl --out answers.xlsx --host ${host} --json`,
    );
    expect(json).toMatchObject({ documents: { answered: 7, review: 1 }, warnings: [] });
    expect(requests.filter(({ body }) => body.logprobs)).toEqual([]);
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
