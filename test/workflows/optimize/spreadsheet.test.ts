import { readdirSync } from "node:fs";
import readSheets from "read-excel-file/node";
import { expect, test } from "vitest";
import { chatServer } from "../../helpers/chat-server.js";
import { project } from "../../helpers/cli.js";
import { asLines, invoiceServer, invoices, pdfOf, workbookOf } from "../../helpers/invoices.js";

const SETUP = "runs/invoices.optimized.yaml";
const WITH_LOCATE =
  "--expect buyer,total,kind --models small --tune 30 --docs 60 --baseline-docs 20 --max-error 0.1 --without vote,verify,reason";
/** `locate` would mend the model's planted slips, and leave nothing to review. */
const SEARCH = `${WITH_LOCATE},locate`;

async function optimized(flags = SEARCH) {
  const [here, server] = [project(), await invoiceServer()];
  here.write("invoices.xlsx", await workbookOf(invoices(230)));
  const cli = (command) => here.cli(`${command} --host ${server.host} --json`);
  const search = await cli(`optimize --documents invoices.xlsx ${flags}`);
  expect(search).toMatchObject({ code: 0 });
  const poolOf = (stem) =>
    here.records(`runs/${readdirSync(here.path("runs")).find((name) => name.startsWith(`${stem}.pool-`))}`);
  return { ...here, cli, server, result: search.json, poolOf };
}

async function rowsIn(path) {
  const [
    {
      data: [columns, ...rows],
    },
  ] = await readSheets(path);
  return rows.map((cells) => Object.fromEntries(columns.map((column, index) => [column, cells[index]])));
}

test("a spreadsheet alone gives a set-up that gains, and a bound for the answers that it accepts", async () => {
  const { result, records, poolOf, read, cli } = await optimized();
  const { steps, confirmed, baseline, review, nearestRow } = result;
  expect(steps).toEqual([{ name: "extract", model: "small", mitigation: expect.stringContaining("near") }]);
  expect(confirmed.endToEnd.rate).toBeGreaterThan(baseline.endToEnd.rate + 0.3);
  expect(confirmed.endToEnd.silent).toBeGreaterThan(0);
  expect(confirmed.confidence.auroc).toBe(1);
  expect(review).toMatchObject({ maxError: 0.1, shown: true });
  expect(review.accepted).toBeGreaterThan(30);
  expect(nearestRow).toEqual({ passed: 0, total: 60 });
  expect(read("runs/invoices.optimized.md")).toContain("With 95% confidence, at most 10.0% of the accepted");

  const pool = new Set(poolOf("invoices.optimized").map(({ data }) => data));
  expect(pool.size).toBe(230 - 30 - 60);
  const graded = (log) => records(log).flatMap(({ type, text }) => (type === "document" ? text : []));
  const log = /invoices\.optimized\.\w+\.confirmed\.jsonl/.exec(read("runs/invoices.optimized.md"))[0];
  expect(graded(`runs/${log}`).filter((text) => !pool.has(text))).toHaveLength(60);

  await cli(`run --setup ${SETUP} --documents invoices.xlsx --docs 60 --out again.jsonl`);
  expect(graded("again.jsonl").filter((text) => !pool.has(text))).toHaveLength(60);
});

test("the search finds that the pool can mend a name which the model cuts short", async () => {
  const { result, records, read } = await optimized(WITH_LOCATE);
  expect(result.steps[0].mitigation).toContain("locate");
  const log = /invoices\.optimized\.\w+\.confirmed\.jsonl/.exec(read("runs/invoices.optimized.md"))[0];
  const steps = records(`runs/${log}`).filter(({ type }) => type === "step");
  const cutShort = steps.filter(({ expected }) => expected.total.toFixed(2).endsWith("7"));
  expect(cutShort.length).toBeGreaterThan(0);
  for (const { attempts, expected } of cutShort) expect(attempts[0].answer.buyer).toBe(expected.buyer);
});

test("a reply that a mitigation reads otherwise is no sign of another grader", async () => {
  const [{ write, cli }, { host }] = [project(), await chatServer(() => ({ text: '{"firm":"Harbor View Ltd"}' }))];
  const rows = invoices(8).map(({ id, text }) => ({ id, text: `${text}\nHarbour View Ltd`, firm: "Harbour View Ltd" }));
  write("rows.jsonl", asLines(rows));
  const run = `run --documents rows.jsonl --expect firm --model small --host ${host}`;
  await cli(`${run} --out bare.jsonl`);
  await cli(`${run} --out held.jsonl --mitigation copy --copied firm`);
  const { json } = await cli("compare bare.jsonl held.jsonl --json");
  expect(json.pairs[0]).toMatchObject({ wins: 8, losses: 0, pValue: expect.closeTo(2 / 2 ** 8) });
  expect((await cli("compare bare.jsonl held.jsonl")).stdout).toContain("is better than");
});

test("a workbook goes round: apply, correct, apply again, and search with the corrections", async () => {
  const { write, path, cli, poolOf } = await optimized();
  const fresh = invoices(30, 1000);
  for (const { id, text } of fresh.slice(1, 20)) write(`inbox/${id}.txt`, text);
  write(`inbox/${fresh[0].id}.pdf`, pdfOf(fresh[0].text.split("\n")));
  write("inbox/lunch.txt", "=HYPERLINK(1) Lunch on Friday? _x0041_\nTo ALL\nDue 12.50");
  const apply = () => cli(`apply --setup ${SETUP} --documents inbox --out answers.xlsx`);
  expect(await apply()).toMatchObject({ code: 0 });

  const first = await rowsIn(path("answers.xlsx"));
  const rowOf = (rows, id) => rows.find((row) => row.id.replace(".pdf", "") === id);
  expect(first.map(({ status }) => status).join()).toMatch(/^(review,)+(answered,?)+$/);
  expect(rowOf(first, "lunch")).toMatchObject({
    reason: "unlike_pool",
    text: "=HYPERLINK(1) Lunch on Friday? _x0041_\nTo ALL\nDue 12.50",
  });
  expect(rowOf(first, fresh[0].id)).toMatchObject({ text: fresh[0].text, "answer.total": fresh[0].total });
  const misread = fresh.slice(0, 20).filter(({ id, buyer }) => rowOf(first, id)["answer.buyer"] !== buyer);
  expect(misread.length).toBeGreaterThan(0);
  for (const { id } of misread) expect(rowOf(first, id)).toMatchObject({ status: "review", field: "buyer" });

  const checked = fresh.find((invoice) => !misread.includes(invoice));
  for (const { id, buyer } of misread) rowOf(first, id)["answer.buyer"] = buyer;
  rowOf(first, checked.id).checked = "yes";
  const edited = first.map((row) => ({ ...row, note: row.id === "lunch" ? "not ours" : null })).reverse();
  write("answers.xlsx", await workbookOf(edited));
  for (const { id, text } of fresh.slice(20)) write(`inbox/${id}.txt`, text);
  expect(await apply()).toMatchObject({ code: 0 });
  const second = await rowsIn(path("answers.xlsx"));
  expect(second).toHaveLength(31);
  for (const row of edited) expect(second.find(({ id }) => id === row.id)).toEqual(row);

  const again = await cli(
    `optimize --documents invoices.xlsx --documents answers.xlsx ${SEARCH} --out runs/again.yaml`,
  );
  expect(again).toMatchObject({ code: 0, json: { confirmed: { endToEnd: { total: 60 } } } });
  const taught = poolOf("again").filter(({ data }) => second.some(({ text }) => text === data));
  const expected = [...misread, checked].map(({ buyer, total, kind }) => ({ buyer, total, kind }));
  expect(taught.map(({ answer }) => answer)).toEqual(expect.arrayContaining(expected));
  expect(taught).toHaveLength(expected.length);
});

test("a change of the pool voids the bound", async () => {
  const { write, read, cli, poolOf } = await optimized();
  write("runs/mine.jsonl", asLines(poolOf("invoices.optimized").slice(1)));
  write("runs/mine.yaml", read(SETUP).replace(/pool: .*/, "pool: mine.jsonl"));
  write("new.jsonl", asLines(invoices(5, 2000)));
  const { json } = await cli("apply --setup runs/mine.yaml --documents new.jsonl");
  expect(json.documents).toMatchObject({ answered: 0, review: 5 });
  expect(json.warnings.join()).toContain("is void");
});
