import { cpSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { rebuildPublished } from "../scripts/published.mjs";
import { stepsWith, withTables } from "../scripts/results-page.mjs";
import { compare, readLog, summarize } from "../src/index.js";
import { figure, percent, pValue, range } from "../src/report/figures.js";
import { project, ROOT } from "./helpers/cli.js";

const PUBLISHED = join(ROOT, "runs/published");
const prose = (path) => readFileSync(join(ROOT, path), "utf8").replace(/\s+/g, " ");
const logOf = (name) => readLog(join(PUBLISHED, `smollm2-${name}.jsonl`));
const summariesOf = async (...names) => (await Promise.all(names.map(logOf))).map(summarize);

test("each published report, chart and table follows from its log (npm run regenerate rewrites them)", async () => {
  const { dir, read } = project();
  cpSync(PUBLISHED, dir, {
    recursive: true,
    filter: (path) => !/\.(md|svg|png)$/.test(path) || basename(path) === "lessons.md",
  });
  const runs = await rebuildPublished(dir);
  expect(runs).toHaveLength(readdirSync(dir).filter((name) => name.endsWith(".jsonl")).length);
  const results = readFileSync(join(ROOT, "docs/results.md"), "utf8");
  expect(results).toBe(withTables(results, dir, runs));
  expect(runs.filter(({ path }) => !results.includes(basename(path, "jsonl")))).toEqual([]);
  expect(readdirSync(dir)).toEqual(readdirSync(PUBLISHED));
  for (const name of readdirSync(dir).filter((file) => /\.(md|svg)$/.test(file))) {
    expect(read(name) === readFileSync(join(PUBLISHED, name), "utf8"), name).toBe(true);
  }
});

test("every published log is a whole run of a real model", async () => {
  const logs = readdirSync(PUBLISHED, { recursive: true }).filter((name) => name.endsWith(".jsonl"));
  expect(logs.length).toBeGreaterThanOrEqual(8);
  for (const name of logs) {
    const { run, documents } = summarize(await readLog(join(PUBLISHED, name)));
    expect([run.simulated, documents.graded], name).toEqual([false, documents.planned]);
  }
});

describe("the findings quote the logs", () => {
  const [readme, results] = [prose("README.md"), prose("docs/results.md")];

  test("on the bare models", async () => {
    const [small, large] = await summariesOf("360m_none", "1.7b_none");
    const both = (outcome) => [small, large].map((summary) => stepsWith(summary, outcome));
    const [right, format, wrong] = ["success", "format_error", "wrong_value"].map(both);
    const steps = small.stepsRight.total;
    expect([small, large].map(({ endToEnd }) => endToEnd.visible / endToEnd.total)).toEqual([1, 1]);
    expect(readme).toContain(`The 360M got ${right[0]} of ${steps} steps right, and the 1.7B ${right[1]}.`);
    expect(results).toContain(
      `Format errors are ${format[0]} of the 360M's ${steps - right[0]} failed steps, and ${format[1]} of the 1.7B's ${steps - right[1]}. Wrong values are ${wrong.join(" and ")}.`,
    );
  });

  test("on the best mix", async () => {
    const { runs, pairs } = compare(await logOf("1.7b_none"), await logOf("1.7b_example+constrain+code"));
    const [{ endToEnd: bare }, { endToEnd, cost, steps, compounding }] = runs;
    const [pair] = pairs;
    const { calls, promptTokens, outputTokens, seconds } = cost.perSuccess;
    const { clustering } = compounding;
    const passed = `${endToEnd.passed} of ${endToEnd.total}`;
    expect([endToEnd.visible, pair.stepsRight.verdict]).toEqual([0, "inconclusive"]);
    expect(readme).toContain(`the 1.7B to ${passed} documents. All ${endToEnd.silent} failures`);
    for (const words of [
      `From ${bare.passed} of ${bare.total} documents to ${passed} (95% interval ${range(endToEnd.interval)})`,
      `On the ${pair.documents} documents that both ran, it wins ${pair.wins} and loses ${pair.losses} (${pValue(pair.pValue)})`,
      `costs ${calls} calls, ${figure(promptTokens + outputTokens)} tokens and ${figure(seconds)} s`,
      `All ${endToEnd.silent} failures are silent, and ${steps[1].blamed} begin at \`${steps[1].name}\``,
      `${clustering.clean} documents had every step right, where independent steps would give ${figure(clustering.expectedClean, 1)} (${pValue(clustering.pValue)})`,
      `step rates is ${percent(compounding.product)}, far below the ${percent(endToEnd.rate)} that passed`,
      `${figure(compounding.healed * endToEnd.total)} documents passed despite`,
    ]) {
      expect(results).toContain(words);
    }
  });

  test("on retry and verify", async () => {
    const { runs, pairs } = compare(await logOf("360m_retry"), await logOf("1.7b_none"));
    const [small, large] = runs.map(({ stepsRight, cost }) => [stepsRight.count, figure(cost.seconds)]);
    expect(results).toContain(
      `gets ${small[0]} steps right in ${small[1]} s, and the bare 1.7B ${large[0]} in ${large[1]} s (${pValue(pairs[0].stepsRight.pValue)}`,
    );
    const [{ verifier }] = await summariesOf("360m_verify");
    expect(results).toContain(`${verifier.unreadable} of its ${verifier.verdicts} verdicts could not be read`);
  });

  test("on constrain", async () => {
    const [bare, other] = await summariesOf("360m_none", "360m_constrain");
    const change = (outcome) => `from ${stepsWith(bare, outcome)} to ${stepsWith(other, outcome)}`;
    const words = `\`constrain\` took format errors ${change("format_error")}, and wrong values ${change("wrong_value")}`;
    expect(results).toContain(words);
    expect(readme).toContain(words);
  });
});
