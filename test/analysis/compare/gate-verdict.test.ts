import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { gateOf } from "../../../src/analysis/compare/gate.js";
import { verdictOn } from "../../../src/analysis/compare/gate-verdict.js";
import { loadRun } from "../../../src/analysis/trials/run-log.js";
import { oneTo } from "../../../src/base/lists.js";
import { gateJunit, gateReport } from "../../../src/report/compare/gate-report.js";
import { toMarkdown } from "../../../src/report/page/markdown.js";
import { binomialPmf } from "../../../src/stats/distributions.js";
import { project } from "../../helpers/cli.js";
import { f, p, runOf, u } from "../../helpers/given-results.js";

async function gated(baseline, candidate, rules = {}) {
  const { path } = project();
  await runOf(baseline, { out: path("a.jsonl") });
  await runOf(candidate, { out: path("b.jsonl") });
  const gate = gateOf(loadRun(path("a.jsonl")), loadRun(path("b.jsonl")), { margin: 0.1, strict: false, ...rules });
  return { gate, markdown: toMarkdown(gateReport(gate)), junit: gateJunit(gate) };
}

test.each([
  ["20 against 16", p(20), f(4) + p(16), {}, 3, "undecided", 'failures="0" errors="1"'],
  ["3 against 0", p(3), f(3), {}, 3, "undecided", 'failures="0" errors="1"'],
  ["a drop beside gains", f(2) + p(18), p(2) + f(5) + p(13), {}, 3, "undecided", 'failures="0" errors="1"'],
  ["a small margin", p(40), f(1) + p(39), { margin: 0.02 }, 3, "undecided", 'failures="0" errors="1"'],
  ["a strict gate", p(20), f(4) + p(16), { strict: true }, 1, "failed", 'failures="1" errors="0"'],
  ["a missed floor", p(20), f(4) + p(16), { minRate: 0.9 }, 1, "failed", 'failures="2" errors="0"'],
  ["just the margin", p(30), f(3) + p(27), {}, 0, "inconclusive", 'failures="0" errors="0"'],
])("%s: the exit code, Markdown and JUnit agree", async (_name, baseline, candidate, rules, exitCode, status, xml) => {
  const { gate, markdown, junit } = await gated(baseline, candidate, rules);
  expect(gate).toMatchObject({ exitCode, failed: exitCode === 1 });
  expect(markdown).toContain(`chaingrade gate: ${status}`);
  expect(junit).toContain(xml);
});

test.each([
  [p(20), f(4) + p(16)],
  [p(50), f(5) + p(45)],
])("an interval below zero is not called no regression (%#)", async (baseline, candidate) => {
  const { gate, markdown, junit } = await gated(baseline, candidate);
  expect(gate.interval[1]).toBeLessThan(0);
  expect(markdown + junit).not.toContain("no regression is shown");
});

test("a regression over epochs has no interval that reaches above zero", async () => {
  const { gate } = await gated([p(8), p(8), p(8), p(8)], [f(8), p(8), p(8), p(8)]);
  expect(gate.verdict).toBe("regressed");
  expect(gate.interval[1]).toBeLessThanOrEqual(0);
});

test("where only unresolved documents keep it from passing, it says so", async () => {
  const { gate, markdown } = await gated(p(40), u(2) + p(38));
  expect(gate.interval[0]).toBeGreaterThan(-0.1);
  expect(markdown).toContain("The unresolved documents could hide a drop of 10 points");
});

/** The exact chance of each verdict between equally good runs, in which each document flips with this chance. */
function chancesOf(documents: number, flips: number) {
  const [passed, failed] = [[{ result: "passed" }], [{ result: "silent" }]];
  const chances = { regressed: 0, undecided: 0, inconclusive: 0, passed: 0 };
  for (let flipped = 0; flipped <= documents; flipped++) {
    for (let lost = Math.ceil(flipped / 2); lost <= flipped; lost++) {
      const chance = binomialPmf(flipped, documents, flips) * binomialPmf(lost, flipped, 0.5);
      if (chance < 1e-7) continue;
      const pairs = oneTo(documents).map((id) => ({
        ...{ id, group: id },
        baseline: id > lost && id <= flipped ? failed : passed,
        candidate: id <= lost ? failed : passed,
      }));
      chances[verdictOn(pairs, 0.1).verdict] += chance;
    }
  }
  return chances;
}

test.each([20, 40, 100])("the docs say how often noise gives exit 3 on %i documents", (documents) => {
  const chances = [0.05, 0.1, 0.2, 0.4].map((flips) => chancesOf(documents, flips));
  const cells = chances.map(({ undecided }) =>
    undecided < 0.0005 ? "under 0.1%" : `${(undecided * 100).toFixed(1)}%`,
  );
  expect(readFileSync("docs/deciding.md", "utf8").split("\n")).toContain(`| ${documents} | ${cells.join(" | ")} |`);
  expect(Math.max(...chances.map(({ regressed }) => regressed))).toBeLessThanOrEqual(0.01);
});
