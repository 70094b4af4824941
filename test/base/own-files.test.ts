import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { project, withCharts } from "../helpers/cli.js";
import { parkingProject } from "../helpers/parking.js";
import { notQuick } from "../helpers/quick.js";

const filesIn = (dir) => readdirSync(dir, { recursive: true }).filter((name) => statSync(`${dir}/${name}`).isFile());

/** What a user may keep under any name. Most look a little like something that chaingrade writes. */
const USERS_CONTENT = [
  "My notes\n",
  "# Shopping\n",
  '{"id":"T-1","text":"A ticket","type":"run"}\n',
  "id,text,mitigation,outcome\n1,A risk,Insure it,ok\n",
  "model: mine\n",
  '<svg xmlns="http://www.w3.org/2000/svg"/>',
  '<?xml version="1.0"?><testsuites name="mine"/>',
  "<!doctype html><title>Mine</title>",
];

test("law: no command removes or replaces a file that it did not write, even with --overwrite", async () => {
  notQuick();
  const { dir, path, write, cli, server } = await parkingProject();
  const chain = "--chain in/chain.ts --documents in/rows.csv";
  write(
    "in/chain.ts",
    `import { defineChain, z } from "chaingrade";
    export default defineChain({ name: "hours" }).step({ name: "read", input: (text) => text, instructions: "Read.",
      schema: z.object({ hours: z.number() }), expect: (_text, { hours }) => ({ hours }) });`,
  );
  write("in/rows.csv", `text,hours\n${[1, 2, 3, 4, 5, 6].map((n) => `Parked ${n} hours,${n}\n`).join("")}`);
  write("in/setup.yaml", "model: fake\nmax-tokens: 700\ncontext: 2048\n");
  await cli(`run ${chain} --mock --inject read=format_error --out in/log.jsonl`);
  const log = readFileSync(path("in/log.jsonl"));
  const host = `--host ${server.host} --no-cache`;
  const commands = [
    `run ${chain} --mock --out out/a.jsonl --save-setup out/a.yaml --overwrite`,
    `study ${chain} --mock --mitigation none --out out --overwrite`,
    `audit ${chain} --mock --docs 1 --out out/a.jsonl --overwrite`,
    `optimize ${chain} --models fake ${host} --out out/a.yaml`,
    `apply ${chain} --setup in/setup.yaml ${host} --out out/a.csv --overwrite`,
    `apply ${chain} --setup in/setup.yaml ${host} --out out/a.jsonl --overwrite`,
    "report out/log.jsonl --csv",
    "regrade out/log.jsonl --chain in/chain.ts --out out/a.jsonl --overwrite",
    "regrade out/log.jsonl --chain in/chain.ts --replace",
    "compare out/log.jsonl in/log.jsonl",
    "gate in/log.jsonl in/log.jsonl --junit out/a.xml",
    "learn in/log.jsonl --out out/a.md",
    "simulate --trials 10 --out out/a.md",
    "generate --docs 1 --out out --overwrite",
    "init out",
  ];
  const reset = () => {
    rmSync(path("out"), { recursive: true, force: true });
    write("out/log.jsonl", log);
  };
  // The names that a command writes, and those that it uses only while it works.
  const passing = ["a.calls/1.txt", "a.jsonl.calls/1.txt", "a.csv.jsonl.calls/1.txt", "a.jsonl.part", "log.jsonl.part"];
  for (const command of commands) {
    reset();
    const { code, stderr } = await cli(command);
    expect([0, 1, 3], `${command}\n${stderr}`).toContain(code);
    const written = filesIn(`${dir}/out`).filter((name) => name !== "log.jsonl");
    expect(written.length, command).toBeGreaterThan(0);
    // Each name is taken by itself, since the refusal of one would shield the others.
    for (const name of written) {
      const property = fc.asyncProperty(fc.constantFrom(...USERS_CONTENT), async (content) => {
        reset();
        const mine = [name, ...passing].map((own) => write(`out/${own}`, content));
        expect((await cli(command)).code).not.toBe(70);
        for (const file of mine) expect(readFileSync(file, "utf8"), `${command}: ${file}`).toBe(content);
      });
      await fc.assert(property, { numRuns: 2, seed: command.length + name.length });
    }
  }
});

test("a user's picture that has a chart's name is neither replaced nor removed", async () => {
  withCharts();
  const { cli, write, read, dir } = project();
  await cli("simulate --trials 10 --out a.md");
  expect((await cli("simulate --trials 10 --out a.md")).code).toBe(0);
  const charts = filesIn(dir).filter((name) => /\.(svg|png)$/.test(name));
  expect(charts.length).toBeGreaterThan(1);
  for (const name of charts) write(name, "mine");
  expect(await cli("simulate --trials 10 --out a.md")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("would be overwritten"),
  });
  expect(charts.map(read)).toEqual(charts.map(() => "mine"));
});

test("apply works beside a user's folder that has the name of its own, and leaves that whole", async () => {
  const { write, read, apply, dir } = await parkingProject();
  write("support.calls/1.txt", "Parked 1 hours");
  expect((await apply("--documents support.calls --out support")).json.documents.answered).toBe(1);
  expect(read("support.calls/1.txt")).toBe("Parked 1 hours");
  expect(
    filesIn(dir)
      .filter((name) => name.startsWith("support"))
      .sort(),
  ).toEqual(["support", "support.calls/1.txt"]);
});

test.each(["saved.yaml", "saved.json"])("%s is written again until a person has edited it", async (name) => {
  const { cli, read, write } = project();
  const command = `run --mock --docs 1 --save-setup ${name}`;
  await cli(command);
  write(name, read(name).replaceAll("\n", "\r\n"));
  expect((await cli(command)).code).toBe(0);
  const edited = read(name).replace("0.2", "0.7");
  write(name, edited);
  expect(await cli(command)).toMatchObject({ code: 2, stderr: expect.stringContaining("nobody has edited") });
  expect(read(name)).toBe(edited);
});

test("generate --overwrite replaces what it generated, and no corrected truth", async () => {
  const { cli, read, write } = project();
  await cli("generate --docs 1 --out docs");
  const first = read("docs/1.txt");
  expect(await cli("generate --docs 1 --out docs --seed 7")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--overwrite"),
  });
  await cli("generate --docs 1 --out docs --seed 7 --overwrite");
  expect(read("docs/1.txt")).not.toBe(first);
  write("docs/1.truth.json", '{"corrected": true}');
  expect((await cli("generate --docs 1 --out docs --overwrite")).code).toBe(2);
  expect(read("docs/1.truth.json")).toBe('{"corrected": true}');
});
