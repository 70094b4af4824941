import { expect, test } from "vitest";
import { mock, run, z } from "../../../src/index.js";
import { graded } from "../../helpers/agents.js";
import { attemptAt, oneStep, saying } from "../../helpers/one-step.js";

const step = { schema: z.object({ id: z.int(), due: z.number() }), expect: () => ({ id: 1, due: 0.3 }) };
const attemptWith = (due) => attemptAt(step, { id: 1, due }, { mitigation: "calculate" });

test.each(["0.1 + 0.2", "(1 - 0.4) / 2", "3 × $0.10", "0.1 + 0.2 = 0.4", "1,000.3 - 1,000", "-0.7 + 1", 0.3])(
  "%s is worked out in decimals",
  async (due) => {
    expect(await attemptWith(due)).toMatchObject({ outcome: "success", answer: { id: 1, due: 0.3 } });
  },
);

test.each(["process.exit(1)", "price * rate", "1 / 0", "2 ** 3", "1 2", "0,1 + 0,2", "0x10", ""])(
  "%j is a format error, and is never run",
  async (due) => {
    expect(await attemptWith(due)).toMatchObject({ outcome: "format_error", reason: "bad_arithmetic" });
  },
);

test("the wrong sum is a wrong value", async () => {
  expect(await attemptWith("0.1 * 0.2")).toMatchObject({ outcome: "wrong_value", answer: { due: 0.02 } });
});

test("a step whose only numbers are ids has nothing to work out", async () => {
  await expect(run({ model: mock(), docs: 1, mitigation: "calculate:categorize" })).rejects.toThrow(/holds no number/);
});

test.each([
  [z.number().nullable(), "0.1 + 0.2", 0.3],
  [z.number().nullable(), null, null],
  [z.int().nullish(), "1 + 2", 3],
  [z.union([z.number(), z.string()]), "0.1 + 0.2", 0.3],
  [z.union([z.number(), z.literal("free")]), "free", "free"],
])("a nullable or union field is worked out too, and keeps its other values (%#)", async (field, said, due) => {
  const own = { schema: z.object({ due: field }), expect: () => ({ due }) };
  expect(await attemptAt(own, { due: said }, { mitigation: "calculate" })).toMatchObject({ outcome: "success" });
});

test("the grammar leaves a nullable result its null, and a literal its word", async () => {
  const model = saying({});
  const schema = z.object({ due: z.union([z.number(), z.literal("free")]).nullable() });
  await graded(model, { chain: oneStep({ schema, expect: () => ({ due: null }) }), mitigation: "constrain,calculate" });
  expect(model.requests[0].format.properties.due.anyOf).toEqual([
    { type: "string" },
    { type: "string", const: "free" },
    { type: "null" },
  ]);
});
