import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { findAnswer } from "../../src/answer/read/find-answer.js";
import { jsonScanner } from "../../src/answer/read/scan-json.js";
import { money } from "../../src/step/money.js";
import { play } from "../helpers/agents.js";
import { attemptAt } from "../helpers/one-step.js";
import { fewer } from "../helpers/quick.js";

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
  ['See [1] and [the note]: {"a": 6}', 6, true],
  ['{"a": 1,} No, I mean {"a": 5}', 5, true],
  ['{"a": [1\nSorry, that was cut short:\n{"a": 5}', 5, true],
  ['```json\n{"a": [1\n```\n```json\n{"a": 5}\n```', 5, true],
  ['The result for "Acme": {"a": 5}', 5, true],
  ['{"a": 5}}', 5, true],
  ['{"note": "Strip <think> blocks", "a": 7}', 7, false],
  ['<think>so {"note": "</think>", "a": 1}</think>{"note": "</think> [THINK]", "a": 7}', 7, false],
  ['<|channel|>analysis<|message|>{"a": 1}<|end|><|start|>assistant<|channel|>final<|message|>{"a": 2}', 2, true],
  ['<think>{"a": 1}</think>{"a": 2}', 2, false],
  ['{"a": 2}<think>{"a": 1}</think>', 2, false],
  ['{"a": 1}</think>{"a": 2}', 2, false],
  ['{"a": 1.005}', 1.01, false],
  ['{"a": 2.674999}', 2.67, false],
])("%j is read as %d", (reply, a, wasExtracted) => {
  expect(read(reply)).toEqual({ answer: { a }, written: expect.anything(), wasExtracted });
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
  ['{"answer": {"a": 1},}', "invalid_json"],
  ['{"a": 30, "lines": [{"a": 20}],}', "invalid_json"],
  ['{"sum": 1 + 2, "lines": [{"a": 20}', "invalid_json"],
  ['{"broken": "{"a": 5}', "invalid_json"],
  ['{answer: {"a": 1}}', "invalid_json"],
  ['"answer": {"a": 1}}', "invalid_json"],
  ['{"a": 1}, "b": 2}', "invalid_json"],
  ['{"a": 1}, {"a": 30}]', "invalid_json"],
  ['[{"a": 6}]', "not_an_object"],
  ['[{"a": 1}, {"a": 30}]', "not_an_object"],
  ['[THINK]{"a": 1}[/THINK]It is two.', "no_json"],
  ['<|channel>thought\n{"a": 1}<channel|>It is two.', "no_json"],
  ['<|channel|>analysis<|message|>{"a": 1}<|end|><|start|>assistant<|channel|>final<|message|>It is two.', "no_json"],
  ['[THINK]{"a": 1}', "only_thinking"],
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
  const slowly = (text, start) => [...text].findIndex((_, at) => at > start && parses(text.slice(start, at + 1))) + 1;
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
      const spanAt = jsonScanner(text);
      for (const { index } of text.matchAll(/[{[]/g)) {
        expect(spanAt(index).valid ? spanAt(index).end : 0).toBe(slowly(text, index));
      }
    }),
    { numRuns: fewer(2000) },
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
  const spanAt = jsonScanner(counted);
  for (const { index } of text.matchAll(/[{[]/g)) spanAt(index);
  expect(reads).toBeGreaterThan(0);
  expect(reads).toBeLessThan(4 * text.length);
});

test("no part of a broken or wrapped reply is ever taken as the answer", () => {
  // Every object in it fits the schema, so any part would do as an answer. Only the whole has an `a` of 0.
  const note = fc.constantFrom("", "two words", "} ] {", 'a 5" disk');
  const { inner } = fc.letrec((tie) => ({
    part: fc.record({ a: fc.constant(1), note }),
    inner: fc.oneof(
      { maxDepth: 2 },
      tie("part"),
      fc.array(tie("part"), { minLength: 1, maxLength: 3 }),
      fc.record({ a: fc.constant(2), deeper: tie("inner"), note }),
    ),
  }));
  const whole = fc
    .tuple(note, inner, fc.constantFrom(0, 2))
    .map(([first, part, indent]) => JSON.stringify({ a: 0, note: first, inner: part, last: true }, null, indent));
  const setting = fc.constantFrom(["", ""], ["Here it is:\n```json\n", "\n```\nDone."]);
  const atAMark = (change) => (text, n) => {
    const marks = [...text.matchAll(/[{}[\],:"]/g)];
    const { index } = marks[n % marks.length];
    return text.slice(0, index) + change(text[index]) + text.slice(index + 1);
  };
  const damage = fc.constantFrom(
    (text, n) => text.slice(0, n % text.length),
    atAMark(() => ""),
    atAMark((mark) => mark + mark),
    atAMark((mark) => `,${mark}`),
    atAMark((mark) => ` // note\n${mark}`),
    (text) => text.replace(/"(a|inner)":/, "$1:"),
  );
  const wrapping = fc.constantFrom(
    ["[", "]"],
    ["[1, ", ",]"],
    ['{"result": ', "}"],
    ['{"result": ', ",}"],
    ["{'result': ", "}"],
    ["{result: ", ""],
    ["<think>", "</think>"],
  );
  fc.assert(
    fc.property(whole, damage, fc.nat(), wrapping, setting, (text, spoil, n, wrapper, around) => {
      // Damage inside a string, or outside the braces, leaves the whole as it was.
      expect(read(around.join(spoil(text, n))).answer?.a ?? 0, spoil(text, n)).toBe(0);
      expect(read(around.join(wrapper.join(text))).answer).toBe(undefined);
    }),
    { numRuns: fewer(5000) },
  );
});

describe("a right call in the model's own tags", () => {
  const tagged = (wrap) => ({ request_rates: ({ right }) => wrap(right.tool_calls) });
  test.each([
    [
      "text",
      (calls) => calls.map((call) => `<tool_call>${JSON.stringify(call)}</tool_call>`).join(""),
      /--tools native/,
    ],
    ["text", (calls) => `[TOOL_CALLS]${JSON.stringify(calls)}`, /template: try --tools native/],
    ["native", (calls) => `<tool_call>${JSON.stringify(calls[0])}</tool_call>`, /template, or use --tools text/],
  ])("is a tool error of its own under --tools %s, with a hint", async (tools, wrap, hint) => {
    const { record, summary } = await play(tagged(wrap), { tools });
    expect(record("request_rates").attempts[0]).toMatchObject({ outcome: "tool_error", reason: "tagged_call" });
    expect(summary.warnings).toEqual([expect.stringMatching(hint)]);
  });

  test("is nothing special at a step with no tools", async () => {
    const step = { schema, expect: () => ({ a: 1 }) };
    expect((await attemptAt(step, "<tool_call>x</tool_call>")).reason).toBe("no_json");
  });
});
