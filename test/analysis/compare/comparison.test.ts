import { describe, expect, test } from "vitest";
import { compare, mock, run } from "../../../src/index.js";
import { STEPS } from "../../helpers/agents.js";
import { project } from "../../helpers/cli.js";
import { f, p, runOf, u } from "../../helpers/given-results.js";

const pairsOf = async (...results) => compare(...(await Promise.all(results.map((given) => runOf(given))))).pairs;

describe("compare", () => {
  test("gives the paired difference, its interval and the exact test", async () => {
    const [pair] = await pairsOf(f(15) + p(85), p(15) + f(5) + p(80));
    expect(pair).toMatchObject({
      documents: 100,
      wins: 15,
      losses: 5,
      difference: 0.1,
      verdict: "better",
      documentsNeeded: null,
    });
    expect(pair.pValue).toBeCloseTo(0.0413894653, 9);
    expect(pair.interval.map((limit) => limit.toFixed(4))).toEqual(["0.0099", "0.1861"]);
    expect(pair.flipped.filter(({ change }) => change === "worse").map(({ document }) => document)).toEqual([
      16, 17, 18, 19, 20,
    ]);
  });

  test("says inconclusive, never equal, with the documents that it would take", async () => {
    const [pair] = await pairsOf(`${f(1)}${p(9)}`, `p${f(1)}${p(8)}`);
    expect(pair).toMatchObject({ verdict: "inconclusive", difference: 0, pValue: 1, documentsNeeded: 168 });
  });

  test("adjusts for several candidates", async () => {
    expect((await pairsOf(p(6), f(6)))[0].verdict).toBe("worse");
    expect((await pairsOf(p(6), f(6), p(6)))[0]).toMatchObject({
      verdict: "inconclusive",
      adjustedPValue: expect.closeTo(0.0625),
    });
  });

  test("a winner must survive its unresolved documents", async () => {
    expect((await pairsOf(f(7) + p(3), p(7) + u(3)))[0]).toMatchObject({
      documents: 7,
      unresolved: 3,
      pValue: expect.closeTo(0.0156),
      verdict: "inconclusive",
    });
    expect((await pairsOf(f(10), p(7) + u(3)))[0].verdict).toBe("better");
    expect((await pairsOf(p(7) + u(3), f(7) + p(3)))[0].verdict).toBe("inconclusive");
  });

  test("pairs the documents that both have, and epochs by their means", async () => {
    expect((await pairsOf(f(6), p(40)))[0]).toMatchObject({ documents: 6, unresolved: 0, verdict: "better" });
    expect((await pairsOf([f(6), f(6)], [p(6), f(6), f(6)]))[0]).toMatchObject({
      difference: expect.closeTo(1 / 3),
      pValue: expect.closeTo(1 / 32),
    });
  });

  const onMock = (inject, options = {}) => run({ model: mock({ inject }), docs: 12, ...options });

  test("still tells runs apart by their steps when no document passes", async () => {
    const [pair] = compare(
      await onMock(["extract_dates=format_error", "policy_check=wrong_value"]),
      await onMock(["extract_dates=format_error"], { hard: true }),
    ).pairs;
    expect(pair).toMatchObject({
      verdict: "inconclusive",
      unpaired: null,
      stepsRight: { verdict: "better", difference: 0.125 },
    });
    expect(pair.steps.filter(({ verdict }) => verdict !== "inconclusive").map(({ name }) => name)).toEqual([
      "policy_check",
    ]);
  });

  test("leaves steps done by code out of the second verdict", async () => {
    const inject = ["sum_categories=wrong_value"];
    const [pair] = compare(await onMock(inject), await onMock(inject, { mitigation: "code" })).pairs;
    expect(pair).toMatchObject({
      verdict: "better",
      stepsRight: { verdict: "inconclusive", difference: 0 },
      shifts: { fixed: 12, broke: 0 },
    });
    expect(pair.steps.map(({ name }) => name)).toEqual(STEPS.slice(0, 3));
  });

  test("cuts at 0 the interval of a verdict that would include it, and no other", async () => {
    const { cli, path } = project();
    const both = ["extract_dates=format_error", "sum_categories=wrong_value"];
    const compared = async (docs) => {
      await onMock(both, { docs, out: path("a.jsonl") });
      await onMock(both.slice(0, 1), { docs, out: path("b.jsonl") });
      return (await cli("compare a.jsonl b.jsonl")).stdout.replace(/\s+/g, " ");
    };
    expect(await compared(8)).toMatch(/it is better\. Difference: \+12.5 points \(95% interval 0\.0 to \+/);
    const many = await compared(40);
    expect(many).toContain("it is better. Difference: +12.5 points (95% interval +");
  });

  test("warns when one model wrote at two speeds, but not for two models or for slow reading", async () => {
    const { cli, path } = project();
    const timed = (file, name, seconds, promptSeconds) => {
      const chat = async () => ({ text: "no", promptTokens: 10, outputTokens: 20, seconds, promptSeconds });
      return run({ model: { name, chat }, docs: 1, out: path(`${file}.jsonl`) });
    };
    await timed("base", "a", 2, 1);
    await timed("slow", "a", 3, 1);
    await timed("reading", "a", 6, 5);
    await timed("other", "b", 3, 1);
    const against = async (file) => (await cli(`compare base.jsonl ${file}.jsonl`)).stdout;
    expect(await against("slow")).toMatch(/base.* wrote 20.0 tokens a second, and .*slow.* 10.0\./);
    for (const file of ["reading", "other"]) {
      expect(await against(file)).toMatch(/Seconds per chain/);
      expect(await against(file)).not.toMatch(/tokens a second/);
    }
  });

  test("shows runs on other documents side by side, and says why", async () => {
    const { cli, path, read } = project();
    for (const [name, options] of Object.entries({ a: {}, b: { seed: 7 }, c: { items: 2 } })) {
      await onMock([], { ...options, out: path(`${name}.jsonl`) });
    }
    const { json, code } = await cli("compare a.jsonl b.jsonl c.jsonl --json");
    expect(code).toBe(0);
    expect(json.runs).toHaveLength(3);
    expect(json.pairs).toMatchObject([
      { unpaired: expect.stringContaining("different seeds"), pValue: null, difference: null, verdict: "inconclusive" },
      { unpaired: expect.stringContaining("different truth"), documents: 0 },
    ]);
    expect(read("compare_a_vs_b_vs_c.md")).toContain("No paired test of b against a");
  });
});
