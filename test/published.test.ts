import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PUBLISHED, rebuildShown, shownFiles } from "../scripts/published.mjs";
import { stepsWith, withTables } from "../scripts/results-page.mjs";
import { compareRuns } from "../src/analysis/compare/comparison.js";
import { summarizeAudit } from "../src/analysis/summary/audit-summary.js";
import { summarize } from "../src/analysis/summary/summary.js";
import { loadLog } from "../src/analysis/trials/run-log.js";
import { groupBy } from "../src/base/lists.js";
import { figure, percent, pValue, range } from "../src/report/page/figures.js";
import { project, ROOT, recordsOf, withCharts } from "./helpers/cli.js";

const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);
const FILES = readdirSync(PUBLISHED, { recursive: true }).filter((name) => /\.\w+$/.test(name));
const LOGS = FILES.filter((name) => name.endsWith(".jsonl"));
const isAudit = (name) => name.includes("_audit");
const FAMILIES = { "3b": "smollm3", "2b": "granite3.3" };
const pathOf = (name) => join(PUBLISHED, `${FAMILIES[name.split("_")[0]] ?? "smollm2"}-${name}.jsonl`);
const summaryOf = (name) => summarize(loadLog(pathOf(name)));
const deskLog = (name) => loadLog(join(PUBLISHED, `refund-desk/${name}.jsonl`));
const callsOf = (name) => recordsOf(pathOf(name)).filter(({ type }) => type === "call");

test("each chart and table that a doc shows follows from its log (npm run regenerate rewrites them)", async () => {
  withCharts();
  const { dir, read } = project();
  withCharts();
  const runs = await rebuildShown(dir);
  const results = readFileSync(join(ROOT, "docs/results.md"), "utf8");
  expect(results).toBe(withTables(results, dir, runs));
  const charts = shownFiles().filter((name) => name.endsWith(".svg") && !name.includes(".race-"));
  expect(charts.length).toBeGreaterThan(0);
  for (const name of charts) expect(read(name) === readFileSync(join(PUBLISHED, name), "utf8"), name).toBe(true);
});

test("beside the logs, only what a doc shows is kept, and the docs link to every log of the results", () => {
  const shown = shownFiles();
  const inReports = shown
    .flatMap((name) => (name.endsWith(".md") ? readFileSync(join(PUBLISHED, name), "utf8") : []))
    .join("");
  const isShown = (name) => shown.includes(name) || inReports.includes(`(${name.split("/").at(-1)})`);
  expect(FILES.filter((name) => !isShown(name) && name !== "study.yaml" && !name.startsWith("seed-7"))).toEqual([]);
  expect(shown.filter((name) => !FILES.includes(name))).toEqual([]);
});

test("a bare agent that called no tool gets a warning, and one that did gets none", () => {
  const [bare, mended] = ["bare", "repair"].map((name) => summarize(deskLog(name)).warnings.join());
  expect(bare).toContain("called none of the agent's tools");
  expect(mended).not.toContain("called none");
});

test("every published log is a whole run of a real model", () => {
  expect(LOGS.length).toBeGreaterThanOrEqual(8);
  for (const name of LOGS) {
    const { run, documents } = (isAudit(name) ? summarizeAudit : summarize)(loadLog(join(PUBLISHED, name)));
    expect(run.simulated, name).toBe(false);
    expect(documents.graded, name).toEqual(documents.planned);
  }
});

const passed = ({ endToEnd }) => [endToEnd.passed, endToEnd.total];
const tally = ({ count, total }) => [count, total];
const tokens = (cost) => cost.promptTokens + cost.outputTokens;
const effectOf = ({ effects }, name) => effects.find(({ mitigation }) => mitigation === name);

const inFull = (run) => [passed(run), percent(run.endToEnd.rate), range(run.endToEnd.interval)];
const optimized = summarize(loadLog(join(PUBLISHED, "optimize/expense.optimized.clean.jsonl")));
const rowOf = (step) => [
  ...[step.success, step.format_error, step.tool_error, step.wrong_value, step.infra_error],
  ...[percent(step.rate), step.blamed],
];

/** What each marked paragraph must quote, in order. */
const FIGURES = {
  headline: () => passed(summaryOf("3b_none")),
  "optimize-output": () => [inFull(optimized), optimized.steps.slice(0, 4).map(rowOf)],
  optimize: () => [inFull(optimized), "95%"],
  "optimize-failures": ({ total, passed, silent } = optimized.endToEnd) => [
    total - passed,
    silent,
    optimized.steps[1].blamed,
    optimized.steps[2].blamed,
  ],
  "optimize-hard"() {
    const path = join(PUBLISHED, "optimize/expense.optimized.hard.jsonl");
    const run = summarize(loadLog(path));
    const voided = recordsOf(path).filter(({ attempts }) =>
      attempts?.at(-1)?.differences?.some(({ reason }) => reason === "voided_item"),
    );
    return [inFull(run), run.steps[1].blamed, run.endToEnd.silent, voided.length];
  },
  "optimize-granite"() {
    const { endToEnd, cost, steps } = summarize(
      loadLog(join(PUBLISHED, "optimize/granite/expense.optimized.hard.jsonl")),
    );
    expect(steps[1].blamed).toBe(endToEnd.total - endToEnd.passed);
    return [
      passed({ endToEnd }),
      percent(endToEnd.rate),
      range([endToEnd.atLeast, endToEnd.atMost]),
      Math.round(tokens(cost) / endToEnd.total),
      endToEnd.silent,
    ];
  },
  "optimize-cost"() {
    const { perSuccess } = optimized.cost;
    const { cost } = summaryOf("3b_none");
    return [
      cost.calls,
      tokens(cost),
      summaryOf("3b_none").endToEnd.total,
      figure(perSuccess.calls, 1),
      tokens(perSuccess),
    ];
  },
  "tour-report"() {
    const bare = summaryOf("3b_none");
    return [inFull(bare), bare.steps.map(rowOf)];
  },
  "tour-compare"() {
    const { fixed, broke, hid } = effectOf(summaryOf("3b_retry"), "retry");
    return [fixed, broke, hid];
  },
  "tour-confirmed": ({ endToEnd } = optimized) => [
    inFull(optimized),
    endToEnd.total - endToEnd.passed,
    endToEnd.silent,
  ],
  "3b-baseline"() {
    const bare = summaryOf("3b_none");
    const failures = ["wrong_value", "format_error", "tool_error"].map((outcome) => stepsWith(bare, outcome));
    return [passed(bare), tally(bare.stepsRight), failures, bare.steps[3].blamed];
  },
  "3b-retry"() {
    const [bare, retried] = ["3b_none", "3b_retry"].map(summaryOf);
    const { fired, fixed, hid } = effectOf(retried, "retry");
    return [
      passed(retried),
      retried.stepsRight.count,
      fired,
      fixed,
      hid,
      bare.endToEnd.silent,
      retried.endToEnd.silent,
    ];
  },
  "3b-verify"() {
    const [bare, run] = ["3b_none", "3b_verify"].map(summaryOf);
    const { fixed, broke } = effectOf(run, "verify");
    const checks = [run.verifier.recall, run.verifier.falseFlags].map(tally);
    return [passed(run), run.stepsRight.count, checks, fixed, broke, figure(tokens(run.cost) / tokens(bare.cost), 1)];
  },
  "3b-hard"() {
    const [bare, hard] = ["3b_none", "3b_none_hard"].map(summaryOf);
    const voided = recordsOf(pathOf("3b_none_hard")).filter(({ attempts }) => attempts?.[0]?.reason === "voided_item");
    return [
      passed(hard),
      hard.stepsRight.count,
      bare.steps[1].success,
      bare.endToEnd.total,
      hard.steps[1].success,
      voided.length,
    ];
  },
  desk: () =>
    ["bare", "forge", "repair", "tuned"].map((name) => {
      const run = summarize(deskLog(name));
      // Forge's own retries are not in its log.
      return [passed(run), run.endToEnd.silent, name === "forge" ? [] : [run.cost.calls, tokens(run.cost)]];
    }),
  "desk-gain": () =>
    ["bare tuned", "forge tuned", "bare repair"].map((names) => {
      const [pair] = compareRuns(names.split(" ").map(deskLog)).pairs;
      return [pair.wins, pair.losses, pValue(pair.pValue)];
    }),
  "desk-granite": () => ["bare", "repair", "tuned"].map((name) => passed(summarize(deskLog(`granite/${name}`)))),
  granite() {
    const runs = ["2b_none", "2b_retry", "2b_verify", "2b_none_hard"].map(summaryOf);
    const [bare, retried, verified, hard] = runs;
    expect(runs.map(({ endToEnd }) => endToEnd.passed)).toEqual([0, 0, 0, 0]);
    const { fixed, broke } = effectOf(verified, "verify");
    return [
      [tally(bare.stepsRight), [retried, verified, hard].map(({ stepsRight }) => stepsRight.count)],
      [bare.steps[1].success, hard.steps[1].success],
      [tally(verified.verifier.recall), tally(verified.verifier.falseFlags), fixed, broke],
    ];
  },
  sizes() {
    const bare = ["135m_none", "360m_none", "1.7b_none"].map(summaryOf);
    expect(bare.map(({ endToEnd }) => endToEnd.passed)).toEqual([0, 0, 0]);
    return [
      bare.map((run) => [stepsWith(run, "format_error"), run.stepsRight.total - run.stepsRight.count]),
      bare.map((run) => stepsWith(run, "wrong_value")),
    ];
  },
  mix() {
    const run = summaryOf("1.7b_example+constrain+code");
    const { product, healed, clustering } = run.compounding;
    const { interval, silent, total } = run.endToEnd;
    return [
      passed(run),
      range(interval),
      silent,
      run.steps[1].blamed,
      percent(product),
      figure(healed * total),
      pValue(clustering.pValue),
    ];
  },
  constrain() {
    const [bare, held, shown] = ["none", "constrain", "example"].map((name) => summaryOf(`360m_${name}`));
    const classes = ["format_error", "wrong_value"];
    const amountsIn = (text) => text.match(/\d+\.\d\d/g) ?? [];
    const sums = callsOf("360m_example").filter(({ step }) => step === "sum_categories");
    const borrowing = sums.filter(({ messages: [, , example, data], reply }) =>
      amountsIn(reply.text).some((one) => amountsIn(example.content).includes(one) && !data.content.includes(one)),
    );
    return [
      classes.map((outcome) => [stepsWith(bare, outcome), stepsWith(held, outcome)]),
      classes.map((outcome) => stepsWith(shown, outcome)),
      [borrowing.length, sums.length],
    ];
  },
  retry() {
    const attempts = groupBy(callsOf("360m_retry"), ({ document, step }) => `${document} ${step}`);
    const twice = [...attempts.values()].filter(({ length }) => length > 1);
    const repeated = twice.filter(([first, second]) => first.reply.text === second.reply.text);
    const guarded = summaryOf("1.7b_guard");
    const { fixed, fired } = effectOf(guarded, "guard");
    return [
      [repeated.length, twice.length],
      ["360m_retry", "1.7b_none"].map((name) => summaryOf(name).stepsRight.count),
      [tally(guarded.guard.recall), tally(guarded.guard.falseFlags), fixed, fired],
    ];
  },
  verifier() {
    const [small, large] = ["360m_verify", "1.7b_verify"].map(summaryOf);
    const { fixed, broke } = effectOf(large, "verify");
    const [judge] = summarizeAudit(loadLog(pathOf("1.7b_audit_constrain"))).verifiers;
    expect(judge.verdict).toBe("no_better_than_chance");
    return [
      [small.verifier.verdicts, small.verifier.unreadable],
      [tally(large.verifier.recall), tally(large.verifier.falseFlags), fixed, broke],
      [tally(judge.recall), tally(judge.falseFlags), pValue(judge.pValue)],
    ];
  },
  lessons: () =>
    [
      ["360m_none", "360m_lessons_37363c"],
      ["1.7b_none", "1.7b_lessons_14c57a"],
    ].map((names) => {
      const { repeats, others } = compareRuns(names.map((name) => loadLog(pathOf(name)))).pairs[0].shifts.lessons;
      return [repeats, others].map(({ baseline, candidate }) => [baseline, candidate]);
    }),
};

/** Names of models, code, the targets of links and the words "95% interval" hold no figures. */
const figuresIn = (text) =>
  text
    .replace(/```\w*|`[^`\n]*`|\]\([^)]*\)|95% interval|SmolLM\d|smollm\S+|[\d.]+[BM]\b/g, "")
    .match(/\d+(?:[,.]\d+)*%?/g) ?? [];

const marked = PAGES.flatMap((page) =>
  [...readFileSync(join(ROOT, page), "utf8").matchAll(/<!-- figures: ([\w-]+) -->\n+(.+?)(?:\n\n|$)/gs)].map(
    ([, name, text]) => [page, name, text],
  ),
);

test.each(marked)("%s quotes the logs in its paragraph on %s", (_page, name, text) => {
  const quoted = FIGURES[name]()
    .flat(Infinity)
    .map((value) => (typeof value === "number" ? figure(value) : value));
  expect(figuresIn(text)).toEqual(figuresIn(quoted.join(" ")));
});

test("no list of figures has lost its paragraph", () => {
  expect([...new Set(marked.map(([, name]) => name))].sort()).toEqual(Object.keys(FIGURES).sort());
});
