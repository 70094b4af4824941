import { cpSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { rebuildPublished } from "../scripts/published.mjs";
import { compare, readLog, summarize } from "../src/index.js";
import { project, ROOT } from "./helpers/cli.js";

const PUBLISHED = join(ROOT, "runs/published");
const FINDINGS = ["retry", "verify", "guard"];
const prose = (path) => readFileSync(join(ROOT, path), "utf8").replace(/\s+/g, " ");
const logOf = (name) => readLog(join(PUBLISHED, `smollm2-${name}.jsonl`));
const total = ({ steps }, outcome) => steps.reduce((sum, step) => sum + step[outcome], 0);

test("each published report and chart follows from its log (npm run regenerate rewrites them)", async () => {
  const { dir, read } = project();
  cpSync(PUBLISHED, dir, {
    recursive: true,
    filter: (path) => !/\.(md|svg|png)$/.test(path) || basename(path) === "lessons.md",
  });
  await rebuildPublished(dir);
  expect(readdirSync(dir)).toEqual(readdirSync(PUBLISHED));
  for (const name of readdirSync(dir).filter((file) => /\.(md|svg)$/.test(file))) {
    expect(read(name) === readFileSync(join(PUBLISHED, name), "utf8"), name).toBe(true);
  }
});

test("docs/results.md has each log's figures, and each log is a whole run of a real model", async () => {
  const files = readdirSync(PUBLISHED).filter((name) => name.endsWith(".jsonl"));
  const page = prose("docs/results.md");
  expect(page.match(/\| \[[^\]]+\]\(\.\.\/runs\/published/g)).toHaveLength(files.length);
  for (const file of files) {
    const summary = summarize(await readLog(join(PUBLISHED, file)));
    const { run, documents, endToEnd, cost } = summary;
    expect([run.simulated, documents.graded]).toEqual([false, documents.planned]);
    const outcomes = ["success", "wrong_value", "format_error", "tool_error"].map((name) => total(summary, name));
    const cells = [`${endToEnd.passed} of ${endToEnd.total}`, endToEnd.silent, ...outcomes, cost.calls];
    expect(page).toContain(`${file.replace(".jsonl", ".md")}) | ${cells.join(" | ")} | ${Math.round(cost.seconds)} |`);
  }
});

test("the findings quote the logs", async () => {
  const baseline = await logOf("360m_none");
  const bare = summarize(baseline);
  const [readme, results] = [prose("README.md"), prose("docs/results.md")];
  expect(readme).toContain(
    `passed ${bare.endToEnd.passed} of ${bare.endToEnd.total} documents, and got ${total(bare, "success")} of ${bare.stepsRight.total} steps right`,
  );
  for (const name of FINDINGS) {
    const { runs, pairs } = compare(baseline, await logOf(`360m_${name}`));
    const { fixed, broke, hid } = pairs[0].shifts;
    expect(results).toContain(`| \`${name}\` | ${fixed} | ${broke} | ${hid} | ${pairs[0].stepsRight.verdict} |`);
    if (!readme.includes(`\`${name}\``)) continue;
    const change = (outcome) => `from ${total(bare, outcome)} to ${total(runs[1], outcome)}`;
    expect(readme).toContain(
      `\`${name}\` took format errors ${change("format_error")}, and silent wrong values ${change("wrong_value")}`,
    );
  }
});
