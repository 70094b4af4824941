import { describe, expect, test } from "vitest";
import { mock, run, summarize } from "../../src/index.js";
import { STEPS } from "../helpers/agents.js";
import { fewer, notQuick } from "../helpers/quick.js";

describe("the oracle mock", () => {
  test.each([true, false])("is perfect on 1,000 documents (hard: %s)", async (hard) => {
    const docs = fewer(1000);
    const { endToEnd, stepsRight, run: facts, cost } = summarize(await run({ model: mock(), docs, hard }));
    expect(endToEnd.passed).toEqual(docs);
    expect(stepsRight.count).toEqual(8 * docs);
    expect(cost.calls).toEqual(8 * docs);
    expect(facts.simulated).toBe(true);
  });

  const injections = STEPS.flatMap((step) =>
    ["format_error", step === "request_rates" ? "tool_error" : "wrong_value", "infra_error"].flatMap((fault) =>
      (step === "request_rates" ? ["text", "native"] : ["text"]).map((tools) => [step, fault, tools]),
    ),
  );
  test.each(injections)("injects at %s a %s, there and nowhere else (%s tools)", async (name, fault, tools) => {
    const docs = fewer(12);
    const { steps, documents, endToEnd } = summarize(
      await run({ model: mock({ inject: [`${name}=${fault}`] }), docs, tools }),
    );
    const faults = steps.flatMap((step) =>
      ["format_error", "tool_error", "wrong_value", "infra_error"]
        .filter((key) => step[key] > 0)
        .map((key) => [step.name, key, step[key]]),
    );
    expect(faults).toEqual([[name, fault, docs]]);
    if (fault === "infra_error") {
      expect(documents.graded).toBe(0);
      expect(endToEnd.rate).toBe(null);
      expect(steps[0].rate).toBe(null);
    } else expect(endToEnd.visible).toBe(fault === "wrong_value" ? 0 : docs);
  });

  test("injects at the rates that it is given, and leaves lost documents out of every rate", async () => {
    notQuick();
    const inject = ["categorize=format_error@0.2", "categorize=wrong_value@0.3", "policy_check=infra_error@0.1"];
    const { steps, documents, endToEnd } = summarize(await run({ model: mock({ inject }), docs: 600 }));
    expect(documents.infra / 600).toBeCloseTo(0.1, 1);
    expect(steps[2].format_error / documents.graded).toBeCloseTo(0.2, 1);
    expect(steps[2].wrong_value / documents.graded).toBeCloseTo(0.3, 1);
    expect(steps[0].success).toEqual(600 - documents.infra);
    expect(endToEnd.total).toEqual(600 - documents.infra);
    expect(endToEnd.bounds.range).toEqual([endToEnd.passed / 600, (endToEnd.passed + documents.infra) / 600]);
  });

  test.each([
    ["summary=wrong_value", /no step "summary"/],
    ["wrong_value", /STEP=CLASS/],
    ["categorize=slow", /class must be/],
    ["categorize=wrong_value@2", /from 0 to 1/],
    ["categorize=tool_error", /calls no tool/],
    ["request_rates=wrong_value", /cannot apply/],
    ["categorize=wrong_value@0.6 categorize=format_error@0.6", /add up to more than 1/],
  ])("refuses %s", async (inject, message) => {
    await expect(run({ model: mock({ inject: inject.split(" ") }) })).rejects.toThrow(message);
  });
});
