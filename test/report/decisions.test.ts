// A report opens with what its reader has to decide on.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { rankStudy } from "../../src/analysis/compare/ranking.js";
import { loadRun } from "../../src/analysis/trials/run-log.js";
import { clipApart } from "../../src/base/words.js";
import { compare, defineChain, mock, readLog, run, summarize, z } from "../../src/index.js";
import { comparisonSummary } from "../../src/report/compare/comparison-report.js";
import { contrast } from "../../src/report/html/contrast.js";
import { toMarkdown } from "../../src/report/page/markdown.js";
import { plain } from "../../src/report/page/page.js";
import { advice } from "../../src/report/run/advice.js";
import { studyReport, studySummary } from "../../src/report/study/study-report.js";
import { project, ROOT } from "../helpers/cli.js";
import { counter, notesChain } from "../helpers/notes-chain.js";

const published = (name) => join(ROOT, `runs/published/smollm2-${name}.jsonl`);
const notes = (options) => run({ chain: notesChain(), model: counter(), docs: 2, ...options });
const changesTo = async (options, before = {}) => compare(await notes(before), await notes(options)).pairs[0].changes;

describe("a comparison says what differed", () => {
  const change = (setting, baseline, candidate, steps = null) => ({ setting, baseline, candidate, steps });

  test.each([
    [{}, []],
    [{ temperature: 0.9 }, [change("temperature", expect.any(String), "0.9")]],
    [{ model: counter("other") }, [change("model", "counter", "other")]],
    [{ mitigation: "constrain:double" }, [change("mitigation", "none", "constrain", ["double"])]],
    [{ seed: 7 }, [change("seed", "42", "7")]],
    [
      { setup: { steps: { count: { instructions: "Count the crates." } } } },
      [
        change("prompt", expect.stringMatching(/^Count the boxes/), expect.stringMatching(/^Count the crates/), [
          "count",
        ]),
      ],
    ],
  ])("%j", async (options, changes) => {
    expect(await changesTo(options)).toEqual(changes);
  });

  test("other weights under one name", async () => {
    const [old, updated] = ["aaa", "bbb"].map((digest) => ({ model: counter("counter", undefined, digest) }));
    expect(await changesTo(updated, old)).toEqual([change("weights", "aaa", "bbb")]);
  });

  test("a prompt that was edited in the chain, far from its start", async () => {
    const chainWith = (word) =>
      defineChain({ name: "notes", cases: [1, 2].map((n) => ({ text: `${n} boxes`, truth: n })) }).step({
        name: "count",
        input: (document) => document,
        instructions: `${"Take care. ".repeat(30)}Count the ${word}.`,
        schema: z.object({ n: z.number() }),
        expect: (_text, n) => ({ n }),
      });
    expect(await changesTo({ chain: chainWith("crates") }, { chain: chainWith("boxes") })).toEqual([
      change("prompt", expect.stringContaining("the boxes"), expect.stringContaining("the crates"), ["count"]),
    ]);
  });

  test("first, and keeps what the verifier did apart from how the runs differ", async () => {
    const comparison = compare(await readLog(published("1.7b_none")), await readLog(published("1.7b_verify")));
    const text = toMarkdown(comparisonSummary(comparison, ["a", "b"]));
    expect(text).toMatch(/^\*\*What differs:\*\* mitigation: `none` → `verify`/);
    expect(text).toMatch(/`verify` itself fixed 0 .* broke 5,/);
  });
});

describe("gate", () => {
  test("names the steps and documents that regressed, in Markdown, JUnit and JSON", async () => {
    const { cli, path, read } = project();
    const slips = counter("counter", ({ tag }) =>
      tag.step === "double" && tag.document % 2 === 0 ? { n: 0 } : undefined,
    );
    await notes({ docs: 16, out: path("a.jsonl") });
    await notes({ docs: 16, out: path("b.jsonl"), model: slips, temperature: 0.9 });
    const { json } = await cli("gate a.jsonl b.jsonl --junit gate.xml --markdown gate.md --json");
    expect(json.steps).toEqual([
      { name: "count", fixed: 0, broke: 0 },
      { name: "double", fixed: 0, broke: 8 },
    ]);
    expect(read("gate.md")).toContain("| `double` | 8 | 8 | 0 | 2, 4, 6, 8, 10, 12, 14, 16 |");
    expect(read("gate.xml")).toMatch(
      /Changed temperature.*0\.9\ndouble: lost 8 documents \(2, 4, 6, 8, 10, 12, 14, 16\).*<\/failure>/,
    );
    expect(read("gate.md") + read("gate.xml")).not.toMatch(/\bcount\b/);
  });

  test("says so where an example held a document back, and its fix works", async () => {
    const { cli, path } = project();
    const chain = notesChain({
      generate: undefined,
      cases: [1, 2, 3, 4].map((n) => ({ text: `${n} boxes`, truth: n })),
    });
    await notes({ chain, docs: undefined, out: path("a.jsonl") });
    await notes({ chain, docs: undefined, mitigation: "example", out: path("b.jsonl") });
    expect((await cli("gate a.jsonl b.jsonl")).stderr).toMatch(/uses example, .* Run the baseline with --docs 3/);
    await notes({ chain, docs: 3, out: path("c.jsonl") });
    expect((await cli("gate c.jsonl b.jsonl")).code).toBe(0);
  });
});

test("a study's answer fits a screen, says each caveat once, and names the step that loses the most", () => {
  const names = ["none", "retry", "verify", "guard", "constrain", "example"].flatMap((name) => [
    `360m_${name}`,
    `1.7b_${name}`,
  ]);
  const runs = [...names, "1.7b_example+constrain+code"].map((name) => ({ path: name, log: loadRun(published(name)) }));
  const study = rankStudy(runs, { untilDecided: false });
  expect(toMarkdown(studySummary(study)).split("\n").length).toBeLessThan(20);
  const report = toMarkdown(studyReport(study));
  const sentences = report
    .split("\n")
    .filter((line) => !line.startsWith("|"))
    .flatMap((line) => line.split(/(?<=\.) /))
    .filter(Boolean);
  expect(sentences).toEqual([...new Set(sentences)]);
  expect(report).toMatch(/\(example,constrain,code\) \| `extract_items` \|/);
});

test.each([
  [["extract_dates=format_error", "sum_categories=wrong_value"], true],
  [["extract_dates=format_error"], false],
])("under %j, the advice that a fix alone may gain nothing is %s", async (inject, isSaid) => {
  const words = plain(advice(summarize(await run({ model: mock({ inject }), docs: 3 }))));
  expect(words).toMatch(/^Fix extract_dates first/);
  expect(/gain nothing.*sum_categories was never right/.test(words)).toEqual(isSaid);
});

describe("expected beside given", () => {
  const marks = ({ expected, given }) => [expected, given].map((parts) => parts.filter((_part, at) => at % 2 === 1));
  const [taxi, tea] = [
    { what: "Taxi", amount: 31.55 },
    { what: "Tea", amount: 2 },
  ];

  test("marks whole figures, whatever the order of keys and entries", () => {
    expect(marks(contrast({ items: [taxi, tea] }, { items: [tea, { amount: 3155, what: "Taxi" }] }, true))).toEqual([
      ["31.55"],
      ["3155"],
    ]);
  });

  test("marks an order that is the only mistake, and nothing in a right answer", () => {
    expect(marks(contrast({ rank: ["a", "b"] }, { rank: ["b", "a"] }, true))[1]).not.toEqual([]);
    expect(marks(contrast({ name: "Tea" }, { name: "TEA" }, false))).toEqual([[], []]);
  });

  test("a long value is clipped around its difference", () => {
    const clipped = clipApart(`${"x".repeat(300)}1${"y".repeat(300)}`, `${"x".repeat(300)}2${"y".repeat(300)}`, 40);
    expect(clipped).toEqual(["1", "2"].map((digit) => `…${"x".repeat(10)}${digit}${"y".repeat(27)}…`));
  });
});
