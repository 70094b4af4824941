// Work that an earlier release left half done goes on, and no call that it had finished is made again.
// The built releases wrote these files, with the command lines below and --max-calls. They are never edited.
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";

/** Answers the steps of prices.ts and agent.ts, and leaves the expense chain to the fake server. */
function onChat({ body: { messages }, say }) {
  const price = Number(/\d+(\.\d+)?/.exec(messages.at(-1).content)?.[0]);
  if (messages[0].content.includes("Read the price.")) return say(JSON.stringify({ price }));
  return messages[0].content.includes("Double the price.") && say(JSON.stringify({ price: 2 * price }));
}

/** A copy of the half-done files of a format, with a server. `resume` runs a command against that. */
async function halfDone(format) {
  const server = await fakeServer({ onChat, docs: 2 });
  const here = project();
  cpSync(join(ROOT, "test/fixtures", format, "half-done"), here.dir, { recursive: true });
  return { ...here, server, resume: (command) => here.cli(`${command} --host ${server.host} --no-cache --json`) };
}

const callsIn = (records) => records.filter(({ type }) => type === "call").length;

test.each([
  {
    format: "format-1",
    log: "chain.jsonl",
    flags: "--model fake --docs 2 --mitigation verify:categorize,code",
    whole: { passed: 2, calls: 8 },
  },
  {
    format: "format-2",
    log: "setup.jsonl",
    flags: "--setup setup.yaml --docs 2",
    whole: { passed: 2, calls: 10 },
  },
  {
    format: "format-2",
    log: "agent.jsonl",
    flags: "--model fake --agent agent.ts --documents prices.csv",
    whole: { passed: 3, calls: 6 },
  },
])("$log of $format opens and resumes", async ({ format, log, flags, whole }) => {
  const { cli, resume, server, read, records } = await halfDone(format);
  const before = read(log);
  const finished = callsIn(records(log));
  expect(await cli(`report ${log} --json`)).toMatchObject({ code: 3, json: { documents: { graded: 1 } } });

  expect(await resume(`run ${flags} --out ${log}`)).toMatchObject({
    code: 0,
    stderr: expect.not.stringContaining("warning"),
    json: { endToEnd: { passed: whole.passed, total: whole.passed }, cost: { calls: whole.calls } },
  });
  expect(server.calls).toHaveLength(whole.calls - finished);
  expect(read(log).slice(0, before.length)).toBe(before);
});

test("a log of a data set with a label such as 12.50 resumes after the regrade that its refusal prints", async () => {
  const { cli, resume, server, records } = await halfDone("format-2");
  const finished = callsIn(records("cents.jsonl"));
  const command = "run --model fake --chain prices.ts --documents cents.csv --out cents.jsonl";
  const refusal = await resume(command);
  expect(refusal).toMatchObject({ code: 2, stderr: expect.stringContaining("chaingrade regrade") });

  const [, regrade] = /^ +chaingrade (regrade .*)$/m.exec(refusal.stderr);
  expect((await cli(`${regrade} --json`)).json).toMatchObject({ changed: [], unscored: [] });
  expect(await resume(command)).toMatchObject({ code: 0, json: { endToEnd: { passed: 3 }, cost: { calls: 6 } } });
  expect(server.calls).toHaveLength(6 - finished);
});

test("answers go on under their saved set-up, in the middle of a document", async () => {
  const { resume, server, read, records, dir } = await halfDone("format-2");
  const before = read("answers.jsonl");
  expect(await resume("apply --chain prices.ts --setup prices.yaml --documents prices.csv")).toMatchObject({
    code: 0,
    json: { documents: { answered: 3 }, warnings: [] },
  });
  // The release had answered the first document, and the first of the two steps of the others.
  expect(server.calls.map(({ body }) => body.messages[0].content)).toEqual(
    Array(2).fill(expect.stringContaining("Double the price.")),
  );
  expect(records("answers.jsonl").map(({ answer }) => answer.price)).toEqual([80, 16.5, 38]);
  expect(read("answers.jsonl").slice(0, before.length)).toBe(before);
  expect(readdirSync(dir)).not.toContain("answers.jsonl.calls");
});
