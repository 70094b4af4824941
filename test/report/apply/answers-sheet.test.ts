import { existsSync, utimesSync } from "node:fs";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { parkingProject } from "../../helpers/parking.js";

const SHEET = "--documents inbox --out answers.csv";

async function answered() {
  const here = await parkingProject();
  for (const hours of [1, 2]) here.write(`inbox/${hours}.txt`, `Parked ${hours} hours`);
  await here.apply(SHEET);
  here.write("inbox/3.txt", "Parked 3 hours");
  return here;
}

const rowsOf = (csv) => Papa.parse(csv.trim(), { header: true }).data;

test.each([
  ["a changed cell", ([first, second]) => [first, { ...second, "answer.fee": "7" }]],
  ["an added column", (rows) => rows.map((row) => ({ ...row, note: "paid" }))],
  ["an added row", (rows) => [...rows, { id: "mine", status: "answered", "answer.fee": "1" }]],
])("%s in the sheet is kept", async (_edit, edit) => {
  const { write, read, apply } = await answered();
  const edited = edit(rowsOf(read("answers.csv")));
  write("answers.csv", Papa.unparse(edited));
  for (const flags of [SHEET, `${SHEET} --overwrite`]) {
    expect((await apply(flags)).code).toBe(0);
    const rows = rowsOf(read("answers.csv"));
    expect(rows).toHaveLength(edited.length + 1);
    for (const { seconds: _, ...row } of edited) expect(rows.find(({ id }) => id === row.id)).toMatchObject(row);
  }
});

test("a file of the user's own is not taken for the sheet", async () => {
  const { write, read, apply, server } = await answered();
  write("answers.csv", "id,status\n1,paid\n");
  expect(await apply(SHEET)).toMatchObject({ code: 2, stderr: expect.stringContaining("Rename it") });
  expect(read("answers.csv")).toBe("id,status\n1,paid\n");
  expect(server.calls).toHaveLength(2);
});

test("a sheet that a kill left behind its lines is no edit", async () => {
  const { write, read, path, apply } = await answered();
  const behind = read("answers.csv");
  await apply(SHEET);
  utimesSync(write("answers.csv", behind), 1, 1);
  write("inbox/1.txt", "Parked 5 hours");
  expect((await apply(SHEET)).code).toBe(0);
  const { data } = Papa.parse(read("answers.csv").trim(), { header: true });
  expect(data.map((row) => row["answer.fee"])).toEqual(["15", "6", "9"]);
  expect(existsSync(path("answers.csv.jsonl.calls"))).toBe(false);
});

test("an answer is whole in its cell, with its line breaks and at any length", async () => {
  const note = `Dear  Ann,\n\n- one\n-5 °C\n\t${"long ".repeat(8000)}end`;
  const { write, read, apply } = await parkingProject({}, () => ({ note }));
  write(
    "chain.ts",
    `import { defineChain, z } from "chaingrade";
    export default defineChain({ name: "notes", expect: () => ({ note: "" }) })
      .step({ name: "write", input: (text) => text, instructions: "Write.", schema: z.object({ note: z.string() }) });`,
  );
  write("setup.yaml", "model: fake\nmax-tokens: 700\ncontext: 2048\n");
  write("inbox/a.txt", "Write to Ann.");
  await apply(SHEET);
  expect(Papa.parse(read("answers.csv").trim(), { header: true }).data[0]["answer.note"]).toBe(note);
  expect((await apply(SHEET)).code).toBe(0);
});

test.each(["a.xls", "a.tsv", "a.json", "a.ODS"])("--out %s is refused, since it would hold JSON Lines", async (out) => {
  const { write, path, apply } = await parkingProject();
  write("inbox/a.txt", "Parked 1 hours");
  expect(await apply(`--documents inbox --out ${out}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(".csv, .xlsx or .jsonl"),
  });
  expect(existsSync(path(out))).toBe(false);
});
