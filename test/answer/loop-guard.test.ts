import { describe, expect, test } from "vitest";
import { play } from "../helpers/agents.js";

import { FAIL } from "../helpers/mitigations.js";

describe("the loop guard", () => {
  test("escalates at the same failing answer twice, and counts the calls saved", async () => {
    const { summary, record } = await play({ extract_dates: () => "oops" }, { mitigation: "retry", attempts: 5 });
    expect(record("extract_dates").attempts.map(({ next }) => next)).toEqual(["continue", "escalate"]);
    expect(summary.loopGuard).toEqual({ escalations: 1, callsSaved: 3 });
  });

  test("exits when the attempts are spent", async () => {
    const { summary, record } = await play(
      { extract_dates: ({ n }) => `oops ${n}` },
      { mitigation: "retry", attempts: 3 },
    );
    expect(record("extract_dates").attempts.map(({ next }) => next)).toEqual(["continue", "continue", "exit"]);
    expect(summary.loopGuard.escalations).toBe(0);
  });

  test("stops a step whose answer the verifier fails twice", async () => {
    const { summary } = await play({ verifier: () => FAIL }, { mitigation: "verify:categorize", attempts: 4 });
    expect(summary).toMatchObject({ endToEnd: { visible: 1 }, loopGuard: { escalations: 1 }, stepsRight: { rate: 1 } });
  });
});
