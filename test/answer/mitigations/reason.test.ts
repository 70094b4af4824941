import { expect, test } from "vitest";
import { z } from "../../../src/index.js";
import { graded } from "../../helpers/agents.js";
import { attemptAt, oneStep, saying } from "../../helpers/one-step.js";

const step = { schema: z.strictObject({ n: z.number() }), expect: () => ({ n: 2 }) };

test("asks for a few words before the answer, in the prompt and in the constraint", async () => {
  const model = saying({ n: 2 });
  await graded(model, { chain: oneStep(step), mitigation: "reason,constrain" });
  const [{ messages, format }] = model.requests;
  expect(messages[0].content).toMatch(/\{"reasoning":.*"n":/);
  expect(Object.keys(format.properties)).toEqual(["reasoning", "n"]);
});

test.each([
  [{ reasoning: "It is 3.", n: 2 }, "success"],
  [{ n: 2 }, "success"],
  [{ reasoning: "It is 2.", n: 3 }, "wrong_value"],
])("%j is graded without those words", async (said, outcome) => {
  const attempt = await attemptAt(step, said, { mitigation: "reason" });
  expect(attempt.outcome).toEqual(outcome);
  expect(attempt.answer).toEqual({ n: said.n });
});
