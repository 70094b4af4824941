import { describe, expect, test } from "vitest";
import { graded, perfectOn, STEPS } from "../../helpers/agents.js";

import { effectOf, onMock } from "../../helpers/mitigations.js";

describe("fuse", () => {
  const faultsOf = ({ steps }) => steps.filter(({ rate }) => rate < 1).map(({ name }) => name);

  test("halves the calls", async () => {
    expect(await onMock("fuse", [], { docs: 10, hard: true })).toMatchObject({
      endToEnd: { passed: 10 },
      cost: { calls: 40 },
      stepsRight: { total: 80 },
    });
    expect((await onMock("fuse:sum_categories,code:policy_check", [], { docs: 1 })).cost.calls).toBe(6);
  });

  test.each([
    ["convert_amounts=wrong_value", ["convert_amounts"]],
    ["sum_categories=wrong_value", ["sum_categories"]],
    ["request_rates=tool_error", ["request_rates"]],
    ["convert_amounts=format_error", ["convert_amounts", "sum_categories"]],
    ["final_summary=format_error", ["policy_check", "final_summary"]],
  ])("under %s fails %j", async (injection, failing) => {
    expect(faultsOf(await onMock("fuse", [injection], { docs: 10 }))).toEqual(failing);
  });

  test("a retry of a pair counts once, and can break the part that was right", async () => {
    const summary = await onMock("fuse,retry", ["request_rates=tool_error@0.5", "categorize=wrong_value@0.4"], {
      docs: 40,
    });
    const { fired, broke, cost } = effectOf(summary, "retry");
    expect(fired).toEqual(summary.cost.calls - 160);
    expect(cost.calls).toEqual(summary.cost.calls - 160);
    expect(broke).toBeGreaterThan(0);
  });

  test("a part that is off its schema fails both, and a retry is told which", async () => {
    const { turns } = await perfectOn(1);
    const fused = { extract_dates: turns[0].expected.answer, extract_items: turns[1].expected.answer };
    const replies = [{ ...fused, extract_items: { items: "none" } }, fused];
    const model = { name: "fused", chat: async ({ tag }) => ({ text: JSON.stringify(replies[tag.n - 1]) }) };
    const { record } = await graded(model, { mitigation: "fuse,retry" });
    for (const step of STEPS.slice(0, 2)) {
      expect(record(step).attempts.map(({ outcome }) => outcome)).toEqual(["format_error", "success"]);
    }
    expect(record("extract_dates").attempts[0].message).toContain(
      '"extract_items.items" is "none", but must be a list',
    );
  });
});
