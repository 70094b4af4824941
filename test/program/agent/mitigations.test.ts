import { expect, onTestFinished, test } from "vitest";
import { defineMitigation } from "../../../src/answer/mitigation.js";
import { MITIGATIONS } from "../../../src/answer/mitigations/index.js";
import { defineAgent, mock, z } from "../../../src/index.js";
import { graded } from "../../helpers/agents.js";
import { counter, notesChain } from "../../helpers/notes-chain.js";

/** The example of CONTRIBUTING.md. */
const careful = defineMitigation({
  name: "careful",
  summary: "tells the model to check its answer before it replies",
  helpsWith: { wrong_value: 6 },
  create: () => ({
    sample: (inner, task) =>
      inner({ ...task, brief: { ...task.brief, duty: `${task.brief.duty}\nCheck your answer.` } }),
  }),
});

/** An agent that hands on the model's reply, and refuses any key that it did not ask for. */
const adder = (steps) =>
  defineAgent({
    name: "adder",
    cases: [{ text: "2 and 3", truth: { total: 5 } }],
    async run(text, { baseURL }) {
      const body = JSON.stringify({ model: "any", messages: [{ role: "user", content: `Add ${text}.` }] });
      const { choices } = await (await fetch(`${baseURL}/chat/completions`, { method: "POST", body })).json();
      return z.strictObject({ total: z.number() }).parse(JSON.parse(choices[0].message.content));
    },
    expect: (truth) => truth,
    steps,
  });
const STEPS = { add: { match: "Add", schema: z.object({ total: z.number() }), expect: (_call, truth) => truth } };

function saying(text) {
  const requests = [];
  return { name: "fixed", requests, chat: async (request) => requests.push(request) && { text } };
}

test("a new mitigation needs only its definition and its place in the list, and then works for both kinds", async () => {
  MITIGATIONS.push(careful);
  onTestFinished(() => void MITIGATIONS.pop());
  for (const [model, program] of [
    [counter(), { chain: notesChain() }],
    [saying('{"total":5}'), { agent: adder(undefined) }],
  ]) {
    const { summary } = await graded(model, { ...program, mitigation: "careful" });
    expect(summary).toMatchObject({ run: { mitigation: "careful" }, endToEnd: { passed: 1 } });
    expect(JSON.stringify(model.requests[0].messages)).toContain("Check your answer.");
  }
});

test.each([
  ["reason", '{"reasoning":"2 + 3 is 5.","total":5}', /^Add 2 and 3\.\n\nReply only in JSON:\n\{"reasoning"/],
  ["calculate", '{"total":"2 + 3"}', /^Add 2 and 3\.\n\nDo not work out.*"<arithmetic>"/s],
])("under %s the model answers in another form, and the agent gets its own", async (mitigation, reply, asked) => {
  const model = saying(reply);
  const { summary, step } = await graded(model, { agent: adder(STEPS), mitigation });
  expect(model.requests[0].messages).toEqual([{ role: "user", content: expect.stringMatching(asked) }]);
  expect(summary.endToEnd.passed).toBe(1);
  expect(step("add").success).toBe(1);
  expect((await graded(mock(), { agent: adder(STEPS), mitigation })).summary.endToEnd.passed).toBe(1);
});

test("a set-up's example and lessons reach an agent that has no system message", async () => {
  const model = saying('{"total":5}');
  const add = { mitigation: "example", example: { data: "Add 1 and 1.", answer: { total: 2 } }, lessons: ["Count."] };
  await graded(model, { agent: adder(STEPS), setup: { steps: { add } } });
  expect(model.requests[0].messages.map(({ role, content }) => `${role}: ${content.trim()}`)).toEqual([
    "system: Avoid these past mistakes:\n- Count.",
    "user: Add 1 and 1.",
    'assistant: {"total":2}',
    "user: Add 2 and 3.",
  ]);
});

test("under reason, a replay's right reply leaves out the reasoning, so that the wrong step gets the blame", async () => {
  const model = saying('{"reasoning":"2 + 3 is 6.","total":6}');
  const { log } = await graded(model, { agent: adder(STEPS), mitigation: "reason" });
  expect(log.results.map(({ blamed }) => blamed)).toEqual(["add"]);
});

test("an example of a plain reply is shown without quotes", async () => {
  const model = saying('{"total":5}');
  const add = { mitigation: "example", example: { data: "Add 1 and 1.", answer: "two" } };
  await graded(model, { agent: adder({ add: { match: "Add" } }), setup: { steps: { add } } });
  expect(model.requests[0].messages[1]).toEqual({ role: "assistant", content: "two" });
});
