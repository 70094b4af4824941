import { describe, expect, test } from "vitest";
import { graded, play, scripted } from "../../helpers/agents.js";

import { date, effectOf, inTurn, onMock } from "../../helpers/mitigations.js";
import { notQuick } from "../../helpers/quick.js";

describe("retry", () => {
  test("mends errors that code can see, and never fires on a wrong value", async () => {
    notQuick();
    const seen = await onMock("retry", ["categorize=format_error@0.3"]);
    expect(seen.endToEnd.rate).toBeCloseTo(0.91, 1);
    expect(effectOf(seen, "retry")).toMatchObject({
      fired: seen.cost.calls - 1600,
      broke: 0,
      cost: { calls: seen.cost.calls - 1600 },
    });
    const silent = await onMock("retry", ["sum_categories=wrong_value"], { docs: 10 });
    expect(silent.endToEnd.silent).toBe(10);
    expect(silent.cost.calls).toBe(80);
  });

  test("can turn a visible failure into a silent one", async () => {
    const { summary } = await play({ extract_dates: inTurn("oops", date(20)) }, { mitigation: "retry" });
    expect(summary.endToEnd.silent).toBe(1);
    expect(effectOf(summary, "retry")).toMatchObject({ fired: 1, fixed: 0, hid: 1 });
  });

  test("says what was wrong, and quotes at most 500 characters", async () => {
    const model = scripted({ extract_dates: inTurn(JSON.stringify({ start: 5, padding: "x".repeat(5000) })) });
    await graded(model, { mitigation: "retry" });
    const [first, second] = model.requests;
    expect(second.messages.slice(0, 2)).toEqual(first.messages);
    expect(second.messages[2].content).toHaveLength(500);
    expect(second.messages[3].content).toContain('"start" is 5, but must be');
    expect(second.seed).not.toBe(first.seed);
  });
});
