import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { safeSchema } from "../../../src/answer/grammar/safe-schema.js";
import { valueAt } from "../../../src/base/json.js";
import { documentSettings } from "../../../src/documents/settings.js";
import { defineTool, mock, z } from "../../../src/index.js";
import { jsonSchemaOf } from "../../../src/step/json-schema.js";
import { checkChain, graded } from "../../helpers/agents.js";
import { attemptAt, oneStep, saying } from "../../helpers/one-step.js";

const cents = z.number().transform((dollars) => dollars * 100);
const numbered = { cases: undefined, generate: ({ id }) => ({ text: `Number ${id}`, truth: id }) };
const stepOf = (schema, truth) => ({ schema: z.object({ value: schema }), expect: () => ({ value: truth }) });

describe("a right answer is transformed once, or not at all", () => {
  test.each([
    ["dollars to cents", cents, 5000, 50],
    ["the same, in binary arithmetic", cents, 1999, 19.99],
    [
      "the same, with a limit",
      z
        .number()
        .max(100)
        .transform((d) => d * 100),
      50,
      0.5,
    ],
    ["the same, by overwrite", z.number().overwrite((d) => d * 100), 5000, 50],
    ["the same, in a list in a union", z.array(cents).nullable(), [5000, 100], [50, 1]],
    ["a codec", z.codec(z.string(), z.number(), { decode: (s) => s.length, encode: (n) => "x".repeat(n) }), 2, "ab"],
    ["text to a number", z.string().transform(Number).pipe(z.int()), 7, "7"],
    ["text to a number, given as text", z.string().transform(Number), "7", "7"],
    ["a word to a flag", z.enum(["yes", "no"]).transform((word) => word === "yes"), false, "no"],
    ["a rounding", z.number().transform((n) => Math.round(n)), 33.3, 33],
    ["a default", z.object({ n: cents, unit: z.string().default("m") }), { n: 100 }, { n: 1 }],
  ])("%s", async (_name, schema, truth, value) => {
    expect((await attemptAt(stepOf(schema, truth), { value })).outcome).toBe("success");
    const { summary } = await graded(mock(), { chain: oneStep(stepOf(schema, truth)) });
    expect(summary.endToEnd.passed).toBe(1);
    expect(summary.warnings).toEqual([]);
  });

  test("a tool gets its arguments transformed once", async () => {
    const got = new Set();
    const pay = defineTool({
      name: "pay",
      description: "",
      parameters: z.object({ sum: cents }),
      run: ({ sum }) => void got.add(sum),
    });
    const call = (sum) => ({ tool_calls: [{ name: "pay", arguments: { sum } }] });
    expect((await attemptAt({ tools: [pay], compute: () => call(5000) }, call(50))).outcome).toBe("success");
    expect([...got]).toEqual([5000]);
  });

  test("an example and a verifier show what a reply says", async () => {
    const model = saying({ value: 1 });
    const chain = oneStep({ ...stepOf(cents), expect: (_text, id) => ({ value: 100 * (id + 7) }) }, numbered);
    await graded(model, { chain, mitigation: "example,verify" });
    expect(model.requests[0].messages[2].content).toBe('{"value":7}');
    expect(model.requests[1].messages[1].content).toContain('{"value":1}');
  });

  test("one with no way back is graded, and what needs a reply says so", async () => {
    const chain = oneStep(
      stepOf(
        z.string().transform((text) => `#${text}`),
        "#a",
      ),
    );
    const { summary } = await graded(saying({ value: "a" }), { chain });
    expect(summary.endToEnd.passed).toBe(1);
    expect(summary.warnings).toEqual([expect.stringContaining("cannot be checked")]);
    await expect(graded(mock(), { chain })).rejects.toThrow(/Use z.codec\(\)/);
  });

  test("a run warns where the schema turns a right answer into another word", async () => {
    const schema = z.string().transform((word) => (word === "lunch" ? "food" : "other"));
    const { summary } = await graded(saying({ value: "lunch" }), { chain: oneStep(stepOf(schema, "food")) });
    expect(summary.warnings).toEqual([expect.stringContaining('"food" at value into "other"')]);
  });
});

test("a log of transformed answers resumes from any line, and later steps get the real values", async () => {
  const schema = z.object({
    cents,
    day: z.coerce.date(),
    tags: z.array(z.string()).transform((list) => new Set(list)),
  });
  const chain = oneStep({ schema, expect: () => ({ cents: 5000, day: "2026-03-01", tags: new Set(["a"]) }) }).step({
    name: "next",
    input: (_text, { only }) => ({ ...only, year: only.day.getUTCFullYear(), size: only.tags.size }),
    instructions: "Copy.",
    schema: z.object({ year: z.int() }),
    compute: ({ year }) => ({ year }),
  });
  const model = saying({ cents: 50, day: "2026-03-01", tags: ["a"], year: 2026 });
  const { out, summary } = await graded(model, { chain });
  const lines = readFileSync(out, "utf8").split("\n");
  for (const kept of lines.keys()) {
    writeFileSync(out, lines.slice(0, kept).join("\n"));
    expect((await graded(model, { chain, out })).summary).toEqual(summary);
  }
  expect(summary.stepsRight.count).toBe(2);
  expect(
    new Set(model.requests.flatMap(({ tag, messages }) => (tag.step === "next" ? messages[1].content : []))),
  ).toEqual(new Set(['{"cents":5000,"day":"2026-03-01T00:00:00.000Z","tags":["a"],"year":2026,"size":1}']));
});

test.each([
  ["dates", z.coerce.date(), (id) => new Date(id * 86_400_000)],
  ["cents", cents, (id) => id * 100],
])("check tries real corruptions on %s", async (_name, schema, truthOf) => {
  const check = (compare) =>
    checkChain(
      oneStep({ ...stepOf(schema), expect: (_text, id) => ({ value: truthOf(id) }), compare }, numbered),
      documentSettings.parse({ docs: 5 }),
    );
  expect((await check({})).passed).toBe(true);
  expect((await check(() => [])).passed).toBe(false);
});

describe("a schema with references", () => {
  const line = z.object({ name: z.string(), total: z.number() }).meta({ id: "Line" });
  const folder = z.object({
    name: z.string(),
    get folders() {
      return z.array(folder);
    },
  });
  const shapeOf = (schema) => oneStep({ schema, expect: () => null }).steps[0].visible.shape;

  test.each([
    [z.object({ lines: z.array(line) }), '{"lines":[{"name":"<text>","total":<number>}]}'],
    [line, '{"name":"<text>","total":<number>}'],
    [folder, '{"name":"<text>","folders":[<nested, in the same form>]}'],
    [z.object({ top: folder }), '{"top":{"name":"<text>","folders":[<nested, in the same form>]}}'],
    [
      z.intersection(line, z.object({ paid: z.boolean() })),
      '{"name":"<text>","total":<number>,"paid":<true or false>}',
    ],
  ])("shows its fields in the prompt (%#)", (schema, shape) => {
    expect(shapeOf(schema)).toBe(shape);
  });

  test("keeps them valid inside the grammar of a tool step", async () => {
    const tool = (name) => defineTool({ name, description: "", parameters: z.object({ top: folder }), run: () => 1 });
    const chain = oneStep({
      tools: [tool("a"), tool("b")],
      compute: () => ({ tool_calls: [] }),
      validate: () => undefined,
    });
    const model = saying({ tool_calls: [] });
    await graded(model, { chain, mitigation: "constrain" });
    const [{ format }] = model.requests;
    const targets = [...JSON.stringify(format).matchAll(/"\$ref":"#\/(.*?)"/g)].map(([, path]) =>
      valueAt(format, path.split("/")),
    );
    expect(targets.map(({ required }) => required.join())).toEqual(Array(4).fill("name,folders"));
  });

  test("gives an intersection a grammar that its own answers fit", () => {
    const either = z.union([z.object({ a: z.int() }), z.object({ b: z.int() })]);
    const grammar = z.fromJSONSchema(safeSchema(jsonSchemaOf(z.intersection(line, either))));
    const answers = [
      { name: "", total: 1, b: 2 },
      { name: "", total: 1 },
    ];
    expect(answers.map((answer) => grammar.safeParse(answer).success)).toEqual([true, false]);
  });
});
