import { describe, expect, test } from "vitest";
import { apply } from "../../../src/index.js";
import { project } from "../../helpers/cli.js";
import { shopAgent, shopModel, shopServer, tickets } from "../../helpers/shop.js";

/** It notes each text that it is run on, as a tool would act on it, and prints a line before its answer. */
const PROGRAM = `
import { appendFileSync, readFileSync } from "node:fs";
const text = readFileSync(0, "utf8").trim();
appendFileSync("acted.log", text + "\\n");
if (text.includes("broken")) throw new Error("cannot read this one");
const messages = [{ role: "system", content: "Sort the ticket." }, { role: "user", content: text }];
const body = JSON.stringify({ model: "theirs", messages });
const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
console.log("Sorting…");
console.log(JSON.stringify(JSON.parse((await response.json()).choices[0].message.content)));
`;
const DEFINITION = `
import { defineAgent, z } from "chaingrade";
export default defineAgent({
  name: "sorter",
  command: [process.execPath, "program.mjs"],
  expect: ({ intent }) => ({ intent }),
  steps: { triage: { match: "Sort", schema: z.object({ intent: z.enum(["refund", "question"]) }) } },
});`;

async function sorter(say, program = PROGRAM) {
  const here = project();
  const server = await shopServer(say);
  here.write("program.mjs", program);
  here.write("agent.ts", DEFINITION);
  here.write("rows.csv", "id,text,intent\nA,a refund,refund\nB,a question,question\n");
  const cli = (command) => here.cli(`${command} --agent agent.ts --host ${server.host} --no-cache --json`);
  const rows = () =>
    here.records("answers.jsonl").map(({ id, status, answer, reason }) => [id, status, reason ?? answer]);
  return { ...here, server, cli, rows, acted: () => here.read("acted.log").trim().split("\n") };
}

describe("apply --agent", () => {
  test("sends the requests of the run that saved its set-up, with the retry that the run had", async () => {
    const { cli, server, rows, read } = await sorter(({ body }) => (body.messages.length === 2 ? "Hm." : undefined));
    const measured = await cli(
      "run --documents rows.csv --model shop --temperature 0.4 --mitigation retry --save-setup s.yaml",
    );
    expect(measured.json.endToEnd).toMatchObject({ passed: 2 });
    expect(read("s.yaml")).not.toMatch(/max-tokens|context/);
    const sent = server.requests.splice(0).map(({ body }) => body);

    const applied = await cli("apply --documents rows.csv --setup s.yaml");
    expect(applied.json).toMatchObject({ documents: { answered: 2 }, cost: { calls: 4 }, warnings: [] });
    expect(server.requests.map(({ body }) => body)).toEqual(sent);
    expect(rows()).toEqual([
      ["A", "answered", { intent: "refund" }],
      ["B", "answered", { intent: "question" }],
    ]);
  });

  test("never runs a finished document again, even one that crashed or whose text has changed", async () => {
    const { cli, write, rows, acted } = await sorter();
    const command = "apply --documents inbox --model shop";
    write("inbox/1.txt", "broken");
    write("inbox/2.txt", "a refund");
    write("inbox/3.txt", "a question");
    expect((await cli(`${command} --max-calls 1`)).code).toBe(3);
    write("inbox/2.txt", "another refund");
    expect((await cli(command)).code).toBe(0);
    expect((await cli(command)).code).toBe(0);
    expect(rows()).toEqual([
      ["1", "stopped", "exited"],
      ["2", "review", "text_changed"],
      ["3", "answered", { intent: "question" }],
    ]);
    // The budget stopped the third document in the middle, so it was not finished.
    expect(acted()).toEqual(["broken", "a refund", "a question", "a question"]);
  });

  test("keeps a document that needed no model, although an error ends the batch after it", async () => {
    const program = PROGRAM.replace('model: "theirs", ', "").replace(
      'throw new Error("cannot read this one")',
      "process.exit(0)",
    );
    const { cli, write, acted } = await sorter(undefined, program);
    write("inbox/1.txt", "broken");
    write("inbox/2.txt", "a refund");
    write("s.yaml", "temperature: 0.4");
    expect((await cli("apply --documents inbox --setup s.yaml")).code).toBe(2);
    expect((await cli("apply --documents inbox --setup s.yaml")).code).toBe(2);
    expect(acted()).toEqual(["broken", "a refund", "a refund"]);
  });

  test("does not mix the answers of two versions of the agent's program", async () => {
    const { cli, write } = await sorter();
    await cli("apply --documents rows.csv --model shop");
    write("program.mjs", PROGRAM.replace("Sort the ticket.", "Sort the ticket well."));
    expect(await cli("apply --documents rows.csv --model shop")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("another set-up"),
    });
  });

  test("refuses an agent that answers without the endpoint, since the set-up would do nothing", async () => {
    const { cli } = await sorter(undefined, 'console.log("{}")');
    expect(await cli("apply --documents rows.csv --model shop")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("made no call to chaingrade's endpoint on 2 documents"),
    });
  });
});

test("the library's apply takes an agent, and marks an answer that its verifier doubts", async () => {
  const [{ text, truth }] = tickets(1);
  const options = { agent: shopAgent(), text, setup: { mitigation: "verify:triage" } };
  expect(await apply({ ...options, model: shopModel() })).toMatchObject({
    status: "answered",
    answer: { refund: truth.refund },
    steps: { triage: { intent: "refund" } },
  });
  const doubting = shopModel(({ step }) => (step === "verifier" ? '{"reason":"no","verdict":"fail"}' : undefined));
  expect(await apply({ ...options, model: doubting })).toMatchObject({
    status: "review",
    step: "triage",
    reason: "rejected_by_verifier",
  });
});
