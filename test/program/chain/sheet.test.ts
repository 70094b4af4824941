import { expect, test } from "vitest";
import { oneTo } from "../../../src/base/lists.js";
import { listedDocuments } from "../../../src/documents/source.js";
import { mock, run, summarize } from "../../../src/index.js";
import { inferFields } from "../../../src/program/chain/sheet/infer-fields.js";
import { toCsv } from "../../../src/report/page/csv.js";
import { doubtfulLabels } from "../../../src/search/doubtful-labels.js";
import { project } from "../../helpers/cli.js";
import { asLines, invoiceModel, invoices } from "../../helpers/invoices.js";

const NAMES = invoices(40).map(({ buyer }) => buyer);

test.each([
  ["values that repeat", (n) => ["red", "Blue", "blue"][n % 3], false, { type: "choice", values: ["Blue", "red"] }],
  ["names in the text", (n) => NAMES[n - 1], true, { type: "text", copied: true }],
  ["names that are not", (n) => NAMES[n - 1], false, { type: "text" }],
  ["printed figures", (n) => `${n}.50`, true, { type: "figure", copied: true }],
  ["codes", (n) => `00${n}`, true, { type: "text", copied: true }],
  ["printed dates", (n) => `${13 + (n % 15)}/03/20${10 + n}`, true, { type: "date", copied: true }],
  ["true and false", (n) => (n % 2 ? "TRUE" : "FALSE"), false, { type: "flag" }],
  ["figures with gaps", (n) => (n % 4 ? `${n}.25` : ""), false, { type: "figure", optional: true }],
])("a column of %s", async (_name, labelOf, isPrinted, field) => {
  const rows = oneTo(40).map((n) => ({
    text: `Of ${NAMES[n % 40].toLowerCase().replace(" ", "")}: ${isPrinted ? labelOf(n) : ""}`,
    value: labelOf(n),
  }));
  const documents = project().write("rows.csv", toCsv(["text", "value"], rows));
  const listed = listedDocuments({ definition: { name: "rows" } }, { documents });
  expect(inferFields(listed, ["value"], documents)).toEqual({ value: field });
  const { endToEnd } = summarize(await run({ expect: ["value"], documents, model: mock(), docs: 40 }));
  expect([endToEnd.passed, endToEnd.total]).toEqual([40, 40]);
});

test("dates that a spreadsheet saved as serial numbers are dates", async () => {
  const rows = oneTo(12).map((n) => ({ text: `${NAMES[n]} paid on ${12 + n} March 2026`, day: 46_093 + n }));
  const documents = project().write("rows.csv", toCsv(["text", "day"], rows));
  const chat = async ({ messages }) => ({ text: `{"day":"2026-03-${/\d+/.exec(messages.at(-1).content)}"}` });
  expect(summarize(await run({ expect: ["day"], documents, model: { name: "m", chat } })).endToEnd.passed).toBe(12);
});

test("an answer is graded on every column that is named, and on no other", async () => {
  const rows = invoices(12).filter(({ total }) => !total.toFixed(2).endsWith("7"));
  const documents = project().write("rows.jsonl", asLines(rows));
  const passed = async (columns) =>
    summarize(await run({ expect: columns, documents, model: invoiceModel() })).endToEnd.passed;
  expect(await passed(["buyer", "total"])).toBe(rows.length);
  expect(await passed(["buyer", "kind"])).toBe(rows.filter(({ kind }) => kind === "paper").length);
});

test.each([
  ["run --expect buyer --mock", /needs --documents/],
  ["run --expect seller --documents rows.jsonl --mock", /no labels in a column "seller".*"buyer"/s],
  ["run --expect buyer,Buyer --documents rows.jsonl --mock", /buyer/i],
])("%s is refused", async (command, message) => {
  const { write, cli } = project();
  write("rows.jsonl", asLines(invoices(5)));
  expect(await cli(command)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test("init writes the same chain as code, whatever the columns are called", async () => {
  const { write, cli } = project();
  const column = 'the "buyer" `x`';
  write("rows.jsonl", asLines(invoices(30).map(({ buyer, ...row }) => ({ ...row, [column]: buyer }))));
  const inferred = ["--documents", "rows.jsonl", "--expect", `${column},total,kind`];
  expect(await cli(["init", "mine", ...inferred])).toMatchObject({ code: 0 });
  const [fromCode, fromColumns] = [
    await cli("show-doc --chain mine/chain.ts --documents rows.jsonl"),
    await cli(["show-doc", ...inferred]),
  ];
  expect(fromCode).toMatchObject({ code: 0, stdout: fromColumns.stdout });
  const { json } = await cli("run --chain mine/chain.ts --documents rows.jsonl --mock --docs 30 --json");
  expect(json.endToEnd.passed).toBe(30);
});

test("doubtful labels are a value that is not in its text, and alike texts with other choices", async () => {
  const rows = invoices(40);
  rows[3].buyer = "NOBODY AT ALL";
  rows.push({ ...rows[7], id: "twin", kind: "steel" });
  const documents = rows.map(({ id, text, ...truth }, index) => ({ id: index + 1, name: id, text, truth }));
  expect(await doubtfulLabels(documents, async ({ truth }) => truth)).toEqual([
    { id: "i4", field: "buyer", label: "NOBODY AT ALL", reason: "not_in_text" },
    { id: "i8", field: "kind", label: rows[7].kind, reason: "clash", other: { id: "twin", label: "steel" } },
  ]);
});
