import { appendFileSync, existsSync, readdirSync, rmSync } from "node:fs";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { perfectOn } from "../helpers/agents.js";
import { project, until } from "../helpers/cli.js";
import { fakeServer, json } from "../helpers/fake-server.js";

/** A folder of texts alone, a set-up, and a server that answers them. */
async function prepared(options, docs = 3) {
  const server = await fakeServer(options);
  const here = project();
  for (let id = 1; id <= docs; id++) here.write(`new/claim-${id}.txt`, (await perfectOn(id)).document.text);
  here.write("s.yaml", "model: fake\nmitigation: code\n");
  const command = `apply --setup s.yaml --documents new --host ${server.host} --no-cache --json`;
  return { ...here, server, command };
}

const MIX = `
model: fake
steps:
  extract_dates: { mitigation: "constrain,vote", temperature: 0.7 }
  extract_items: { mitigation: "guard,verify", model: "hf.co/a/b:Q4", verifier-model: fake }
  categorize: { mitigation: "retry", lessons: [Parking is travel.] }
  request_rates: { tools: native }
  convert_amounts: { mitigation: code }
  final_summary: { mitigation: example }
`;

test("it sends the very requests of the measured run, from a set-up as written and as frozen", async () => {
  const onChat = ({ step, body, say, right }) => {
    if (step === "categorize" && body.messages.length === 2) return say("Hm.");
    return right === undefined && body.messages.length === 4 && step === "final_summary" && say("No.");
  };
  const { cli, write, path, server } = await prepared({ onChat }, 0);
  write("s.yaml", MIX);
  await cli("generate --docs 2 --out docs");
  const flags = `--documents docs --host ${server.host} --no-cache`;
  const sent = () => server.calls.splice(0).map(({ body }) => body);
  expect((await cli(`run --setup s.yaml ${flags} --save-setup frozen.yaml`)).code).toBe(0);
  const measured = sent();
  expect(measured).toHaveLength(20);
  for (const name of readdirSync(path("docs"))) if (!name.endsWith(".txt")) rmSync(path(`docs/${name}`));
  for (const setup of ["s", "frozen"]) {
    const { code, stderr } = await cli(`apply --setup ${setup}.yaml ${flags} --out ${setup}.jsonl`);
    expect(code).toBe(0);
    expect(sent()).toEqual(measured);
    expect(stderr).not.toContain("warning");
  }

  server.digest = "other";
  expect((await cli(`apply --setup frozen.yaml ${flags}`)).stderr).toMatch(
    /fake has the digest other0, but frozen.yaml was measured on abc1230/,
  );
});

test("each line has its id, status, answers and cost, and a stop has no answer", async () => {
  const { cli, command, records } = await prepared({
    onChat: ({ id, step, say }) => id === 2 && step === "categorize" && say("Hm."),
  });
  const { code, json: summary } = await cli(command);
  expect(code).toBe(0);
  expect(summary.documents).toEqual({
    planned: 3,
    answered: 2,
    review: 0,
    stopped: 1,
    infra: 0,
    missing: 0,
    earlier: 0,
  });
  const lines = Object.fromEntries(records("answers.jsonl").map((line) => [line.id, line]));
  expect(lines["claim-1"]).toMatchObject({
    status: "answered",
    answer: (await perfectOn(1)).turns.at(-1).expected.answer,
  });
  expect(lines["claim-2"]).toMatchObject({
    status: "stopped",
    step: "categorize",
    reason: "no_json",
    cost: { calls: 3, promptTokens: 300 },
  });
  expect(Object.keys(lines["claim-2"].steps)).toEqual(["extract_dates", "extract_items"]);
  expect(lines["claim-2"]).not.toHaveProperty("answer");
});

test("it exits 3 while the infrastructure has lost a document, and then asks only for that", async () => {
  let isDown = true;
  const onChat = ({ id, step }, response) =>
    isDown && id === 2 && step === "categorize" && json(response, 500, { error: "out of memory" });
  const { cli, command, records, server, path } = await prepared({ onChat });
  const first = await cli(command);
  expect(first.code).toBe(3);
  expect(first.json.infra.map(({ id }) => id)).toEqual(["claim-2"]);
  expect(records("answers.jsonl")).toHaveLength(2);
  isDown = false;
  server.calls.length = 0;
  expect((await cli(command)).code).toBe(0);
  expect(new Set(server.calls.map(({ id }) => id))).toEqual(new Set([2]));
  expect(server.calls[0].step).toBe("categorize");
  expect(records("answers.jsonl")).toHaveLength(3);
  expect(existsSync(path("answers.jsonl.calls"))).toBe(false);
});

test("a kill, a budget and a torn line lose no answer and repeat no finished call", async () => {
  let hangs = true;
  const { cli, start, command, records, server, path, write } = await prepared({
    onChat: (_call, _response, n) => hangs && n === 5,
  });
  const { child, done } = start(command);
  await until(() => server.calls.length === 5);
  child.kill("SIGKILL");
  await done;
  hangs = false;
  expect((await cli(`${command} --max-calls 3`)).code).toBe(3);
  expect((await cli(command)).code).toBe(0);
  const whole = records("answers.jsonl");
  expect(server.calls).toHaveLength(1 + 3 * whole[0].cost.calls);
  appendFileSync(path("answers.jsonl"), '{"id":"claim-4","sta');
  write("new/claim-4.txt", (await perfectOn(4)).document.text);
  expect((await cli(command)).code).toBe(0);
  expect(records("answers.jsonl")).toMatchObject([...whole, { id: "claim-4", status: "answered" }]);
});

test("a CSV has a column for each field, and text from a model stays text", async () => {
  const onChat = ({ id, step, say }) => id === 2 && step === "categorize" && say("=1+1");
  const { cli, command, read, write } = await prepared({ onChat }, 2);
  write("new/=SUM(A1).txt", (await perfectOn(3)).document.text);
  expect((await cli(`${command} --out answers.csv`)).code).toBe(0);
  const { data } = Papa.parse(read("answers.csv").trim(), { header: true });
  expect(data.map(({ id, status, step }) => [id, status, step])).toEqual([
    ["claim-2", "stopped", "categorize"],
    ["'=SUM(A1)", "answered", ""],
    ["claim-1", "answered", ""],
  ]);
  const { answer } = (await perfectOn(1)).turns.at(-1).expected;
  expect(Object.keys(data[1])).toEqual(expect.arrayContaining(Object.keys(answer).map((key) => `answer.${key}`)));
});

test("answers are never mixed with those of another set-up, and no other file is written to", async () => {
  const { cli, command, write, read } = await prepared({}, 1);
  await cli(command);
  const before = read("answers.jsonl");
  const refusal = async (flags) => {
    const { code, stderr } = await cli(`${command}${flags}`);
    return `${code} ${stderr}`;
  };
  for (const name of ["notes.jsonl", "notes.csv"]) write(name, "My notes");
  expect(await refusal(" --temperature 0.9")).toMatch(/^2 .*1 answer of another set-up/);
  expect(await refusal(" --model other")).toMatch(/^2 .*contradicts s.yaml/);
  expect(await refusal(" --out notes.jsonl")).toMatch(/^2 .*is not a file of answers/);
  expect(await refusal(" --out notes.csv")).toMatch(/^2 .*notes.csv is not a sheet of answers/);
  expect(read("answers.jsonl")).toEqual(before);
  expect(read("notes.jsonl")).toBe("My notes");
  expect(read("notes.csv")).toBe("My notes");
});
