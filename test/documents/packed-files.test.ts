import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.js";
import { readInbox } from "../../src/documents/inbox.js";
import { project } from "../helpers/cli.js";
import { asLines, invoices, pdfOf, workbookOf } from "../helpers/invoices.js";
import { notQuick } from "../helpers/quick.js";

test("a PDF gives its text layer, and a scan, a damaged or an oversized one says what it is", async () => {
  notQuick();
  const { write, path } = project();
  write("inbox/a.pdf", pdfOf(["Fir Ltd", "Due 12.50"]));
  write("inbox/b.pdf", pdfOf([]));
  write("inbox/c.pdf", pdfOf(["Fir Ltd"]).slice(0, 60));
  truncateSync(write("inbox/d.pdf", pdfOf(["Fir Ltd"])), LIMITS.packedFileBytes + 1);
  write("inbox/e.PDF", pdfOf(["After them"]));
  const { documents } = await readInbox(path("inbox"), {}, []);
  expect(documents.map(({ text, problem }) => problem?.message ?? text.trim())).toEqual([
    "Fir Ltd\nDue 12.50",
    expect.stringMatching(/b\.pdf has no text layer.*OCR/),
    expect.stringMatching(/c\.pdf cannot be read/),
    expect.stringMatching(/d\.pdf.*64 MiB/),
    "After them",
  ]);
});

test("a workbook is measured like the same rows in JSON Lines", async () => {
  notQuick();
  const { write, cli, records } = project();
  const rows = invoices(6).map((row, index) => ({ ...row, day: `2026-03-0${index + 1}`, code: `00${index}` }));
  write("rows.jsonl", asLines(rows));
  write("rows.xlsx", await workbookOf(rows));
  const expectedIn = async (name) => {
    await cli(`run --expect buyer,total,day,code --documents ${name} --mock --docs 6 --out ${name}.jsonl`);
    return records(`${name}.jsonl`).flatMap(({ type, expected }) => (type === "step" ? [expected] : []));
  };
  const fromWorkbook = await expectedIn("rows.xlsx");
  expect(fromWorkbook).toHaveLength(6);
  expect(fromWorkbook).toEqual(await expectedIn("rows.jsonl"));
});

test.each([
  ["cut short", (path) => truncateSync(path, 900), /cannot be read as a workbook.*save it again/s],
  ["oversized", (path) => truncateSync(path, LIMITS.packedFileBytes + 1), /limit of 64 MiB.*Split it/s],
])("a workbook that is %s is a clear error", async (_name, spoil, message) => {
  notQuick();
  const { write, cli } = project();
  spoil(write("rows.xlsx", await workbookOf(invoices(3))));
  const refused = await cli("run --expect buyer --documents rows.xlsx --mock");
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
