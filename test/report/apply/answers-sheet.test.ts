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

test.each([
  ["a changed cell", (csv) => csv.replace("answered,6", "answered,7")],
  ["an added column", (csv) => csv.replace("seconds", "seconds,note").replace(/\r\n$/, ",paid\r\n")],
  ["an added row", (csv) => `${csv}mine,answered,1\r\n`],
  ["a deleted row", (csv) => csv.replace(/[^\n]*\n$/, "")],
])("%s in the sheet stops the command before it writes", async (_edit, edit) => {
  const { write, read, apply, server } = await answered();
  const [edited, lines] = [edit(read("answers.csv")), read("answers.csv.jsonl")];
  write("answers.csv", edited);
  for (const flags of [SHEET, `${SHEET} --overwrite`]) {
    expect(await apply(flags)).toMatchObject({ code: 2, stderr: expect.stringContaining("Rename it to keep") });
  }
  expect(read("answers.csv")).toBe(edited);
  expect(read("answers.csv.jsonl")).toBe(lines);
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

test.each(["a.xlsx", "a.tsv", "a.json", "a.ODS"])(
  "--out %s is refused, since it would hold JSON Lines",
  async (out) => {
    const { write, path, apply } = await parkingProject();
    write("inbox/a.txt", "Parked 1 hours");
    expect(await apply(`--documents inbox --out ${out}`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(".csv or .jsonl"),
    });
    expect(existsSync(path(out))).toBe(false);
  },
);
