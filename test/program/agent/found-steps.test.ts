import { describe, expect, test } from "vitest";
import { compare, mock, z } from "../../../src/index.js";
import { closestPattern, patternOf } from "../../../src/program/agent/step-pattern.js";
import { graded } from "../../helpers/agents.js";
import { chatServer } from "../../helpers/chat-server.js";
import { project } from "../../helpers/cli.js";
import { clerk, deskAgent, FINAL } from "../../helpers/desk.js";

const prompt = (system, user) => ({
  messages: [...(system ? [{ role: "system", content: system }] : []), { role: "user", content: user }],
});
const DOCUMENTS = [
  "Ann wants a refund for the kettle that she bought on 3 May.\nKettle, $40",
  "Hello: is this lamp safe? Bob Smith asks, as he has a cat and a dog.\nLamp, $9",
  "Where is it?",
];

describe("the pattern of a call", () => {
  test("still follows a tool's result after a complaint that comes with a system message", () => {
    const messages = [
      { role: "user", content: "Add." },
      { role: "assistant", content: "", toolCalls: [{ name: "add" }] },
      { role: "user", content: "5", resultOf: { name: "add" } },
      { role: "assistant", content: "It is 5." },
      { role: "system", content: "Tags mark feedback." },
      { role: "user", content: "Your previous response failed validation." },
    ];
    expect(patternOf({ messages }, []).after).toBe("add");
  });

  const TEMPLATES = [
    (text) => prompt("You are a careful clerk. Sort the ticket.", text),
    (text) => prompt("You are a careful clerk. Price the item.", text.split("\n").at(-1)),
    (text) => prompt("You are a careful clerk.", `Summarise this: ${text}`),
    (text) => prompt("You are a careful clerk.", `Translate this: ${text}`),
    (text) => prompt(`You help ${text.split(" ")[0]} with order ${text.length}, today.`, text),
    (text) => prompt(`Answer from these notes:\n${[...text].reverse().join("")}`, text),
    (text) => prompt(undefined, `Classify the ticket.\n\n${text}`),
    (text) => prompt(undefined, text),
  ];
  const patterns = TEMPLATES.map((template) => patternOf(template(DOCUMENTS[0]), [DOCUMENTS[0]]));

  test.each([...TEMPLATES.keys()])(
    "of template %i is the same for every document, and is known again without one",
    (index) => {
      for (const text of DOCUMENTS) {
        expect(patternOf(TEMPLATES[index](text), [text])).toEqual(patterns[index]);
        expect(closestPattern(patterns, TEMPLATES[index](text))).toBe(index);
      }
    },
  );
});

const namesOf = ({ summary }) => summary.steps.map(({ name }) => name);

test("a tool loop falls into steps, whose names hold from run to run and across a resume", async () => {
  const first = await graded(clerk(), { agent: deskAgent() });
  expect(namesOf(first)).toEqual(["handle_refunds", "after_lookup"]);
  const more = await graded(clerk(), { agent: deskAgent(), docs: 4, concurrency: 4, out: first.out });
  expect(namesOf(more)).toEqual(namesOf(first));
  expect(more.summary.cost.calls).toBe(8);
  expect(more.records.filter(({ type }) => type === "found")).toHaveLength(2);
});

test("a definition's steps come first, and a step that is found late is skipped in the documents before it", async () => {
  const model = clerk(
    ({ document, turns }) => document === 3 && turns === 1 && { toolCalls: [{ name: "policy", arguments: {} }] },
  );
  const run = await graded(model, {
    agent: deskAgent({ steps: { answer: { match: ({ after }) => after === "lookup" } } }),
    docs: 4,
  });
  expect(run.summary.steps.map(({ name, skipped }) => [name, skipped])).toEqual([
    ["answer", 0],
    ["handle_refunds", 0],
    ["after_policy", 3],
  ]);
  expect(compare((await graded(clerk(), { agent: deskAgent(), docs: 4 })).log, run.log).pairs[0]).toMatchObject({
    wins: 0,
    losses: 0,
  });
});

describe("with no label", () => {
  const FAULTS = [
    ["no_call", { text: "It is 40." }],
    ["written_call", { text: '{"name": "final_result", "arguments": {"refund": 40}}' }],
    ["unknown_tool", { toolCalls: [{ name: "pay", arguments: {} }] }],
    ["bad_arguments", { toolCalls: [{ name: "final_result", arguments: { amount: 40 } }] }],
  ];
  test.each(FAULTS)(
    "%s is a tool error, which the agent recovers from or which ends the document",
    async (reason, fault) => {
      const model = clerk(
        ({ document, results, turns }) => results.length > 0 && (document === 1 || turns === 1) && fault,
      );
      const { step, log } = await graded(model, { agent: deskAgent(), docs: 2 });
      expect(step("after_lookup").reasons).toEqual([{ outcome: "tool_error", reason, count: 2 }]);
      expect(step("after_lookup").errors.recovered).toBe(1);
      expect(log.results.map(({ blamed }) => blamed)).toEqual(["after_lookup", null]);
    },
  );

  test("a wrong answer blames no step, and the summary says where it was given", async () => {
    const { summary } = await graded(
      clerk(({ results }) => results.length > 0 && { toolCalls: [{ name: "final_result", arguments: { refund: 1 } }] }),
      { agent: deskAgent() },
    );
    expect(summary.blame.unlabelled).toBe(1);
    expect(summary.agent.endedAt).toEqual([{ step: "after_lookup", documents: 1 }]);
  });

  test.each([
    ['{"refund": 40}', 0],
    ['{"refund": "forty"}', 1],
    ['```json\n{"refund": 40}\n```', 1],
  ])("under a response format, %j makes %i format errors", async (text, errors) => {
    const agent = deskAgent(
      {},
      {
        tools: undefined,
        tool_choice: undefined,
        response_format: { type: "json_schema", json_schema: { schema: FINAL } },
      },
    );
    const { summary } = await graded({ name: "fixed", chat: async () => ({ text }) }, { agent });
    expect(summary.steps[0].format_error).toBe(errors);
  });
});

describe("an answer that is given through a tool", () => {
  const steps = {
    look: {
      match: ({ after }) => !after,
      expect: (_call, { order }) => ({ tool_calls: [{ name: "lookup", arguments: { order } }] }),
    },
    answer: {
      match: () => true,
      schema: z.object({ refund: z.number() }),
      expect: (_call, { refund }) => ({ refund }),
    },
  };
  test("is graded by its step's schema and label, and a replay gives it through that tool", async () => {
    const model = clerk(
      ({ document, results }) =>
        document === 2 && results.length > 0 && { toolCalls: [{ name: "final_result", arguments: { refund: 1 } }] },
    );
    const { step } = await graded(model, { agent: deskAgent({ steps }), docs: 2 });
    expect(step("answer")).toMatchObject({ success: 1, wrong_value: 1, blamed: 1 });
  });

  test("is given so by the mock", async () => {
    expect((await graded(mock(), { agent: deskAgent({ steps }), docs: 2 })).summary.stepsRight).toMatchObject({
      count: 4,
      rate: 1,
    });
  });
});

test("random ids of tool calls change neither the seeds nor the cache", async () => {
  const [cache, seeds] = [project().path("cache"), []];
  for (const options of [{}, { cache }, { cache }]) {
    const model = { ...clerk(), describe: async () => ({ digest: "d" }) };
    await graded(model, { agent: deskAgent({}, {}, () => crypto.randomUUID()), ...options });
    seeds.push(model.requests.map(({ seed }) => seed));
  }
  expect(seeds).toEqual([seeds[0], seeds[0], []]);
});

describe("--expect with a command", () => {
  const AGENT = `const body = JSON.stringify({ messages: [{ role: "user", content: "Sort it: " + fs.readFileSync(0, "utf8") }] });
    fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST", body }).then((reply) => reply.json()).then(({ content }) => console.log(content[0].text));`;
  async function measured(text, flags, code = AGENT, env = {}) {
    const { host } = await chatServer(() => ({ text }));
    const own = project();
    own.write("d.csv", "text,intent,refund\nA ticket.,refund,40");
    return {
      ...own,
      host,
      ...(await own.start(
        [...`run --documents d.csv --model small --host ${host} --json ${flags} --`.split(" "), "node", "-e", code],
        env,
      ).done),
    };
  }

  test.each([
    ["refund", "40", 1],
    ["refund", '{"refund": 40, "note": "x"}', 1],
    ["refund", '{"amount": 40}', 0],
    ["intent", "Refund.", 1],
    ["intent,refund", '{"intent": "refund", "refund": 40}', 1],
    ["intent,refund", '{"intent": "refund"}', 0],
  ])("--expect %s and the answer %s pass %i documents", async (columns, text, passed) => {
    expect((await measured(text, `--expect ${columns}`)).json.endToEnd.passed).toBe(passed);
  });

  test.each([
    ["--expect refnud", /refnud/],
    ["--seed 1", /Name the columns/],
    ["--expect refund --agent a.ts", /Leave out --agent/],
  ])("%s is refused", async (flags, message) => {
    expect(await measured("40", flags)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });

  test("its saved set-up knows the step that was found, and applies to the command", async () => {
    const { read, start, host } = await measured('{"refund": 40}', "--expect refund --save-setup s.yaml");
    expect(read("s.yaml")).toMatch(/sort:\n +when:\n +opening: "?\/\/ Sort it:/);
    await start([...`apply --setup s.yaml --documents d.csv --host ${host} --`.split(" "), "node", "-e", AGENT]).done;
    expect(JSON.parse(read("answers.jsonl"))).toMatchObject({
      answer: { refund: 40 },
      steps: { sort: expect.anything() },
    });
  });

  test("the command gets no provider's key or address, and keeps its other variables", async () => {
    const env = {
      ANTHROPIC_API_KEY: "real-1",
      ANTHROPIC_AUTH_TOKEN: "real-2",
      GROQ_API_KEY: "real-3",
      ANTHROPIC_BASE_URL: "http://127.0.0.1:9",
      CRM_KEY: "mine",
    };
    const { read } = await measured(
      "40",
      "--expect refund",
      `fs.writeFileSync("env", JSON.stringify(process.env)); ${AGENT}`,
      env,
    );
    expect(read("env")).not.toMatch(/real-\d/);
    expect(JSON.parse(read("env"))).toMatchObject({ CRM_KEY: "mine", OPENAI_AGENTS_DISABLE_TRACING: "1" });
  });
});
