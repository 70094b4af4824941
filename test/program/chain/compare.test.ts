import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { defineTool, z } from "../../../src/index.js";
import { compareValues } from "../../../src/step/compare.js";
import { textKey } from "../../../src/step/text-key.js";
import { attemptAt, oneStep } from "../../helpers/one-step.js";
import { fewer } from "../../helpers/quick.js";

const outcomeOf = async (schema, truth, written, compare = {}) => {
  const step = { schema: z.object({ value: schema }), expect: () => ({ value: truth }), compare };
  return (await attemptAt(step, `{"value": ${written}}`)).outcome;
};
const toSet = z.array(z.string()).transform((list) => new Set(list));
const toMap = z.record(z.string(), z.number()).transform((record) => new Map(Object.entries(record)));
const grade = z.enum(["A", "a", "A."]);
const tree = z.object({
  at: z.tuple([z.number(), z.number()]),
  get below() {
    return z.array(tree);
  },
});

describe("by the schema", () => {
  test.each([
    ["a date", z.coerce.date(), new Date("2026-03-01"), '"2026-03-01"', '"1999-12-31"'],
    ["a date that the truth holds as text", z.coerce.date(), "2026-03-01", '"2026-03-01T00:00Z"', '"1999-12-31"'],
    ["a Set", toSet, new Set(["a", "b"]), '["b", "a", "a"]', '["a", "c"]'],
    ["a Set that the truth holds as a list", toSet, ["a", "b"], '["b", "a"]', '["a"]'],
    ["a Map", toMap, new Map([["a", 1]]), '{"a": 1}', '{"a": 2}'],
    [
      "a URL",
      z.string().transform((url) => new URL(url)),
      new URL("http://a.example/x"),
      '"http://a.example/x"',
      '"http://a.example/y"',
    ],
    ["a tuple", z.tuple([z.number(), z.number()]), [13.7, 100.5], "[13.7, 100.5]", "[100.5, 13.7]"],
    [
      "tuples in a list",
      z.array(z.tuple([z.int(), z.int()])),
      [
        [1, 2],
        [3, 4],
      ],
      "[[3, 4], [1, 2]]",
      "[[2, 1], [3, 4]]",
    ],
    [
      "a tuple inside a recursion",
      tree,
      { at: [0, 0], below: [{ at: [1, 2], below: [] }] },
      '{"at": [0, 0], "below": [{"at": [1, 2], "below": []}]}',
      '{"at": [0, 0], "below": [{"at": [2, 1], "below": []}]}',
    ],
    ["an enum", z.enum(["A", "A-"]), "A", '"A"', '"A-"'],
    ["an enum of two cases", grade.nullable(), "A", '"A"', '"a"'],
    ["a list of an enum", z.array(grade), ["A"], '["A"]', '["A."]'],
    ["literals", z.union([z.literal("mW"), z.literal("MW")]), "mW", '"mW"', '"MW"'],
    ["a link", z.url(), "https://a.example/Ab", '"https://A.example/Ab"', '"https://a.example/ab"'],
    ["a BigInt", z.coerce.bigint(), 9400111899223344551n, "9400111899223344551", "9400111899223344552"],
    ["digits as text", z.coerce.string(), "9400111899223344551", "9400111899223344551", "9400111899223344552"],
    ["a tiny number", z.number(), 1.6e-19, "1.6e-19", "0"],
    ["a round magnitude", z.number(), 6.02e23, "6.02e23", "6.03e23"],
    ["a fraction of a large number", z.number(), 1000000000000.5, "1000000000000.5", "1000000000000.7"],
    ["NaN", z.string().transform(Number).nullable(), null, "null", '"none"'],
  ])("%s passes only as itself", async (_name, schema, truth, right, wrong) => {
    expect(await outcomeOf(schema, truth, right)).toBe("success");
    expect(await outcomeOf(schema, truth, wrong)).toBe("wrong_value");
  });

  test("a Set has no order, even where lists do", async () => {
    expect(await outcomeOf(toSet, new Set(["a", "b"]), '["b", "a"]', { ordered: true })).toBe("success");
  });

  test("a tool's arguments compare by its parameters", async () => {
    const parameters = z.object({ at: z.tuple([z.number(), z.number()]) });
    const call = (at) => ({ tool_calls: [{ name: "go", arguments: { at } }] });
    const step = {
      tools: [defineTool({ name: "go", description: "", parameters, run: () => 1 })],
      compute: () => call([1, 2]),
    };
    expect((await attemptAt(step, call([2, 1]))).outcome).toBe("wrong_value");
  });

  test.each([
    [z.number(), Number("9400111899223344551"), "9400111899223344999", /digits a number cannot hold.*z\.string\(\)/],
    [z.date(), new Date(0), '"1970-01-01"', /a date at value, which no JSON reply can hold. Use z.iso.date\(\)/],
    [z.date(), "2026-03-01", '"2026-03-01"', /Use z.iso.date\(\) or z.coerce.date\(\)/],
    [z.bigint(), 1n, "1", /z.coerce.bigint\(\)/],
    [z.set(z.string()), new Set(["a"]), '["a"]', /Use z.array\(\)/],
    [z.string().transform((text) => new RegExp(text)), /a/, '"b"', /value is a RegExp, whose content cannot be read/],
  ])("what cannot be compared is refused with the fix (%#)", async (schema, truth, written, message) => {
    await expect(outcomeOf(schema, truth, written)).rejects.toThrow(message);
  });
});

describe("text", () => {
  test.each([
    ["-$5.00", "$5.00"],
    ["12.50-", "12.50"],
    ["(500)", "500"],
    ["60%", "60"],
    ["C#", "C"],
    ["C++", "C"],
    ["1 1/2", "11/2"],
    ["10²", "102"],
    ["A-", "A"],
    ["AB -", "AB"],
    ["- 5", "5"],
    [".NET", "NET"],
    [".5", "5"],
    ["5'", '5"'],
    ["5!", "5"],
    ["[0, 1]", "(0, 1)"],
    ["1, 2", "1,2"],
    ["@ann", "ann"],
    ["/etc", "etc"],
    ["now here", "nowhere"],
    ["résumé", "resume"],
    ["?", "!"],
  ])("%j is not %j", async (truth, given) => {
    expect(await outcomeOf(z.string(), truth, JSON.stringify(given))).toBe("wrong_value");
  });

  test.each([
    ["Joe's", "Joe’s"],
    ["-5", "−5"],
    ["co-op", "co\u2011op"],
    ["Straße", "STRASSE"],
    ["ΟΔΟΣ", "οδοσ"],
    ["café", "cafe\u0301"],
    ["office", "oﬃce"],
    ["ABC 12", "ＡＢＣ　１２"],
    ["taxi", "ta\u00adxi\u200b"],
    ["Airport taxi", " airport\n TAXI. "],
    ["Airport taxi", "- Airport taxi:"],
    ["Airport taxi", "Airport taxi - "],
    ["Airport taxi", "“**Airport taxi**”."],
    ["RM9.00", "RM 9.00"],
    ["東京 駅", "東京駅"],
  ])("%j is %j", async (truth, given) => {
    expect(await outcomeOf(z.string(), truth, JSON.stringify(given))).toBe("success");
  });

  test("keeps every digit, sign and unit of a figure", () => {
    const mark = fc.constantFrom("", "-", "+", "$", "€", "%", "#", "°", "²", "½", "~", "<", "/", "&", "*", "'");
    const figure = fc.tuple(mark, fc.nat(99), fc.constantFrom("", " ", ".", ",", "/", "-", ":"), fc.nat(9), mark);
    const texts = figure.map((parts) => parts.join("")).filter((text) => !/^(['*]).*\1$/.test(text));
    fc.assert(
      fc.property(fc.uniqueArray(texts, { minLength: 50, maxLength: 50 }), (all) => {
        expect(new Set(all.map(textKey)).size).toBe(all.length);
      }),
    );
  });
});

test("two values that differ in meaning never compare equal, for schemas drawn from ordinary zod", () => {
  // Each kind is a schema, with pairs of replies that mean different things.
  const pairsOf = (values) => fc.uniqueArray(values, { minLength: 2, maxLength: 2, comparator: "SameValueZero" });
  const leaf = (schema, values) => fc.constant({ schema, pairs: pairsOf(values) });
  const around = (kind, schema, wrap) =>
    kind.map((inner) => ({
      schema: schema(inner.schema),
      pairs: inner.pairs.map((pair) => pair.map((value, side) => wrap(value, pair[1 - side]))),
    }));
  const day = fc.nat(20_000).map((n) => new Date(n * 86_400_000).toISOString().slice(0, 10));
  const { kind } = fc.letrec((tie) => ({
    kind: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        leaf(z.boolean(), fc.boolean()),
        leaf(z.int(), fc.maxSafeInteger()),
        leaf(
          z.number(),
          fc
            .tuple(fc.integer({ min: -999, max: 999 }), fc.integer({ min: -25, max: 9 }))
            .map(([m, e]) => Number(`${m}e${e}`)),
        ),
        leaf(
          z.number().transform((dollars) => dollars * 100),
          fc.nat(9999).map((cents) => cents / 100),
        ),
        leaf(z.string(), fc.constantFrom("5", "-5", "5-", "(5)", "5%", "$5", "-$5", "5²", "52", "5 2", "C", "C#", "")),
        leaf(grade, fc.constantFrom(...grade.options)),
        leaf(z.iso.date(), day),
        leaf(z.coerce.date(), day),
        leaf(z.coerce.bigint(), fc.bigInt().map(String)),
        leaf(z.string().nullable(), fc.constantFrom(null, "null", "0")),
      ),
      around(
        tie("kind"),
        (inner) => z.object({ same: z.int(), inner }),
        (inner) => ({ same: 1, inner }),
      ),
      around(
        tie("kind"),
        (inner) => z.array(inner),
        (value) => [value],
      ),
      around(
        tie("kind"),
        (inner) => z.array(inner),
        (value, other) => [value, value, other],
      ),
      around(
        tie("kind"),
        (inner) => z.tuple([inner, inner]),
        (value, other) => [value, other],
      ),
      around(
        tie("kind"),
        (inner) => z.record(z.string(), inner),
        (value, other) => ({ a: value, b: other }),
      ),
      around(
        tie("kind"),
        (inner) => z.array(inner).transform((list) => new Set(list)),
        (value) => [value],
      ),
      around(
        tie("kind"),
        (inner) => z.lazy(() => inner).optional(),
        (value) => value,
      ),
      around(
        tie("kind"),
        (inner) => z.union([z.object({ none: z.null() }), z.object({ inner })]),
        (inner) => ({ inner }),
      ),
    ),
  }));
  const drawn = kind.chain(({ schema, pairs }) => pairs.map((pair) => ({ schema, pair })));
  fc.assert(
    fc.property(drawn, ({ schema, pair }) => {
      const [{ visible: agent }] = oneStep({ schema: z.object({ value: schema }), expect: () => null }).steps;
      const [truth, other, again] = [...pair, pair[0]].map((value) => agent.parse({ value }).data);
      expect(agent.compare(other, truth).length).toBeGreaterThan(0);
      expect(agent.compare(again, truth)).toEqual([]);
    }),
    { numRuns: fewer(500) },
  );
});

describe("the default comparison", () => {
  test.each([
    [{ a: [1, 2] }, { a: [2, 1] }, {}],
    [{ a: " Airport  TAXI. " }, { a: "airport taxi" }, {}],
    [{ a: 0.1 + 0.2 }, { a: 0.3 }, {}],
    [{ a: null }, {}, {}],
    [{ a: 1, why: "x" }, { a: 1, why: "y" }, { ignore: ["why"] }],
  ])("takes %j for %j under %j", (given, expected, rules) => {
    expect(compareValues(given, expected, rules)).toEqual([]);
  });

  test.each([
    [{ a: [1, 2] }, { a: [2, 1] }, { ordered: true }, "wrong_number"],
    [{ a: ["x", "x"] }, { a: ["x"] }, {}, "extra_entry"],
    [{ a: [] }, { a: ["x"] }, {}, "missing_entry"],
    [{ a: "Taxi" }, { a: "taxi" }, { exactText: true }, "wrong_field"],
    [{ a: "-5" }, { a: "5" }, {}, "wrong_field"],
    [{ a: "?" }, { a: "!" }, {}, "wrong_field"],
    [{ a: "1" }, { a: 1 }, {}, "wrong_field"],
    [{ a: 1, b: 2 }, { a: 1 }, {}, "wrong_field"],
    [{ a: 1.000001 }, { a: 1 }, {}, "wrong_number"],
    [{ a: 1e15 + 1 }, { a: 1e15 }, {}, "wrong_number"],
    [{ a: 1.01 }, { a: 1 }, { money: true }, "wrong_amount"],
    [{ a: false }, { a: true }, {}, "wrong_flag"],
  ])("tells %j from %j under %j", (given, expected, rules, reason) => {
    expect(compareValues(given, expected, rules)[0]?.reason).toBe(reason);
  });

  test("pairs a slightly wrong record with its own partner", () => {
    const differences = compareValues(
      [
        { id: 2, n: 21 },
        { id: 1, n: 11 },
      ],
      [
        { id: 1, n: 10 },
        { id: 2, n: 20 },
      ],
      {},
    );
    expect(differences.map(({ field, size }) => [field, size])).toEqual([
      ["[0].n", 1],
      ["[1].n", 1],
    ]);
  });
});
