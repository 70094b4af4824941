import { describe, expect, test } from "vitest";
import { play } from "../../helpers/agents.js";

import { date, effectOf, inTurn, onMock } from "../../helpers/mitigations.js";
import { notQuick } from "../../helpers/quick.js";

describe("vote", () => {
  test("outvotes scattered mistakes", async () => {
    notQuick();
    const [bare, voted] = [
      await onMock("none", ["convert_amounts=wrong_value@0.3"]),
      await onMock("vote:convert_amounts", ["convert_amounts=wrong_value@0.3"]),
    ];
    const { fixed, broke, cost } = effectOf(voted, "vote");
    expect(fixed).toBeGreaterThan(15);
    expect(voted.endToEnd.passed).toBe(bare.endToEnd.passed + fixed - broke);
    expect(cost.calls).toBe(voted.cost.calls - bare.cost.calls);
  });

  test.each([
    ["stops when two agree", [undefined, undefined], 2, "success", null],
    ["compares parsed answers", [date(20), ' {"end": "2026-01-20", "start": "2026-01-01"}'], 2, "wrong_value", 1],
    ["is broken by wrong votes that agree", [undefined, date(20), date(20)], 3, "wrong_value", null],
    ["keeps the first well-formed one once no rival can win", ["oops", undefined, date(20)], 2, "success", null],
    ["keeps the first of three that differ", [date(20), date(21), undefined], 3, "wrong_value", 0],
    ["stops the step if none is well formed", ["oops", "oops", "oops"], 3, "format_error", null],
  ])("%s", async (_name, replies, calls, outcome, agreement) => {
    const { step, summary, log } = await play(
      { extract_dates: inTurn(...replies) },
      { mitigation: "vote:extract_dates" },
    );
    expect(step("extract_dates").cost.calls).toEqual(calls);
    expect(log.results[0].outcomes.extract_dates).toEqual(outcome);
    expect(summary.wrongVotesAgree.rate).toEqual(agreement);
  });
});
