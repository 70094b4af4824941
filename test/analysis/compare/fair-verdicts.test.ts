import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compare, mock, readLog, run, z } from "../../../src/index.js";
import { binomialPmf } from "../../../src/stats/distributions.js";
import { Z_95 } from "../../../src/stats/intervals.js";
import { tangoInterval, tangoScore } from "../../../src/stats/score-test.js";
import { graded, play } from "../../helpers/agents.js";
import { project } from "../../helpers/cli.js";
import { oneStep, saying } from "../../helpers/one-step.js";

const numbered = { cases: undefined, generate: ({ id }) => ({ text: `Number ${id}`, truth: id }) };
const word = { schema: z.object({ word: z.string() }), expect: () => ({ word: "Paris" }) };
const logOf = (step, said, definition = numbered) =>
  graded(saying(said), { chain: oneStep(step, definition), docs: 10 });

describe("two graders", () => {
  const NONE = { verdict: "inconclusive", withheld: "graders", pValue: null, difference: null };

  test.each([
    ["the same replies and an edited compare", { ...word, compare: { exactText: true } }, { word: "paris" }],
    ["the same replies and another right answer", { ...word, expect: () => ({ word: "Rome" }) }, { word: "paris" }],
    [
      "the same replies and an edited validate",
      { ...word, validate: ({ word }) => word === "paris" && "No." },
      { word: "paris" },
    ],
    ["other replies and an edited compare", { ...word, compare: { exactText: true } }, { word: "PARIS" }],
  ])("get no verdict, with %s", async (_name, step, said) => {
    const [before, after] = [await logOf(step, said), await logOf(word, { word: "paris" })];
    expect(compare(before.log, after.log).pairs[0]).toMatchObject({
      ...NONE,
      stepsRight: NONE,
      steps: [NONE],
      disputed: { endToEnd: true },
    });
  });

  test("are pointed to regrade by compare and by gate", async () => {
    const logs = [
      await logOf(word, { word: "paris" }),
      await logOf({ ...word, compare: { exactText: true } }, { word: "paris" }),
    ];
    const [{ cli }, paths] = [project(), logs.map(({ out }) => out)];
    expect((await cli(["compare", ...paths])).stdout).toMatch(/No verdict .* graders differ: .*chaingrade regrade/);
    expect(await cli(["gate", ...paths])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("chaingrade regrade"),
    });
  });

  test("that differ at one step still get the other verdicts", async () => {
    const chainWith = (rules) =>
      oneStep({ ...word, compare: rules }, numbered).step({
        name: "last",
        input: () => "",
        instructions: "",
        schema: z.object({ n: z.int() }),
        compute: () => ({ n: 1 }),
      });
    const before = await run({
      chain: chainWith({ exactText: true }),
      model: saying({ word: "paris", n: 0 }),
      docs: 10,
    });
    const after = await run({ chain: chainWith({}), model: saying({ word: "paris", n: 1 }), docs: 10 });
    expect(compare(before, after).pairs[0]).toMatchObject({
      verdict: "better",
      stepsRight: NONE,
      steps: [NONE, { verdict: "better" }],
    });
  });

  test("are not seen in a new prompt, or in a field that only one answer has", async () => {
    const reasoned = {
      schema: z.object({ why: z.string(), word: z.string() }),
      expect: () => ({ why: "", word: "Paris" }),
      compare: { ignore: ["why"] },
      instructions: "Think.",
    };
    const [before, after] = [await logOf(word, { word: "Rome" }), await logOf(reasoned, { why: "So.", word: "Paris" })];
    expect(compare(before.log, after.log).pairs[0]).toMatchObject({
      verdict: "better",
      disputed: null,
      earlierGrader: false,
    });
  });
});

test("documents with the same truths and other texts are paired, and that is said above the verdict", async () => {
  const retold = { cases: undefined, generate: ({ id }) => ({ text: `Number ${id}${id > 7 ? "!" : ""}`, truth: id }) };
  const logs = [await logOf(word, { word: "Rome" }), await logOf(word, { word: "Paris" }, retold)];
  const { stdout } = await project().cli(["compare", ...logs.map(({ out }) => out)]);
  expect(stdout).toMatch(/3 documents have the same truth in both runs but another text.*is better than/s);
});

test("a part of the identity that only the log has refuses a resume", async () => {
  const { out } = await graded(mock());
  writeFileSync(out, readFileSync(out, "utf8").replace('"identity":{', '"identity":{"later":3,'));
  expect((await readLog(out)).results).toHaveLength(1);
  await expect(run({ model: mock(), out })).rejects.toThrow(/later: the log has 3, this run has none/);
});

describe("steps right", () => {
  const docs = 12;
  const wrongSum = { sum_categories: ({ right }) => ({ ...right, grand_total: 1 }) };

  test("has an interval that ends at 0 where the exact test has decided", async () => {
    const [before, after] = [await play(wrongSum, { docs }), await play({}, { docs })];
    expect(compare(before.log, after.log).pairs[0].stepsRight).toMatchObject({
      verdict: "better",
      interval: [0, expect.any(Number)],
    });
    expect(compare(after.log, before.log).pairs[0].stepsRight).toMatchObject({
      verdict: "worse",
      interval: [expect.any(Number), 0],
    });
  });

  test("is never better for an agent that makes its later steps easy by losing the document", async () => {
    const honest = await play(
      { ...wrongSum, convert_amounts: ({ right }) => ({ items: right.items.map(({ id }) => ({ id, usd: 1 })) }) },
      { docs },
    );
    const lazy = await play({ extract_items: ({ right }) => ({ items: right.items.slice(0, 1) }) }, { docs });
    const [{ stepsRight, steps }] = compare(honest.log, lazy.log).pairs;
    expect(stepsRight).toMatchObject({ verdict: "inconclusive", withheld: "survival", wins: docs });
    expect(steps.flatMap(({ name, verdict }) => (verdict === "inconclusive" ? [] : `${name} ${verdict}`))).toEqual([
      "extract_items worse",
    ]);
    expect(compare(lazy.log, honest.log).pairs[0].stepsRight.verdict).toBe("inconclusive");
  });
});

test("a study calls its winner's rate optimistic, and shares the confidence level among its cells", async () => {
  const { cli } = project();
  const study = "study --mock --mitigation none --mitigation retry --target 0.8";
  // 17 documents, all passing, show 80% for one cell. Two cells need 20.
  const { json } = await cli(`${study} --docs 17 --json`);
  expect(json).toMatchObject({ target: { documentsNeeded: 20 }, rankings: [{ cheapestAtTarget: null }] });
  expect(json.rankings[0].cells[0].atLeast).toBeCloseTo((0.05 / 4) ** (1 / 17), 9);
  expect((await cli(`${study} --docs 20`)).stdout).toMatch(/optimistic.*The cheapest set-up shown to reach 80.0%/s);
});

describe("Tango's score test", () => {
  const passes = (wins, losses, n) => tangoScore({ wins, losses, n }, -0.1) > Z_95;

  test("lets identical runs pass from 35 documents", () => {
    expect(passes(0, 0, 34)).toBe(false);
    expect(passes(0, 0, 35)).toBe(true);
  });

  test("is McNemar's statistic at a difference of 0, and Wilson's interval with no wins", () => {
    expect(tangoScore({ wins: 9, losses: 3, n: 50 }, 0)).toBeCloseTo(6 / Math.sqrt(12), 12);
    expect(tangoInterval({ wins: 0, losses: 0, n: 16 })[0]).toBeCloseTo(-(Z_95 ** 2) / (16 + Z_95 ** 2), 9);
  });

  test("rules out a drop that is really there in under 3% of runs, by exact enumeration", () => {
    for (const n of [26, 35, 40, 60, 100]) {
      for (const pWin of [0, 0.02, 0.1, 0.3]) {
        let chance = 0;
        for (let wins = 0; wins <= n; wins++) {
          for (let losses = 0; wins + losses <= n && passes(wins, losses, n); losses++) {
            chance += binomialPmf(wins, n, pWin) * binomialPmf(losses, n - wins, (pWin + 0.1) / (1 - pWin));
          }
        }
        expect(chance, `${n} documents, wins at ${pWin}`).toBeLessThan(0.03);
      }
    }
  });
});
