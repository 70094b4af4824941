// A model that copies a label passes, and one that gives another value fails, whatever else the column holds.
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "../../../src/index.js";
import { project } from "../../helpers/cli.js";
import { agentJudge, column, stepJudge } from "../../helpers/labels.js";

const two = (number) => String(number).padStart(2, "0");
const digits = (length) => fc.nat(10 ** length - 1).map((number) => String(number).padStart(length, "0"));
const asText = (typed) => ({ typed, value: typed });
const word = fc.constantFrom("red", "blue", "it's", "café", "two words", "a, b");
const cents = fc.integer({ min: -99_999_999, max: 99_999_999 }).map((amount) => amount / 100);
// Days past the twelfth show which part is the month.
const days = fc.tuple(
  fc.integer({ min: 1990, max: 2030 }),
  fc.integer({ min: 1, max: 12 }),
  fc.integer({ min: 13, max: 28 }),
);
const dated = (write) => days.map(([y, m, d]) => ({ typed: write(y, m, d), value: `${y}-${two(m)}-${two(d)}` }));
const amounts = (locale) =>
  cents.map((value) => ({ typed: value.toLocaleString(locale, { minimumFractionDigits: 2 }), value }));
const booleans = (yes, no) => fc.boolean().map((value) => ({ typed: value ? yes : no, value }));
const lists = (write) => fc.uniqueArray(word, { maxLength: 3 }).map((value) => ({ typed: write(value), value }));
const python = (words) => `[${words.map((one) => (one.includes("'") ? `"${one}"` : `'${one}'`)).join(", ")}]`;

/** Each kind of column: the schema that fits its values, and the ways in which its cells are typed. */
const KINDS = {
  numbers: [z.number(), ["en-US", "de-DE", "fr-FR", "en-IN", "de-CH", "ar-EG"].map(amounts)],
  codes: [
    z.string(),
    [
      fc.tuple(fc.nat(3), fc.constantFrom("1", "10", "100", "2", "20", "1.0")).map((parts) => parts.join(".")),
      fc.tuple(digits(3), digits(2)).map((parts) => parts.join(".")),
      fc.tuple(digits(3), digits(3), digits(3)).map((parts) => parts.join(" ")),
      fc.tuple(digits(1), digits(3)).map((parts) => parts.join(",")),
      fc.tuple(digits(9), digits(9)).map((parts) => parts.join("")),
      fc.tuple(digits(1), digits(2)).map((parts) => parts.join("E")),
      fc.ipV4(),
      digits(5),
    ].map((codes) => codes.map(asText)),
  ],
  dates: [
    z.iso.date(),
    [
      dated((y, m, d) => `${d}/${two(m)}/${y}`),
      dated((y, m, d) => `${m}/${d}/${two(y % 100)}`),
      dated((y, m, d) => `${d}.${two(m)}.${y}`),
      dated((y, m, d) => `${y}年${m}月${d}日`),
      dated((y, m, d) => new Date(y, m - 1, d).toLocaleDateString("en-US", { dateStyle: "full" })),
      dated((y, m, d) => String(Date.UTC(y, m - 1, d) / 86_400_000 + 25_569)),
    ],
  ],
  booleans: [
    z.boolean(),
    [booleans("True", "False"), booleans("WAHR", "FALSCH"), booleans("yes", "no"), booleans("1", "0")],
  ],
  lists: [z.array(z.string()), [lists(JSON.stringify), lists(python)]],
  text: [z.string(), [fc.oneof(word, fc.constantFrom("None", "12", "1/2", "[a]", "true", "May 5")).map(asText)]],
};

const meaning = ({ value }) => JSON.stringify(Array.isArray(value) ? value.toSorted() : value);

test.each(Object.keys(KINDS))("a label among %s passes its copy and its value, and nothing else", async (kind) => {
  const [field, styles] = KINDS[kind];
  const folder = project();
  const cases = fc
    .constantFrom(...styles)
    .chain((cell) => fc.tuple(fc.array(cell, { minLength: 1, maxLength: 5 }), cell))
    .filter(([[label], other]) => meaning(label) !== meaning(other));
  const law = async ([cells, other], format) => {
    const documents = column(
      cells.map(({ typed }) => typed),
      format,
      folder,
    );
    const agent = await agentJudge(documents);
    const judges = [
      [await stepJudge(documents, z.string()), "typed"],
      [await stepJudge(documents, field), "value"],
      [(x) => agent({ x }), "typed"],
      [(x) => agent(`Working.\n${JSON.stringify({ x }, null, 2)}\nDone.`), "value"],
    ];
    for (const [passes, form] of judges) {
      expect(await passes(cells[0][form])).toBe(true);
      expect(await passes(other[form])).toBe(false);
    }
  };
  await fc.assert(fc.asyncProperty(cases, fc.constantFrom("csv", "tsv", "jsonl"), law), {
    seed: 4,
    numRuns: 25,
  });
});
