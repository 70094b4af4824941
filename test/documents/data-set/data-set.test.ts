import { describe, expect, test } from "vitest";
import { truthOf } from "../../../src/documents/document.js";
import { defineChain, mock, z } from "../../../src/index.js";
import { graded, sourceOf } from "../../helpers/agents.js";
import { project } from "../../helpers/cli.js";
import { fakeServer } from "../../helpers/fake-server.js";

const chainWith = (definition = {}, expect = (_text, { total, paid }) => ({ total, paid })) =>
  defineChain({ name: "rows", ...definition }).step({
    ...{ name: "read", input: (text) => text, instructions: "Read it.", expect },
    schema: z.object({ total: z.number(), paid: z.boolean() }),
  });

function documentsIn(content, { name = "d.csv", truthFile, ...flags } = {}) {
  const source = sourceOf({ documents: project().write(name, content), ...flags }, chainWith({ truthFile }));
  return Array.from({ length: source.size }, (_, index) => source.get(index + 1));
}
const labelsIn = (cells, options, delimiter = ";") =>
  documentsIn(
    ["text", ...cells.map(() => "a")].map((first, row) => first + delimiter + ["x", ...cells][row]).join("\n"),
    options,
  ).map((one) => truthOf(one).x);

const CLEAN = 'id,text,total,paid\nA-1,"Café, 2\nlines",1234.5,true\n007,Tea,3.25,false\n';
const ROWS = [
  { id: "A-1", text: "Café, 2\nlines", total: 1234.5, paid: true },
  { id: "007", text: "Tea", total: 3.25, paid: false },
];

test.each([
  ["a clean CSV", CLEAN],
  [
    "semicolons and decimal commas",
    'id;text;total;paid\r\nA-1;"Café, 2\r\nlines";1.234,50;TRUE\r\n007;Tea;3,25;FALSE\r\n',
  ],
  [
    "a BOM, a title, empty rows and columns",
    `\ufeffMy tickets,,,,\n,,,,\n${CLEAN.replaceAll(/(paid|true|false)\n/g, "$1,\n\n")}`,
  ],
  ["a title that is the word text", `Text\n${CLEAN}`],
  ["other letter case", CLEAN.replace("id,text,total,paid", "ID, Text ,TOTAL,Paid")],
  ["a space after each comma", 'id, text, total, paid\nA-1, "Café, 2\nlines", 1234.5, true\n007, Tea, 3.25, false'],
  [
    "UTF-16 with tabs",
    Buffer.from('\ufeffid\ttext\ttotal\tpaid\nA-1\t"Café, 2\nlines"\t1,234.50\ttrue\n007\tTea\t3.25\tfalse', "utf16le"),
    "d.TSV",
  ],
  ["a space after some commas", 'id, text, total, paid\nA-1,"Café, 2\nlines", 1234.5, true\n007, Tea, 3.25, false'],
  ["Windows-1252", Buffer.from(CLEAN, "latin1")],
  ["JSON Lines", `${ROWS.map((row) => JSON.stringify(row)).join("\n\n")}\n`, "d.jsonl"],
  ["a JSON list", JSON.stringify(ROWS, null, 2), "d.json"],
  ["a list inside an object", JSON.stringify({ version: 1, data: ROWS }), "d.json"],
])("%s reads as the same documents", (_what, content, name) => {
  const read = documentsIn(content, { name }).map((one) => ({
    id: one.name,
    text: one.text,
    total: truthOf(one).total,
    paid: truthOf(one).paid,
  }));
  expect(read).toEqual(ROWS);
});

describe("a cell's meaning follows from its column", () => {
  test.each([
    [
      ["1,250", "3,5"],
      [1.25, 3.5],
    ],
    [
      ["1,250", "3.5"],
      [1250, 3.5],
    ],
    [
      ["1.250", "1.000.000"],
      [1250, 1000000],
    ],
    [
      ["0,125", "(5)", "7-", "−2"],
      [0.125, -5, -7, -2],
    ],
    [
      ["007", "12"],
      ["007", "12"],
    ],
    [
      ["9400111899223344551", "1"],
      ["9400111899223344551", "1"],
    ],
    [
      ["yes", "no"],
      ["yes", "no"],
    ],
    [
      ["[1]", "[]"],
      [[1], []],
    ],
    [
      ["03/04/2026", "25/04/2026"],
      ["2026-04-03", "2026-04-25"],
    ],
    [
      ["25/04/2026", "4 Mar 18"],
      ["25/04/2026", "4 Mar 18"],
    ],
    [
      ["$1,040.00", "-$5"],
      [1040, -5],
    ],
    [
      ["$4", "€5"],
      ["$4", "€5"],
    ],
  ])("%j", (cells, values) => expect(labelsIn(cells)).toEqual(values));

  test("or from truthFile", () => {
    expect(labelsIn(["9.00", "12"], { truthFile: z.object({ x: z.string() }) })).toEqual(["9.00", "12"]);
    expect(labelsIn(["Yes", "", "0"], { truthFile: z.object({ x: z.boolean().optional() }) })).toEqual([
      true,
      undefined,
      false,
    ]);
  });

  test.each([
    [["1,250", "7"], /row 2, column x: "1,250" could be 1.25 or 1250/],
    [["1", "2", "n/a"], /row 4, column x: "n\/a" is not a number/],
    [["a", "#REF!"], /row 3, column x: .*spreadsheet's error/],
    [["03/04/2026"], /row 2, column x: .*could be 2026-04-03 or 2026-03-04/],
    [["1.23457E+15"], /rounded by a spreadsheet/],
    [["a", ""], /row 3, column x: the label is missing/],
  ])("%j is refused once the label is asked for", (cells, message) => expect(() => labelsIn(cells)).toThrow(message));
});

test.each(
  [
    [`${CLEAN}A-1,More,1,true`, {}, /row 4, column id: the id "A-1" is also in row 2/],
    [`${CLEAN}B,,1,true`, {}, /row 4, column text: it is empty/],
    [`${CLEAN}B,${"€".repeat(400_000)},1,true`, {}, /row 4 is over the limit of 1 MiB/],
    [`${CLEAN}B,Tea, hot,1,true`, {}, /row 4, column 5: the header has only 4 columns/],
    [`${CLEAN}B,"Tea,1,true`, {}, /row 4: a cell opens with a quote/],
    ["question;answer\na;b", {}, /no column "text". Name the right one with --text. It has "question" and "answer"/],
    [CLEAN, { id: "key" }, /no column "key". Name the right one with --id/],
    ["", {}, /is empty/],
    ["text,a,A\n1,2,3", {}, /two columns are named "A"/],
    ["text,total\n", {}, /holds no rows/],
    ["id,text\n1,a", {}, /no column of labels/],
    ['{"text":"a","x":1}\n{"text":"b",}', { name: "d.jsonl" }, /line 2: not valid JSON/],
    ["PK", { name: "d.ods" }, /Save it as one of those/],
    [`text,x\n${"a,1\n".repeat(100_001)}`, {}, /limit of 100,000 rows/],
  ].map(([content, options, message]) => ({ content, options, message })),
)("is refused with $message", ({ content, options, message }) => {
  expect(() => documentsIn(content, options)).toThrow(message);
});

test("a missing label stops a run before its first call, even where the chain's code would hide it", async () => {
  const documents = project().write("d.csv", "text,total,paid,notes\na,1,yes,\nb,2,,");
  const chain = chainWith({}, (_text, truth) => ({ total: truth.total, paid: truth.paid === "yes" }));
  await expect(graded(mock(), { chain, documents })).rejects.toThrow(/d.csv, row 3, column paid: the label is missing/);
});

test("a row that is handed back whole must have all its labels", async () => {
  const documents = project().write("d.csv", "text,total\na,1\nb,");
  const chain = chainWith({ expect: (truth) => ({ ...truth }) }, () => ({ total: 1, paid: true }));
  await expect(graded(mock(), { chain, documents })).rejects.toThrow(/row 3, column total: the label is missing/);
});

test("a chain without documents of its own takes its example from the file, and its run writes the set-up for apply", async () => {
  const { host, calls } = await fakeServer({ onChat: ({ say }) => say('{"n": 1}') });
  const { cli, write, read, records } = project();
  write(
    "c.ts",
    `import { defineChain, z } from "chaingrade";
    export default defineChain({ name: "c" }).step({ name: "s", input: (text) => text, instructions: "Count.", schema: z.object({ n: z.number() }), expect: (_text, row) => row });`,
  );
  write("d.csv", "Key;Question;n\na;one;1\nb;two;2\nc;three;3");
  const flags = `--chain c.ts --documents d.csv --text question --id key --host ${host} --no-cache`;
  const { json, stderr } = await cli(`run ${flags} --model fake --mitigation example --out r.jsonl --json`);
  const shown = calls[0].body.messages[1].content;
  expect(json.endToEnd.total).toBe(2);
  expect(records("r.jsonl").some(({ text }) => text === shown)).toBe(false);
  expect(stderr).toContain("left out of the run");
  expect((await cli(`apply ${flags} --model fake`)).stderr).toMatch(/give --setup the set-up that the run writes/);
  expect((await cli(`apply ${flags} --setup r.setup.yaml --out answers.csv`)).code).toBe(0);
  expect(read("answers.csv")).toMatch(/a,answered,1.*b,answered,1.*c,answered,1/s);
  expect((await cli(`apply ${flags} --setup r.setup.yaml --out d.csv --overwrite`)).stderr).toContain(
    "holds the documents",
  );
});
