import { describe, expect, test } from "vitest";
import { defineChain, mock, z } from "../../../src/index.js";
import { graded, play, scripted } from "../../helpers/agents.js";

import { effectOf, onMock, textOf } from "../../helpers/mitigations.js";
import { notQuick } from "../../helpers/quick.js";

describe("guard", () => {
  const miscopied = ({ right }) => ({
    items: right.items.map((item) => ({ ...item, amount: Math.floor(item.amount) })),
  });

  test("catches a miscopied amount, and says why", async () => {
    const model = scripted({ extract_items: (turn) => (turn.n === 1 ? miscopied(turn) : undefined) });
    const { summary } = await graded(model, { mitigation: "guard" });
    expect(textOf(model.requests[2])).toContain("The amount 126 for");
    expect(summary).toMatchObject({
      endToEnd: { passed: 1 },
      guard: { recall: { count: 1, total: 1 }, falseFlags: { count: 0 } },
    });
  });

  test("makes a lasting mistake visible, and misses one that keeps the invariants", async () => {
    const stubborn = await play({ extract_items: miscopied }, { mitigation: "guard" });
    expect(stubborn.step("extract_items")).toMatchObject({ wrong_value: 1, stopped: 1, blamed: 1 });
    expect(stubborn.summary.endToEnd.visible).toBe(1);
    const dropped = await play(
      { extract_items: ({ right }) => ({ items: right.items.slice(1) }) },
      { mitigation: "guard" },
    );
    expect(dropped.summary).toMatchObject({ endToEnd: { silent: 1 }, guard: { recall: { count: 0, total: 1 } } });
  });

  test("refuses no right answer of the expense chain, and buys no attempt for a format error", async () => {
    notQuick();
    expect((await onMock("guard", [], { hard: true })).guard.falseFlags).toMatchObject({ count: 0, total: 600 });
    expect((await onMock("guard", ["sum_categories=format_error"], { docs: 5 })).cost.calls).toBe(40);
    expect((await onMock("guard", ["sum_categories=wrong_value"], { docs: 5 })).guard.recall.rate).toBe(1);
  });

  test("a false refusal stops a right answer, and is reported", async () => {
    const chain = defineChain({ name: "strict", cases: [{ text: "1", truth: null }] }).step({
      name: "say",
      input: Number,
      instructions: "Say it.",
      schema: z.object({ n: z.number() }),
      compute: (n) => ({ n }),
      guard: () => "Never good enough.",
    });
    const { summary } = await graded(mock(), { chain, mitigation: "guard" });
    expect(summary).toMatchObject({
      endToEnd: { visible: 1 },
      guard: { falseFlags: { count: 2 } },
      compounding: { leaked: 1 },
    });
    expect(effectOf(summary, "guard").broke).toBe(1);
  });
});
