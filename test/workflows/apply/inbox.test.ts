import { rmSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CHARGING, parkingProject, parkingSource } from "../../helpers/parking.js";

const THROWS_ON_13 = '(text) => { if (text.includes("13")) throw new Error("unlucky"); return text; }';

test("subfolders and text files are read, any other file is a stopped row, and hidden ones are left out", async () => {
  const { write, path, apply, results } = await parkingProject();
  const files = {
    "a.txt": "Parked 1 hours",
    "a.png": "PNG Parked 9 hours",
    "b.md": "Parked 2 hours",
    "c.eml": "Subject: Parking\n\nParked 3 hours",
    "march/d.txt": "Parked 4 hours",
    "scan.png": "PNG",
    "scan.png.txt": "Parked 5 hours",
    "empty.txt": " \n",
    "photo.txt": Buffer.from([0xff, 0xd8, 0, 1, 0, 0, 0x80, 0]),
    "long.txt": "1".repeat(2 ** 20 + 1),
  };
  const hidden = [
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
    "~$a.txt",
    "a.txt~",
    ".git/config",
    "__MACOSX/a.txt",
    "a.truth.json",
  ];
  for (const [name, content] of Object.entries(files)) write(`inbox/${name}`, content);
  for (const name of hidden) write(`inbox/${name}`, "Parked 8 hours");
  symlinkSync("nowhere", path("inbox/gone.txt"));
  symlinkSync("..", path("inbox/march/up"));

  const { code, json } = await apply();
  expect(code).toBe(0);
  expect(results()).toEqual({
    a: 3,
    "a.png": "stopped: not_text",
    "b.md": 6,
    "c.eml": 9,
    "march/d": 12,
    "scan.png": 15,
    "./scan.png": "stopped: not_text",
    empty: "stopped: empty",
    photo: "stopped: unreadable",
    long: "stopped: too_large",
    gone: "stopped: unreadable",
  });
  expect(json.documents).toMatchObject({ planned: 11, answered: 5, stopped: 6, missing: 0 });
});

test("an e-mail is read as its reader sees it", async () => {
  const { write, apply, server } = await parkingProject();
  const body = Buffer.from("Parked 2 hours at the caf\xe9", "latin1").toString("base64");
  const head =
    "Subject: =?utf-8?Q?F=C3=A4hre?=\nContent-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: base64";
  write("inbox/a.eml", `${head}\n\n${body}\n`);
  await apply();
  expect(server.calls[0].body.messages.at(-1).content).toBe("Subject: Fähre\n\nParked 2 hours at the café\n");
});

test("answers that lie inside the inbox are no documents", async () => {
  const { write, apply } = await parkingProject();
  write("inbox/a.txt", "Parked 1 hours");
  await apply("--documents inbox --out inbox/answers.csv");
  expect((await apply("--documents inbox --out inbox/answers.csv")).json.documents.planned).toBe(1);
});

test("a folder of pictures is refused for what they are, and no truth is asked for", async () => {
  const { write, apply } = await parkingProject();
  write("inbox/scan.png", "PNG");
  const { code, stderr } = await apply();
  expect(code).toBe(2);
  expect(stderr).toMatch(/No document of inbox can be read.*scan.png is a .png file/);
  expect(stderr).not.toContain("truth");
});

test("an empty row of a data set is a stopped row", async () => {
  const { write, apply, results } = await parkingProject();
  write("rows.csv", "id,text\nA,Parked 1 hours\nB,\nC,Parked 2 hours\n");
  expect((await apply("--documents rows.csv")).code).toBe(0);
  expect(results()).toEqual({ A: 3, B: "stopped: empty", C: 6 });
});

test.each([
  ["input", { input: THROWS_ON_13 }, "read"],
  ["compute", { fee: "hours === 13 ? null.fee : 3 * hours" }, "fee"],
])("where %s throws on one document, that is a stopped row, and the batch goes on", async (_part, source, step) => {
  const { write, apply, results, records, server } = await parkingProject(source);
  for (const [name, hours] of Object.entries({ a: 13, b: 2 })) write(`inbox/${name}.txt`, `Parked ${hours} hours`);
  expect((await apply()).code).toBe(0);
  expect(results()).toEqual({ a: "stopped: chain_error", b: 6 });
  expect(records("answers.jsonl").find(({ id }) => id === "a")).toMatchObject({
    step,
    message: expect.stringContaining("threw"),
  });

  const calls = server.calls.length;
  expect((await apply()).code).toBe(0);
  expect(records("answers.jsonl")).toHaveLength(2);
  expect(server.calls).toHaveLength(calls);
});

test("a tool does not act twice when the chain throws on every document after it", async () => {
  const { write, read, apply, results } = await parkingProject({ ...CHARGING, fee: "hours === 13 ? hours.a.b : 3" });
  write("inbox/a.txt", "Parked 13 hours");
  expect((await apply()).code).toBe(2);
  await apply();
  expect(read("charged.log")).toBe("13\n");
  expect(results()).toEqual({ a: "stopped: chain_error" });
});

test("a document on which the chain failed for a while is answered at the next start", async () => {
  const head = 'import { existsSync } from "node:fs";';
  const input =
    '(text) => { if (text.includes("13") && existsSync("down")) throw new Error("no database"); return text; }';
  const { write, path, apply, results } = await parkingProject({ head, input });
  for (const hours of [13, 2]) write(`inbox/${hours}.txt`, `Parked ${hours} hours`);
  write("down", "yes");
  await apply();
  rmSync(path("down"));
  await apply();
  expect(results()).toEqual({ 2: 6, 13: 39 });
});

test("an error on every document is the chain's, and once that is mended the same command works", async () => {
  const { write, apply, results } = await parkingProject({ input: THROWS_ON_13 });
  for (const name of ["a", "b"]) write(`inbox/${name}.txt`, "Parked 13 hours");
  write("inbox/scan.png", "PNG");
  expect(await apply()).toMatchObject({ code: 2, stderr: expect.stringContaining("The chain's own code failed") });
  write("chain.ts", parkingSource());
  await apply();
  expect(results()).toEqual({ a: 39, b: 39, "scan.png": "stopped: not_text" });
});

test("a changed text is answered again, in its old row's place", async () => {
  const { write, apply, records, results } = await parkingProject();
  for (const name of ["a", "b"]) write(`inbox/${name}.txt`, "Parked 1 hours");
  await apply();
  write("inbox/a.txt", "Parked 5 hours");
  expect((await apply()).code).toBe(0);
  expect(results()).toEqual({ a: 15, b: 3 });
  expect(records("answers.jsonl")).toHaveLength(2);
});

test("where tools have run, a changed text asks for review, and they do not run again", async () => {
  const { write, read, apply, records } = await parkingProject(CHARGING);
  write("inbox/a.txt", "Parked 1 hours");
  await apply();
  for (const text of ["Parked 5 hours", "", "Parked 6 hours"]) {
    write("inbox/a.txt", text);
    expect((await apply()).json.documents).toMatchObject({ answered: 0, review: 1 });
  }
  expect(records("answers.jsonl")).toMatchObject([
    { id: "a", status: "review", reason: "text_changed", answer: { fee: 3 } },
  ]);
  expect(read("charged.log")).toBe("1\n");
});

test("rows without ids keep their answers when others are added above them", async () => {
  const { write, read, apply, results } = await parkingProject(CHARGING);
  write("rows.csv", "text\nParked 1 hours\nParked 2 hours\n");
  await apply("--documents rows.csv");
  write("rows.csv", "text\nParked 7 hours\nParked 1 hours\nParked 2 hours\n");
  await apply("--documents rows.csv");
  expect(results()).toEqual({ 1: 21, 2: 3, 3: 6 });
  expect(read("charged.log")).toBe("1\n2\n7\n");
});

test("after a second data set, the counts are those of the file", async () => {
  const { write, apply, records } = await parkingProject();
  write("first.csv", "id,text\nA,Parked 1 hours\nB,Parked 2 hours\n");
  write("second.csv", "id,text\nC,Parked 3 hours\n");
  await apply("--documents first.csv");
  const { json } = await apply("--documents second.csv");
  expect(json.documents).toMatchObject({ planned: 3, answered: 3, earlier: 2, missing: 0 });
  expect(records("answers.jsonl")).toHaveLength(3);
});

test.each([
  ["the same ids", "id,text\nA,Parked 1 hours\n", "second.csv", "id,text\nA,Parked 9 hours\n"],
  ["no ids", "text\nParked 1 hours\n", "second.csv", "text\nParked 9 hours\n"],
  ["no ids, under the same name", "text\nParked 1 hours\nParked 2 hours\n", "first.csv", "text\nParked 9 hours\n"],
])("another data set with %s does not take the first one's rows", async (_case, first, name, second) => {
  const { write, read, apply } = await parkingProject();
  write("first.csv", first);
  await apply("--documents first.csv");
  const before = read("answers.jsonl");
  write(name, second);
  expect(await apply(`--documents ${name}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("another document"),
  });
  expect(read("answers.jsonl")).toBe(before);
});

test("law: however an inbox changes between starts, each of its documents has exactly one current row", async () => {
  const { write, path, apply, records, results } = await parkingProject({ input: THROWS_ON_13 });
  const ids = {
    "a.txt": "a",
    "a.md": "a.md",
    "a.png": "a.png",
    "B.TXT": "B",
    "x/a.txt": "x/a",
    "x/y/é 1.txt": "x/y/é 1",
  };
  const inboxes = fc.dictionary(fc.constantFrom(...Object.keys(ids)), fc.constantFrom(0, 1, 2, 13));
  const resultOf = (name, hours) => {
    if (name.endsWith(".png")) return "stopped: not_text";
    return { 0: "stopped: empty", 13: "stopped: chain_error" }[hours] ?? 3 * hours;
  };
  const property = fc.asyncProperty(fc.array(inboxes, { minLength: 2, maxLength: 3 }), async (starts) => {
    rmSync(path("answers.jsonl"), { force: true });
    for (const files of starts) {
      rmSync(path("inbox"), { recursive: true, force: true });
      write("inbox/sound.txt", "Parked 4 hours");
      for (const [name, hours] of Object.entries(files)) write(`inbox/${name}`, hours ? `Parked ${hours} hours` : "");
      const { code, json } = await apply();
      const rows = records("answers.jsonl");
      expect(code).toBe(0);
      expect(new Set(rows.map(({ id }) => id)).size).toBe(rows.length);
      expect(json.documents.answered + json.documents.stopped).toBe(rows.length);
      const current = Object.entries(files).map(([name, hours]) => [ids[name], resultOf(name, hours)]);
      expect(results()).toMatchObject({ sound: 12, ...Object.fromEntries(current) });
    }
  });
  await fc.assert(property, { numRuns: 25 });
});
