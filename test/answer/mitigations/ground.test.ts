import { expect, test } from "vitest";
import { apply, linesIn, mock, numbersIn, z } from "../../../src/index.js";
import { graded } from "../../helpers/agents.js";
import { oneStep, saying } from "../../helpers/one-step.js";

const chainOn = (text, total) =>
  oneStep(
    {
      schema: z.object({ shop: z.string(), note: z.string(), items: z.array(z.object({ total: z.number() })) }),
      expect: () => ({ shop: "Inn", note: "", items: [{ total }] }),
      candidates: (document) => ({ shop: linesIn(document), total: numbersIn(document) }),
    },
    { cases: [{ text, truth: null }] },
  );

test("holds each key that has candidates to them, at any depth, and leaves the others free", async () => {
  const model = saying({});
  await graded(model, { chain: chainOn(" Inn\n\n2 at 31.55", 31.55), mitigation: "ground" });
  const { shop, note, items } = model.requests[0].format.properties;
  expect(shop.enum).toEqual(["Inn", "2 at 31.55", "not stated"]);
  expect(note.enum).toBe(undefined);
  expect(items.items.properties.total.enum).toEqual(["2", "2.0", "2.00", "31.55", "not stated"]);
});

test.each([
  [31.55, 0],
  [63.1, 1],
])("counts the documents whose right value, here %d, is not among the candidates", async (total, count) => {
  const { step } = await graded(saying({}), { chain: chainOn("Inn\n2 at 31.55", total), mitigation: "ground" });
  expect(step("only").beyondCandidates).toBe(count);
});

test.each([
  ["€1.234,50", [1234.5]],
  ["1,234", [1.234, 1234]],
  ["a refund of -$5.00", [5, -5]],
  ["(12.50)", [12.5, -12.5]],
  ["2026-03-02", [2026, 3, 2]],
])("the numbers in %s are %j", (text, numbers) => {
  expect(numbersIn(text)).toEqual(numbers);
});

/** One grounded call for a field named `value`: what was sent, and how the reply was graded. */
async function groundedAt({
  field = z.number(),
  text = "A document.",
  right,
  said,
  candidates,
  mitigation = "ground",
}) {
  const model = saying({ value: said });
  const step = {
    schema: z.object({ value: field }),
    expect: () => ({ value: right }),
    candidates: () => ({ value: candidates ?? numbersIn(text) }),
  };
  const { record } = await graded(model, { chain: oneStep(step, { cases: [{ text, truth: null }] }), mitigation });
  const [{ format, messages }] = model.requests;
  const choices = format.properties.value.anyOf ?? [format.properties.value];
  const { attempts, stopped } = record("only");
  return { choices, offered: choices[0].enum, told: messages[0].content, attempts, attempt: attempts.at(-1), stopped };
}

test.each([
  ["12.00 and 12.75", "12.00", 12],
  ["12 and 12.05", "12.00", 12],
  ["12.00 and 120", "12.0", 12],
  ["12.50 and 12.55", "12.50", 12.5],
  ["12.500 and 12.505", "12.500", 12.5],
  ["1 at 1,234.50", "1,234.50", 1234.5],
  ["1 at 1,234", "1,234", 1234],
  ["12 at 12,50", "12,50", 12.5],
  ["bay 07, 0.5 hours", "07", 7],
  ["-5.00 and -5.25", "-5.00", -5],
])("where the text prints %s, the spelling %s is offered and means %d", async (text, said, right) => {
  const { offered, attempt } = await groundedAt({ text, said, right });
  expect(offered).toContain(said);
  expect(attempt).toMatchObject({ outcome: "success", answer: { value: right } });
});

test.each(["ground", "ground,retry", "ground,verify", "ground,reason"])(
  "under %s, a model that says that no candidate fits stops the step, and is not asked again",
  async (mitigation) => {
    const text = "Car 35 parked for two hours.";
    const { offered, told, attempts, stopped } = await groundedAt({ text, said: "not stated", right: 2, mitigation });
    expect(offered).toContain("not stated");
    expect(told).toContain('write "not stated"');
    expect(attempts).toMatchObject([{ outcome: "format_error", reason: "no_candidate_fits" }]);
    expect(stopped).toBe(true);
  },
);

test.each([
  [z.number(), [12, 14], 13, 12],
  [z.number(), [12, 14], "13", 12],
  [z.string(), ["Inn", "Bar"], "Cafe", "Inn"],
])("a reply outside the candidates is a visible error (%#)", async (field, candidates, said, right) => {
  const { attempt } = await groundedAt({ field, candidates, said, right });
  expect(attempt).toMatchObject({ outcome: "format_error", reason: "not_a_candidate" });
});

test.each([
  [z.number(), [12], 12, 12],
  [z.string(), ["The Inn"], "THE INN.", "The Inn"],
  [z.string(), ["Not stated"], "Not stated", "Not stated"],
  [z.number().nullable(), [12], null, null],
  [z.union([z.number(), z.literal("free")]), [12], "free", "free"],
])("a candidate, or what else the field takes, is an answer (%#)", async (field, candidates, said, right) => {
  expect((await groundedAt({ field, candidates, said, right })).attempt.outcome).toBe("success");
});

test.each([
  [z.number().nullable(), [{ type: "null" }]],
  [z.int().min(1).nullish(), [{ type: "null" }]],
  [z.union([z.number(), z.string()]), []],
  [z.union([z.number(), z.literal("free")]), [{ type: "string", const: "free" }]],
])("a nullable or union field is held too (%#)", async (field, others) => {
  const { choices } = await groundedAt({ field, candidates: [7], said: "7", right: 7 });
  expect(choices).toEqual([{ type: "string", enum: ["7", "7.0", "7.00", "not stated"] }, ...others]);
});

test.each([
  [z.enum(["EUR", "USD"]), ["Inn", "EUR"], "EUR"],
  [z.iso.date(), ["Inn", "2026-03-02", "2026-13-02"], "2026-03-02"],
  [z.string().regex(/^a\d$/i), ["A1", "B1"], "A1"],
  [z.string().max(3), ["Inn", "Hotel"], "Inn"],
  [z.number().positive().max(24), [0, 2.25, 35], 2.25],
])("only the candidates that the field allows are offered (%#)", async (field, candidates, right) => {
  const { offered } = await groundedAt({ field, candidates, said: right, right });
  expect(offered).toEqual([String(right), "not stated"]);
});

test("a whole number is offered no fraction", async () => {
  const { offered } = await groundedAt({ field: z.int(), candidates: [2, 2.5], said: 2, right: 2 });
  expect(offered).not.toContain("2.5");
});

test("a field that allows none of its candidates keeps its own values", async () => {
  const field = z.enum(["EUR", "USD"]);
  const { offered, attempt } = await groundedAt({ field, candidates: ["€5"], said: "EUR", right: "EUR" });
  expect(offered).toEqual(["EUR", "USD"]);
  expect(attempt.outcome).toBe("success");
});

test("arithmetic under calculate is not held to the candidates", async () => {
  const { attempt } = await groundedAt({ text: "2 at 3", said: "2 * 3", right: 6, mitigation: "ground,calculate" });
  expect(attempt.outcome).toBe("success");
});

test.each(["ground", "ground,example,reason"])("the mock passes under %s", async (mitigation) => {
  const { summary } = await graded(mock(), { mitigation, docs: 2 });
  expect(summary.endToEnd).toMatchObject({ passed: 2, total: 2 });
});

test.each([
  [z.number(), '{"value":"<number>"}'],
  [z.number().nullable(), '{"value":"<number>" or null}'],
  [z.int().nullable(), '{"value":"<integer>" or null}'],
])("the prompt shows a held number in quotes, as the grammar has it (%#)", async (field, shape) => {
  expect((await groundedAt({ field, candidates: [7], said: "7", right: 7 })).told).toContain(shape);
});

test.each([
  [z.number(), undefined, 'If "value" is not printed in digits, write "not stated".'],
  [z.number().nullable(), undefined, 'If "value" has a value that is not printed in digits, write "not stated".'],
  [z.number(), [2, 35], 'If "value" cannot be told from the data, write "not stated".'],
])(
  "the model is told to look for digits only where every candidate is printed (%#)",
  async (field, candidates, rule) => {
    const text = "Car 35 parked for two hours.";
    expect((await groundedAt({ field, text, candidates, said: "35", right: 35 })).told).toContain(rule);
  },
);

test("a server that ignores the candidates is reported", async () => {
  const { summary } = await graded(saying({ shop: "Inn", note: "", items: [{ total: 5 }] }), {
    chain: chainOn("Inn\n31.55", 31.55),
    mitigation: "ground",
  });
  expect(summary.warnings).toContainEqual(expect.stringContaining("ignored the constraint on 1 reply"));
});

test.each([
  ["ground", 2, "review"],
  ["ground,vote", 2, "review"],
  ["ground", null, "answered"],
])("under %s, the free answer %s to a text with no candidate has the status %s", async (mitigation, hours, status) => {
  const chain = oneStep({
    schema: z.object({ hours: z.number().nullable() }),
    expect: () => ({ hours }),
    candidates: (text) => ({ hours: numbersIn(text) }),
  });
  const applied = await apply({ chain, model: saying({ hours }), setup: { mitigation }, text: "Parked two hours." });
  expect(applied).toMatchObject({ status, answer: { hours } });
});

test("a wrong value of the mock is a candidate, as that of a model would be", async () => {
  const options = { chain: chainOn("Inn\n2 at 31.55", 31.55), mitigation: "ground", epochs: 8 };
  const { step } = await graded(mock({ inject: ["only=wrong_value"] }), options);
  expect(new Set(step("only").reasons.map(({ outcome }) => outcome))).toEqual(new Set(["wrong_value"]));
});
