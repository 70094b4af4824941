import { describe, expect, test } from "vitest";
import { gateOf } from "../../../src/analysis/compare/gate.js";
import { loadRun } from "../../../src/analysis/trials/run-log.js";
import { mock, run } from "../../../src/index.js";
import { documentsNeeded } from "../../../src/stats/sample-size.js";
import { project } from "../../helpers/cli.js";
import { f, p, runOf, u } from "../../helpers/given-results.js";

describe("gate", () => {
  const logsOf = async (baseline, candidate, options) => {
    const folder = project();
    await runOf(baseline, { out: folder.path("a.jsonl") });
    await runOf(candidate, { out: folder.path("b.jsonl"), ...options });
    return folder;
  };

  test.each([
    [p(35), p(35), {}, "passed", false],
    [p(34), p(34), {}, "inconclusive", false],
    [p(34), p(34), { strict: true }, "inconclusive", true],
    [p(30), f(6) + p(24), {}, "undecided", false],
    [p(30), f(7) + p(23), {}, "regressed", true],
    [p(10), p(10), { margin: 0.3 }, "passed", false],
    [p(30), u(2) + p(28), {}, "inconclusive", false],
    [f(2) + p(28), u(2) + f(7) + p(21), {}, "undecided", false],
    [p(30), u(3) + p(27), { strict: true }, "incomplete", false],
    [f(20) + p(20), f(20) + p(20), { minRate: 0.6 }, "passed", true],
    [p(35), p(35), { minRate: 0.95 }, "passed", false],
    [p(35), p(35), { minRate: 0.95, strict: true }, "passed", true],
    [p(35), p(35), { minRate: 0.85, strict: true }, "passed", false],
  ])("%s against %s under %j is %s", async (baseline, candidate, rules, verdict, failed) => {
    const { path } = await logsOf(baseline, candidate);
    const gate = gateOf(loadRun(path("a.jsonl")), loadRun(path("b.jsonl")), { margin: 0.1, strict: false, ...rules });
    expect(gate).toMatchObject({ verdict, failed });
    if (baseline === p(34)) expect(gate.documentsNeeded).toBe(35);
  });

  test.each([
    [p(35), p(35), {}, 0, 'failures="0" errors="0" skipped="0"'],
    [p(8), p(8), {}, 0, 'skipped="1"'],
    [p(30), f(30), {}, 1, '<failure message="Regressed'],
    [p(20), f(4) + p(16), {}, 3, '<error message="Undecided'],
    [p(10), u(1) + p(9), {}, 3, 'errors="1"'],
  ])("exits as CI needs, and writes JUnit and Markdown (%#)", async (baseline, candidate, options, code, xml) => {
    const { cli, read, write } = await logsOf(baseline, candidate, options);
    write("summary.md", "An earlier step\n");
    expect((await cli("gate a.jsonl b.jsonl --junit out/gate.xml --markdown summary.md")).code).toBe(code);
    expect(read("out/gate.xml")).toContain(xml);
    expect(read("out/gate.xml")).toMatch(/<testsuites tests="1" failures="\d" errors="\d">/);
    expect(read("summary.md")).toMatch(/^An earlier step\n\n## chaingrade gate/);
  });

  test("replaces its own JUnit file, and nobody else's", async () => {
    const { cli, read, write } = await logsOf(p(8), p(8));
    const theirs = '<?xml version="1.0"?>\n<testsuites><testsuite name="unit tests"/></testsuites>\n';
    write("theirs.xml", theirs);
    expect((await cli("gate a.jsonl b.jsonl --strict --junit ours.xml")).code).toBe(1);
    expect((await cli("gate a.jsonl b.jsonl --junit theirs.xml")).code).toBe(2);
    expect(read("theirs.xml")).toEqual(theirs);
    expect((await cli("gate a.jsonl b.jsonl --junit ours.xml")).code).toBe(0);
    expect(read("ours.xml")).toContain('failures="0"');
  });

  test("does not append its summary to a log, whatever the log is called", async () => {
    const { cli, read, write } = await logsOf(p(8), p(8));
    write("baseline", read("a.jsonl"));
    expect((await cli("gate baseline b.jsonl --markdown baseline")).code).toBe(2);
    expect(read("baseline")).toBe(read("a.jsonl"));
  });

  test("asks for no more documents than it takes to show the regression", async () => {
    const { cli } = await logsOf(p(50), f(4) + p(46));
    const { json } = await cli("gate a.jsonl b.jsonl --json");
    expect(json).toMatchObject({ verdict: "inconclusive", documentsNeeded: documentsNeeded(0, 0.08, 0.02) });
  });

  test("exits 2 on fewer documents, other documents or other texts", async () => {
    const [fewer, other, hard] = [await logsOf(p(9), p(8)), await logsOf(p(8), p(8), { seed: 1 }), project()];
    await run({ model: mock(), out: hard.path("a.jsonl") });
    await run({ model: mock(), hard: true, out: hard.path("b.jsonl") });
    for (const { cli } of [fewer, other, hard]) {
      expect(await cli("gate a.jsonl b.jsonl")).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("cannot be gated"),
      });
    }
  });
});
