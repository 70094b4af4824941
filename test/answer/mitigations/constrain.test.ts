import { describe, expect, test } from "vitest";
import { safeSchema } from "../../../src/answer/grammar/safe-schema.js";
import { compare, run, z } from "../../../src/index.js";
import { jsonSchemaOf } from "../../../src/step/json-schema.js";
import { graded, play, scripted } from "../../helpers/agents.js";

import { date, onMock } from "../../helpers/mitigations.js";
import { oneStep, saying } from "../../helpers/one-step.js";

describe("constrain and json", () => {
  test("remove the mock's format errors: all under a schema, most in JSON mode", async () => {
    const inject = ["categorize=format_error"];
    expect((await onMock("constrain", inject, { docs: 20 })).endToEnd.passed).toBe(20);
    const { steps, warnings } = await onMock("json", inject, { docs: 40 });
    expect(steps[2].reasons.map(({ reason }) => reason)).toEqual(["missing_field"]);
    expect(warnings).toEqual([]);
  });

  test("can trade format errors for wrong values, which compare shows", async () => {
    const confused = () =>
      scripted({ extract_dates: ({ request }) => (request.format ? date(20) : "Some time in March") });
    const [free, held] = [
      await run({ model: confused(), docs: 6 }),
      await run({ model: confused(), docs: 6, mitigation: "constrain" }),
    ];
    expect(compare(free, held).pairs[0].shifts).toMatchObject({
      fixed: 0,
      hid: 6,
      outcomes: { format_error: { baseline: 6, candidate: 0 }, wrong_value: { baseline: 0, candidate: 6 } },
    });
  });

  test("leave the prompt as it is, hold the verifier too, and leave a native call free", async () => {
    const [plain, text, native] = [scripted(), scripted(), scripted()];
    await graded(plain, { mitigation: "verify" });
    await graded(text, { mitigation: "verify,constrain" });
    await graded(native, { mitigation: "constrain", tools: "native" });
    expect(text.requests.map(({ messages }) => messages)).toEqual(plain.requests.map(({ messages }) => messages));
    expect(new Set(text.requests.map(({ format }) => format.type))).toEqual(new Set(["object"]));
    expect(text.requests[1].format.required).toEqual(["reason", "verdict"]);
    expect(text.requests[4].format.properties.items.items.required).toEqual(["id", "description", "category"]);
    expect(native.requests.filter(({ format }) => !format).map(({ tag }) => tag.step)).toEqual(["request_rates"]);
  });

  test.each([({ right }) => `Here: ${JSON.stringify(right)}`, () => ({ start: 1 })])(
    "warn when the server ignored the constraint",
    async (reply) => {
      const { summary } = await play({ extract_dates: reply }, { mitigation: "constrain" });
      expect(summary.warnings).toEqual([expect.stringContaining("ignored the constraint on 1 reply")]);
    },
  );

  test("warn of that for a verifier too", async () => {
    const { summary } = await play({ verifier: () => "Looks fine." }, { mitigation: "constrain,verify" });
    expect(summary.warnings[0]).toContain("ignored the constraint on 8 replies");
  });

  test("send nothing that crashes the server", () => {
    const risky = z.object({
      date: z.iso.date(),
      email: z.email(),
      pattern: z.array(
        z
          .string()
          .regex(/(?:\d+)/)
          .max(5000),
      ),
      pair: z.tuple([z.string().startsWith("a"), z.int().min(1).max(5)]),
      maybe: z.iso.datetime().nullable(),
      counts: z.record(z.enum(["a", "b"]), z.number()),
    });
    expect(safeSchema(jsonSchemaOf(risky)).properties).toEqual({
      date: { type: "string", format: "date" },
      email: { type: "string" },
      pattern: { type: "array", items: { type: "string" } },
      pair: expect.objectContaining({ prefixItems: [{ type: "string" }, { type: "integer", minimum: 1, maximum: 5 }] }),
      maybe: { anyOf: [{ type: "string", format: "date-time" }, { type: "null" }] },
      counts: {
        type: "object",
        properties: { a: { type: "number" }, b: { type: "number" } },
        required: ["a", "b"],
        additionalProperties: false,
      },
    });
    expect(JSON.stringify(safeSchema(jsonSchemaOf(risky)))).not.toContain('"items":false');
  });
});

describe("the schema that constrain sends", () => {
  const sent = (schema) => safeSchema(jsonSchemaOf(schema));
  const typesOf = ({ anyOf }) => anyOf?.map(({ type }) => type);
  const fields = (count, field, name = "n") =>
    z.object(Object.fromEntries(Array.from({ length: count }, (_, at) => [`${name}${at}`, field])));

  test.each([z.any(), z.unknown(), z.coerce.date(), z.any().describe("note")])(
    "spells out the types of a field that takes anything (%#)",
    (field) => {
      const { one, list, map } = sent(
        z.object({ one: field, list: z.array(field), map: z.record(z.string(), field) }),
      ).properties;
      const all = ["string", "number", "boolean", "null", "array", "object"];
      expect(typesOf(one)).toEqual(all);
      expect(typesOf(list.items)).toEqual(all);
      expect(typesOf(map.additionalProperties)).toEqual(all);
    },
  );

  test("refers to definitions, and never to its root", () => {
    const tree = z.object({ name: z.string(), parts: z.lazy(() => z.array(tree)) });
    const { $defs, ...root } = sent(tree);
    expect(root.properties.parts.items).toEqual({ $ref: "#/$defs/part1" });
    expect($defs).toEqual({ part1: root });
  });

  test("holds the definitions of a tool's arguments at its root", async () => {
    const tree = z.object({ parts: z.lazy(() => z.array(tree)) });
    const model = saying("{}");
    const tools = [{ name: "plant", description: "Plants", parameters: tree, run: () => null }];
    await graded(model, {
      chain: oneStep({ tools, expect: () => ({ tool_calls: [{ name: "plant", arguments: { parts: [] } }] }) }),
      mitigation: "constrain",
    });
    expect(model.requests[0].format.$defs.part1.properties.parts.items).toEqual({ $ref: "#/$defs/part1" });
  });

  test("leaves out the range of a type, which would overflow the grammar", () => {
    const { properties, description } = sent(fields(60, z.int32()));
    expect(properties.n0).toEqual({ type: "integer" });
    expect(description).toBe(undefined);
  });

  test("is made long enough for a large grammar to fit in four times its length", () => {
    // Ollama's grammar for these fields takes about 50 KiB.
    const schema = z.object({
      the_details_of_the_shipping_address: fields(150, z.string().optional(), "line_number_"),
    });
    expect(4 * JSON.stringify(sent(schema)).length).toBeGreaterThan(60_000);
  });

  test.each([
    [z.object({ id: z.int() }).catchall(z.number()), { additionalProperties: { type: "number" } }],
    [z.looseObject({}), { additionalProperties: { anyOf: expect.any(Array) } }],
    [z.looseObject({ id: z.int() }), { additionalProperties: false }],
    [z.tuple([z.string()], z.number()), { items: { anyOf: [{ type: "string" }, { type: "number" }] } }],
    [z.tuple([z.string(), z.int().optional()]), { items: { anyOf: [{ type: "string" }, { type: "integer" }] } }],
  ])("leaves room for the keys and entries that the field wants (%#)", (field, wanted) => {
    expect(sent(field)).toMatchObject(wanted);
  });

  test("does not hold a time to a form that its field refuses", () => {
    expect(sent(z.iso.datetime({ precision: 6 }))).toEqual({ type: "string" });
  });
});
