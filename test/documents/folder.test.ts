import { describe, expect, test } from "vitest";
import { readJsonFile } from "../../src/documents/folder.js";
import { expenseChain, mock } from "../../src/index.js";
import { graded, sourceOf } from "../helpers/agents.js";
import { project } from "../helpers/cli.js";

const TEXT = "Trip 1 to 3 March 2026\n\nCafé lunch €1,234.50\n";
const item = { description: "Café lunch", amount: 1234.5, currency: "EUR", category: "meals" };
const claim = { start: "2026-03-01", end: "2026-03-03", items: [item] };
const withItem = (change) => ({ ...claim, items: [{ ...item, ...change }] });
const TRUTH = {
  ...withItem({ usd: 1333.26 }),
  total_usd: 1333.26,
  flags: ["total_over_limit", "item_over_limit", "meals_over_limit"],
};

function documentFrom({ text = TEXT, truth = claim, name = "1", encode = (content) => content }) {
  const { write, path } = project();
  write(`d/${name}.txt`, encode(text));
  write(`d/${name}.truth.json`, encode(typeof truth === "string" ? truth : JSON.stringify(truth, null, 2)));
  write(`d/._${name}.txt`, "\0\0");
  return sourceOf({ documents: path("d") }).get(1);
}

test("a generated folder is the same documents, in the same order", async () => {
  const { cli, path } = project();
  await cli("generate --docs 11 --hard --out d");
  const documents = ({ records }) =>
    records.filter(({ type }) => type === "document").map(({ name: _file, ...rest }) => rest);
  const fromFiles = await graded(mock(), { documents: path("d"), docs: undefined });
  expect(documents(fromFiles)).toEqual(documents(await graded(mock(), { docs: 11, hard: true })));
  expect(fromFiles.summary.endToEnd.passed).toBe(11);
});

describe("no labelled document of a folder is passed over", () => {
  const namesIn = (files) => {
    const { write, path } = project();
    for (const file of files) write(`d/${file}`, file.endsWith(".json") ? JSON.stringify(claim) : TEXT);
    return sourceOf({ documents: path("d") }).list.map(({ name }) => name);
  };
  const labelled = (...files) => files.flatMap((file) => [file, file.replace(/\.\w+$/, ".truth.json")]);

  test("in a subfolder, or in another kind of text file", () => {
    const files = [...labelled("z.txt", "march/a.txt", "b.md"), "z.md", "z.pdf", "README.md", ".git/x.txt"];
    expect(namesIn(files)).toEqual(["z", "march/a", "b.md"]);
  });

  test.each([
    [["march/b.txt"], /march.b\.txt has no truth/],
    [labelled("march/b.pdf"), /b\.truth\.json has no \.txt/],
    [labelled("b.md", "b.html"), /could be the truth of .*b\.html or of .*b\.md/],
  ])("or it is refused: %j", (files, message) => {
    expect(() => namesIn([...labelled("a.txt"), ...files])).toThrow(message);
  });
});

test("a truth file keeps every digit of an integer", () => {
  expect(readJsonFile(project().write("a.truth.json", '{"order": 9007199254740993}'))).toEqual({
    order: "9007199254740993",
  });
});

describe("files as people save them", () => {
  test.each([
    ["a BOM and CRLF", { encode: (text) => `\ufeff${text.replaceAll("\n", "\r\n")}` }],
    ["CR", { encode: (text) => text.replaceAll("\n", "\r") }],
    ["UTF-16", { encode: (text) => Buffer.from(`\ufeff${text}`, "utf16le") }],
    ["Windows-1252", { encode: (text) => Buffer.from(text.replaceAll("€", "\x80"), "latin1") }],
    ["decomposed accents", { encode: (text) => text.normalize("NFD") }],
    ["spaces in the name", { name: "Berlin trip (2)" }],
    ["eur and Meals", { truth: withItem({ currency: " eur", category: "Meals" }) }],
    ["a symbol", { truth: withItem({ currency: "€" }) }],
    ["an amount as text", { truth: withItem({ amount: "1,234.50" }) }],
    ["a decimal comma", { truth: withItem({ amount: "1.234,50" }) }],
    ["slashes in a date", { truth: { ...claim, start: "2026/3/1" } }],
    ...["1 Mar 2026", "March 1st, 2026", "01-MAR-2026", "Sunday, 1 March 2026"].map((start) => [
      start,
      { truth: { ...claim, start } },
    ]),
    ["typed totals that are wrong", { truth: { ...withItem({ usd: 1 }), total_usd: 1, flags: [] } }],
  ])("read the same with %s", (_name, files) => {
    const { text, truth } = documentFrom(files);
    expect({ text, truth }).toEqual({ text: TEXT, truth: TRUTH });
  });

  test.each([
    [withItem({ amount: "1,234" }), /1.truth.json: items\[0\].amount: "1,234" could be 1.234 or 1234/],
    [withItem({ amount: 1.234 }), /items\[0\].amount: 1.234 could be/],
    [withItem({ amount: "12,34,5" }), /is not an amount/],
    [withItem({ currency: "GBP" }), /items\[0\].currency: .*expenseChain\(\{ rates \}\)/],
    [withItem({ category: undefined }), /items\[0\].category: is missing/],
    [{ ...claim, start: "03/04/2026" }, /start: "03\/04\/2026" is not a calendar date as YYYY-MM-DD$/],
    [{ ...claim, start: "1 Mar 26" }, /start: "1 Mar 26" is not a calendar date/],
    [{ ...claim, start: "30 Feb 2026" }, /start: "30 Feb 2026" is not a calendar date/],
    [{ ...claim, end: "13/02/2026" }, /end: is before the start/],
    [{ ...claim, end: "2026-02-01" }, /end: is before the start/],
    ['{\n"start": "2026-03-01",\n}', /1.truth.json, line 3: not valid JSON/],
  ])("are refused, with the file and field, as %j", (truth, message) => {
    expect(() => documentFrom({ truth })).toThrow(message);
  });
});

test("other currencies and limits reach the truth, the tool and the prompts", async () => {
  const { write, path } = project();
  write("d/1.txt", "Taxi £100");
  write("d/1.truth.json", JSON.stringify(withItem({ amount: 100, currency: "gbp" })));
  const chain = expenseChain({ rates: { gbp: 1.27 }, limits: { meals: 120, days: 1 } });
  const { record, records } = await graded(mock(), { chain, documents: path("d") });
  expect(record("final_summary").expected).toMatchObject({
    total_usd: 127,
    flags: ["meals_over_limit", "trip_too_long"],
  });
  expect(JSON.stringify(records)).toContain("meals over 120");
  expect(() => expenseChain({ limits: { meal: 1 } })).toThrow(/"meal"/);
});
