import { expect, test } from "vitest";
import { STEPS } from "../../helpers/agents.js";

import { onMock } from "../../helpers/mitigations.js";

test("code removes a step's faults for no calls, is left out of pooled rates, and carries earlier mistakes on", async () => {
  const mended = await onMock("code", ["sum_categories=wrong_value"], { docs: 10 });
  expect(mended.endToEnd.passed).toBe(10);
  expect(mended.cost.calls).toBe(30);
  expect(mended.stepsRight.total).toBe(30);
  expect(mended.steps.filter(({ byCode }) => byCode).map(({ name }) => name)).toEqual(STEPS.slice(3));
  expect((await onMock("code", ["extract_items=wrong_value"], { docs: 10 })).endToEnd.silent).toBe(10);
});
