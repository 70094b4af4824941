import { describe, expect, test } from "vitest";
import { graded, play, STEPS, scripted } from "../../helpers/agents.js";

import { date, FAIL, inTurn, onMock, textOf } from "../../helpers/mitigations.js";
import { notQuick } from "../../helpers/quick.js";

describe("verify", () => {
  test("has the recall and false flags that the mock is given", async () => {
    notQuick();
    const { verifier, endToEnd } = await onMock("verify", ["sum_categories=wrong_value@0.5"], {
      recall: 0.7,
      falseFlags: 0.1,
      docs: 400,
    });
    expect(verifier.recall.rate).toBeCloseTo(0.7, 1);
    expect(verifier.falseFlags.rate).toBeCloseTo(0.1, 1.5);
    expect(verifier.wentThrough.passed + verifier.wentThrough.unchecked).toBe(endToEnd.silent);
    expect(verifier.turnedWrong).toBeGreaterThan(0);
  });

  test("a false flag can turn a right answer wrong, and the last attempt is not verified", async () => {
    const script = {
      extract_dates: inTurn(undefined, date(20)),
      verifier: ({ request }) => (request.tag.step === "extract_dates" ? FAIL : undefined),
    };
    const model = scripted(script);
    const { summary } = await graded(model, { mitigation: "verify" });
    expect(summary.verifier).toMatchObject({
      verdicts: 8,
      turnedWrong: 1,
      wentThrough: { passed: 0, unchecked: 1 },
      falseFlags: { count: 1, total: 8 },
    });
    expect(textOf(model.requests[2])).toContain(FAIL.reason);
  });

  test("an unreadable verdict keeps the answer, and is no pass", async () => {
    const { summary } = await play(
      { extract_dates: () => date(20), verifier: () => "Looks right: pass" },
      { mitigation: "verify" },
    );
    expect(summary.verifier).toMatchObject({
      unreadable: 8,
      wentThrough: { passed: 0, unreadable: 1 },
      recall: { count: 0, total: 1 },
    });
    expect(summary.warnings.join()).toContain("could not be read");
  });

  test("code checks come first, and another model can be the verifier", async () => {
    const [model, verifier] = [scripted({ extract_dates: inTurn("oops") }), { ...scripted(), name: "judge" }];
    const { summary } = await graded(model, { mitigation: "verify", verifier });
    expect(verifier.requests.map(({ tag }) => `${tag.role} ${tag.step}`)).toEqual(
      STEPS.slice(1).map((step) => `verifier ${step}`),
    );
    expect(model.requests).toHaveLength(9);
    expect(summary.run.verifierModel).toBe("judge");
  });
});
