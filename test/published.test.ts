import { cpSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { rebuildPublished } from "../scripts/published.mjs";
import { stepsWith, withTables } from "../scripts/results-page.mjs";
import { summarizeAudit } from "../src/analysis/audit-summary.js";
import { loadLog } from "../src/analysis/run-log.js";
import { summarize as summarizeRun } from "../src/analysis/summary.js";
import { groupBy } from "../src/base/lists.js";
import { compare, readLog, summarize } from "../src/index.js";
import { figure, percent, pValue, range } from "../src/report/figures.js";
import { project, ROOT, recordsOf } from "./helpers/cli.js";

const PUBLISHED = join(ROOT, "runs/published");
const prose = (path) => readFileSync(join(ROOT, path), "utf8").replace(/\s+/g, " ");
const isAudit = (name) => name.includes("_audit");
const pathOf = (name) => join(PUBLISHED, `${name.startsWith("3b") ? "smollm3" : "smollm2"}-${name}.jsonl`);
const logOf = (name) => readLog(pathOf(name));
const callsOf = (name) => recordsOf(pathOf(name)).filter(({ type }) => type === "call");
const tally = ({ count, total }) => `${count} of ${total}`;
const summariesOf = async (...names) => (await Promise.all(names.map(logOf))).map(summarize);

test("each published report, chart and table follows from its log (npm run regenerate rewrites them)", async () => {
  const { dir, read } = project();
  cpSync(PUBLISHED, dir, {
    recursive: true,
    filter: (path) => !/\.(md|svg|png)$/.test(path) || basename(path).startsWith("lessons-"),
  });
  const runs = await rebuildPublished(dir);
  const logs = readdirSync(dir).filter((name) => name.endsWith(".jsonl"));
  expect(runs.map(({ path }) => basename(path)).sort()).toEqual(logs.filter((name) => !isAudit(name)));
  const results = readFileSync(join(ROOT, "docs/results.md"), "utf8");
  expect(results).toBe(withTables(results, dir, runs));
  expect(logs.filter((name) => !results.includes(basename(name, "jsonl")))).toEqual([]);
  expect(readdirSync(dir)).toEqual(readdirSync(PUBLISHED));
  for (const name of readdirSync(dir).filter((file) => /\.(md|svg)$/.test(file))) {
    expect(read(name) === readFileSync(join(PUBLISHED, name), "utf8"), name).toBe(true);
  }
});

test("every published log is a whole run of a real model", () => {
  const logs = readdirSync(PUBLISHED, { recursive: true }).filter((name) => name.endsWith(".jsonl"));
  expect(logs.length).toBeGreaterThanOrEqual(8);
  for (const name of logs) {
    const { run, documents } = (isAudit(name) ? summarizeAudit : summarizeRun)(loadLog(join(PUBLISHED, name)));
    expect([run.simulated, documents.graded], name).toEqual([false, documents.planned]);
  }
});

describe("the findings quote the logs", () => {
  const [readme, results] = [prose("README.md"), prose("docs/results.md")];

  test("on the bare models", async () => {
    const bare = await summariesOf("135m_none", "360m_none", "1.7b_none", "3b_none");
    const each = (outcome) => bare.map((summary) => stepsWith(summary, outcome));
    const [right, format, wrong] = ["success", "format_error", "wrong_value"].map(each);
    const failed = bare.map(({ stepsRight }) => stepsRight.total - stepsRight.count);
    expect(bare.map(({ endToEnd }) => endToEnd.visible / endToEnd.total)).toEqual([1, 1, 1, 1]);
    expect(readme).toContain(
      `The 135M got ${right[0]} of ${right[0] + failed[0]} steps right, the 360M ${right[1]}, the 1.7B ${right[2]}, and the 3B ${right[3]}.`,
    );
    expect(results).toContain(
      `Format errors are ${format[0]} of the 135M's ${failed[0]} failed steps, ${format[1]} of the 360M's ${failed[1]}, and ${format[2]} of the 1.7B's ${failed[2]}. Wrong values are ${wrong[0]}, ${wrong[1]} and ${wrong[2]}.`,
    );

    const replies = callsOf("135m_none").map(({ reply }) => reply);
    const echoes = replies.filter(({ text }) => /<(id|number|code|description|category|check)>/.test(text));
    const rambles = replies.filter((reply) => reply.stop === "length" && !echoes.includes(reply));
    expect(results).toContain(
      `${replies.length} replies, ${echoes.length} echo the prompt's placeholders, and ${rambles.length} more ramble`,
    );
  });

  test("on the 3B", async () => {
    const [bare, retried, verified, hard] = await summariesOf("3b_none", "3b_retry", "3b_verify", "3b_none_hard");
    const passed = ({ endToEnd }) => `${endToEnd.passed} of ${endToEnd.total}`;
    const tokens = ({ cost }) => cost.promptTokens + cost.outputTokens;
    const worst = bare.steps.toSorted((a, b) => b.blamed - a.blamed)[0];
    const voided = recordsOf(pathOf("3b_none_hard")).filter(({ attempts }) => attempts?.[0]?.reason === "voided_item");
    const [retry] = retried.effects;
    const verify = verified.effects.find(({ mitigation }) => mitigation === "verify");
    for (const words of [
      `passed ${passed(bare)} documents, and got ${tally(bare.stepsRight)} steps right`,
      `${stepsWith(bare, "wrong_value")} were wrong values, ${stepsWith(bare, "format_error")} format errors and ${stepsWith(bare, "tool_error")} tool errors`,
      `\`${worst.name}\` lost the most documents, ${worst.blamed},`,
      `passed ${passed(retried)} too, with ${retried.stepsRight.count} steps right`,
      `${retry.fired} retries fixed ${retry.fixed} steps, and made ${retry.hid} errors silent`,
      `no visible error went from ${bare.endToEnd.silent} to ${retried.endToEnd.silent}`,
      `passed ${passed(verified)}, with ${verified.stepsRight.count} steps right`,
      `failed ${tally(verified.verifier.recall)} wrong answers and ${tally(verified.verifier.falseFlags)} right ones`,
      `fixed ${verify.fixed} and broke ${verify.broke}, and the run took ${figure(tokens(verified) / tokens(bare), 1)} times`,
      `passed ${passed(hard)} hard documents, with ${hard.stepsRight.count} steps right`,
      `\`extract_items\` fell from ${bare.steps[1].success} of ${bare.endToEnd.total} right to ${hard.steps[1].success}, and in ${voided.length} documents`,
    ]) {
      expect(results).toContain(words);
    }
  });

  test("on the audit", () => {
    const [judge] = summarizeAudit(loadLog(pathOf("1.7b_audit_constrain"))).verifiers;
    const caught = (size) => tally(judge.byError.find(({ error }) => error === size));
    expect(judge.verdict).toBe("no_better_than_chance");
    expect(readme).toContain(
      `failed ${tally(judge.recall)} wrong answers, and also ${tally(judge.falseFlags)} right ones`,
    );
    expect(results).toContain(
      `failed ${caught("one_cent")} answers that were a cent off, and ${caught("ten_percent")} that were ten percent off. But it also failed ${tally(judge.falseFlags)} right ones, which is no better than chance (${pValue(judge.pValue)})`,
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
    const attempts = groupBy(callsOf("360m_retry"), ({ document, step }) => `${document} ${step}`);
    const twice = [...attempts.values()].filter(({ length }) => length > 1);
    const repeated = twice.filter(([first, second]) => first.reply.text === second.reply.text);
    expect(results).toContain(`the very same again in ${repeated.length} of ${twice.length} retries`);

    const [bare, retried, verified] = await summariesOf("1.7b_none", "1.7b_retry", "1.7b_verify");
    const [retry] = retried.effects;
    const verify = verified.effects.find(({ mitigation }) => mitigation === "verify");
    const tokens = ({ cost }) => cost.promptTokens + cost.outputTokens;
    for (const words of [
      `${retry.fired} retries fixed ${retry.fixed} steps, and made ${retry.hid} errors silent`,
      `failed ${tally(verified.verifier.recall)} wrong answers and ${tally(verified.verifier.falseFlags)} right ones`,
      `fixed ${verify.fixed} and broke ${verify.broke}, and the run took ${figure(tokens(verified) / tokens(bare), 1)} times`,
    ]) {
      expect(results).toContain(words);
    }
  });

  test("on hard documents", async () => {
    const [large, small] = await Promise.all(
      ["1.7b", "360m"].map(async (size) => compare(await logOf(`${size}_none`), await logOf(`${size}_none_hard`))),
    );
    const change = ({ runs }) => `from ${runs[0].stepsRight.count} to ${runs[1].stepsRight.count}`;
    const testOf = ({ pairs }) => `(${pValue(pairs[0].stepsRight.pValue)})`;
    const [clean, hard] = large.runs.map(({ steps }) => steps[1]);
    expect(results).toContain(
      `fell ${change(large)} right, and \`${clean.name}\` from ${clean.success} of 16 to ${hard.success}. Alone that is a clear loss ${testOf(large)}`,
    );
    expect(results).toContain("| 1.7B | hard | inconclusive |");
    expect(results).toContain(`went ${change(small)} ${testOf(small)}`);
  });

  test("on constrain and example", async () => {
    const wordsOn = async (mitigation) => {
      const [bare, other] = await summariesOf("360m_none", `360m_${mitigation}`);
      const change = (outcome) => `from ${stepsWith(bare, outcome)} to ${stepsWith(other, outcome)}`;
      return `\`${mitigation}\` took format errors ${change("format_error")}, and wrong values ${change("wrong_value")}`;
    };
    expect(readme).toContain(await wordsOn("constrain"));
    expect(results).toContain(await wordsOn("constrain"));
    expect(results).toContain(await wordsOn("example"));
    const right = (await summariesOf("1.7b_none", "1.7b_constrain", "1.7b_example")).map((run) => run.stepsRight.count);
    expect(results).toContain(`${right[0]} steps right become ${right[1]} with \`constrain\`, and ${right[2]} with`);

    const amountsIn = (text) => text.match(/\d+\.\d\d/g) ?? [];
    const sums = callsOf("360m_example").filter(({ step }) => step === "sum_categories");
    const borrowing = sums.filter(({ messages: [, , example, data], reply }) =>
      amountsIn(reply.text).some((one) => amountsIn(example.content).includes(one) && !data.content.includes(one)),
    );
    expect(results).toContain(`${borrowing.length} of its ${sums.length} answers at \`sum_categories\``);
  });

  test("on lessons and guard", async () => {
    const [small, large] = await Promise.all(
      [
        ["360m_none", "360m_lessons_37363c", "360m_guard"],
        ["1.7b_none", "1.7b_lessons_14c57a", "1.7b_guard"],
      ].map(async (names) => compare(...(await Promise.all(names.map(logOf))))),
    );
    const change = ({ baseline, candidate }) => `from ${baseline} to ${candidate}`;
    for (const [size, { pairs }] of Object.entries({ "360m": small, "1.7b": large })) {
      const { repeats, others } = pairs[0].shifts.lessons;
      expect(pairs.filter(({ stepsRight }) => stepsRight.difference > 0)).toEqual([]);
      expect(results).toContain(
        `lessons-${size}.md) took the failures that they name ${change(repeats)}, and the others ${change(others)}.`,
      );
    }
    const repeated = large.runs[1].lessons.patterns.find(({ pattern }) => pattern === "repeated_call");
    expect(results).toContain(`it still did on ${repeated.after * 16} of 16 documents`);
    const { recall } = small.runs[2].guard;
    expect(results).toContain(`On the 360M, \`guard\` refused ${recall.count} of the ${recall.total} wrong answers`);

    const { guard, effects } = large.runs[2];
    expect(results).toContain(
      `refused ${tally(guard.recall)} wrong answers and ${tally(guard.falseFlags)} right ones, and ${effects[0].fixed} of the ${effects[0].fired} second attempts`,
    );
  });
});
