import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../helpers/cli.js";
import { parkingProject, parkingSource } from "../../helpers/parking.js";

const IMPORTED = { head: 'import { FEE } from "./lib/fees.js";', fee: "FEE * hours" };
const READ = {
  head: 'import { readFileSync } from "node:fs";',
  fee: 'Number(readFileSync("fee.txt", "utf8")) * hours',
};

test.each([
  ["the code and the version", {}, ({ write }) => write("chain.ts", parkingSource({ fee: "5 * hours", version: "2" }))],
  ["the code alone", {}, ({ write }) => write("chain.ts", parkingSource({ fee: "5 * hours" }))],
  [
    "what the model is shown",
    {},
    ({ write }) => write("chain.ts", parkingSource({ input: "(text) => text.toUpperCase()" })),
  ],
  ["a file that the chain imports", IMPORTED, ({ write }) => write("lib/rate.ts", "export const FEE = 5;")],
  ["a file that a code step reads", READ, ({ write }) => write("fee.txt", "5")],
  ["the weights", {}, ({ server }) => Object.assign(server, { digest: "other" })],
])("answers from before a change of %s are not mixed with new ones", async (_what, source, change) => {
  const here = await parkingProject(source);
  const { write, read, apply, results } = here;
  write("fee.txt", "3");
  write("lib/fees.ts", 'export { FEE } from "./rate.js";');
  write("lib/rate.ts", "export const FEE = 3;");
  write("inbox/a.txt", "Parked 10 hours");
  await apply();
  write("inbox/b.txt", "Parked 10 hours");
  await apply();
  expect(results()).toEqual({ a: 30, b: 30 });

  const before = read("answers.jsonl");
  change(here);
  write("inbox/c.txt", "Parked 10 hours");
  expect(await apply()).toMatchObject({ code: 2, stderr: expect.stringContaining("of another set-up") });
  expect(read("answers.jsonl")).toBe(before);
});

test("answers and a sheet of format 2 go on, and no document of theirs is asked again", async () => {
  const { path, write, read, apply, server } = await parkingProject();
  cpSync(join(ROOT, "test/fixtures/format-2/sheet"), path("."), { recursive: true });
  const before = read("answers.csv.jsonl");
  write("inbox/c.txt", "Parked 3 hours");
  expect((await apply("--documents inbox --out answers.csv")).json.documents).toMatchObject({ answered: 3 });
  expect(server.calls).toHaveLength(1);
  expect(read("answers.csv.jsonl").startsWith(before)).toBe(true);
});
