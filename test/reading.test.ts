import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { findAnswer } from "../src/agent/find-answer.js";
import { scanObjects } from "../src/agent/scan-objects.js";
import { compareValues } from "../src/chain/compare.js";
import { money } from "../src/chain/money.js";

const schema = z.object({ a: money });
const read = (reply) => findAnswer(reply, (value) => schema.safeParse(value));

test.each([
  ['{"a": 1}', 1, false],
  [' \n{"a": 1, "extra": {"a": 2}}\n', 1, false],
  ['Sure:\n```json\n{"a": 1}\n```', 1, true],
  ['{"a": 1} or rather {"a": 2}', 2, true],
  ['{"a": 1} as in {"b": 2}', 1, true],
  ['A set {x, y} and a stray { then {"a": 3}', 3, true],
  ['{"note": "a } and a \\" and a {", "a": 4}', 4, false],
  ['{"broken": "{"a": 5}', 5, true],
  ['[{"a": 6}]', 6, true],
  ['<think>{"a": 1}</think>{"a": 2}', 2, false],
  ['{"a": 2}<think>{"a": 1}</think>', 2, false],
  ['{"a": 1}</think>{"a": 2}', 2, false],
  ['{"a": 1.005}', 1.01, false],
  ['{"a": 2.674999}', 2.67, false],
])("%j is read as %d", (reply, a, dugOut) => {
  expect(read(reply)).toEqual({ answer: { a }, dugOut });
});

test.each([
  ["", "empty"],
  ["I cannot.", "no_json"],
  ['<think>{"a": 1}', "only_thinking"],
  ['{"a": 1}</think>Done.', "no_json"],
  ['{"a": 1', "invalid_json"],
  ["{'a': 1}", "invalid_json"],
  ['{"a": 1,}', "invalid_json"],
  ['{"a": "1"}', "wrong_type"],
  ['{"a": null}', "wrong_type"],
  ['{"a": 1e999}', "wrong_type"],
  ['{"answer": {"a": 1}}', "missing_field"],
  [`{"a": 1, "b": ${"[".repeat(5000)}${"]".repeat(5000)}}`, "too_deep"],
])("%.40j has no answer: %s", (reply, reason) => {
  expect(read(reply).problem?.reason).toBe(reason);
});

test("a fault names the field, what was given and what is allowed", () => {
  const items = z.object({ items: z.array(z.object({ currency: z.enum(["EUR", "USD"]) })) });
  const { problem } = findAnswer('{"items": [{"currency": "€"}]}', (value) => items.safeParse(value));
  expect(problem.message).toBe('"items[0].currency" is "€", but must be "EUR" or "USD".');
});

test("the scanner finds what trying JSON.parse on every stretch would", () => {
  const parses = (text) => {
    try {
      return JSON.parse(text) !== undefined;
    } catch {
      return false;
    }
  };
  const slowly = (text) => {
    const found = [];
    for (let start = 0; start < text.length; start++) {
      const end =
        text[start] === "{" ? [...text].findIndex((_, at) => at > start && parses(text.slice(start, at + 1))) : -1;
      if (end === -1) continue;
      found.push([start, end + 1]);
      start = end;
    }
    return found;
  };
  const pieces = [
    "{",
    "}",
    "[",
    "]",
    '"',
    '"a"',
    ":",
    ",",
    "1",
    "0",
    "-",
    ".5",
    "e",
    "\\",
    "\\u00e9",
    "true",
    " ",
    "\n",
    '{"a":',
    "{}",
    '{"a":[1]}',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 16, size: "max" }), (parts) => {
      const text = parts.join("");
      expect(scanObjects(text).flatMap(({ start, end, valid }) => (valid ? [[start, end]] : []))).toEqual(slowly(text));
    }),
    { numRuns: 2000 },
  );
});

test.each(["{", '{"a":', '{"a":[', '{"{":"', '{"a":"{', '"{', "{}"])("reading %j repeated is linear", (unit) => {
  const text = unit.repeat(3000);
  let reads = 0;
  // Counts the characters that the scanner looks at.
  const counted = Object.assign(Object(text), {
    charAt(at) {
      reads++;
      return text.charAt(at);
    },
  });
  scanObjects(counted);
  expect(reads).toBeGreaterThan(0);
  expect(reads).toBeLessThan(4 * text.length);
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
