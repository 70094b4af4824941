import { describe, expect, test } from "vitest";
import { MITIGATIONS } from "../../../src/answer/mitigations/index.js";
import { apply, defineChain, expenseChain, mock, run, z } from "../../../src/index.js";
import { graded, perfectOn, scripted } from "../../helpers/agents.js";
import { project } from "../../helpers/cli.js";
import { FAIL } from "../../helpers/mitigations.js";

/** What these mitigations cannot do without. */
const needsOf = (kinds, step) => ({
  ...(kinds.some(({ learnsFrom }) => learnsFrom === "lessons") && {
    lessons: project().write("lessons.md", `## ${step}\n\n- Take care.\n`),
  }),
  ...(kinds.some(({ needsOption }) => needsOption === "copied") && { copied: ["description"] }),
});

const STEPS = expenseChain().steps.map(({ visible }) => visible);
/** A pool comes from a search, whose tests cover `near`. */
const ON_ANY_CHAIN = MITIGATIONS.filter(
  ({ learnsFrom, obstacle }) => learnsFrom !== "pool" && STEPS.some((step) => !obstacle?.(step, STEPS)),
);

test("no mitigation shows the truth to a model", async () => {
  const chain = defineChain({
    name: "secret",
    generate: ({ id }) => ({ text: "Guess.", truth: { word: `secret-${id}` } }),
  }).step({
    name: "guess",
    input: (document) => document,
    instructions: "Guess the word.",
    schema: z.object({ word: z.string() }),
    expect: (_input, truth) => truth,
    guard: ({ word }) => (word === "guess 1" ? "Not that one." : undefined),
  });
  const [{ visible }] = chain.steps;
  const able = ON_ANY_CHAIN.filter(({ obstacle }) => !obstacle?.(visible, [visible]));
  for (const kinds of [able.filter(({ name }) => name !== "json"), ...able.map((kind) => [kind])]) {
    const model = scripted({ guess: ({ n }) => ({ word: `guess ${n}` }), verifier: () => FAIL }, { chain });
    const mitigation = kinds.map(({ name }) => name).join();
    await graded(model, { chain, mitigation, attempts: 4, ...needsOf(kinds, "guess") });
    expect(model.requests.length).toBeGreaterThan(kinds.length > 1 ? 10 : 0);
    expect(JSON.stringify(model.requests)).not.toContain("secret-1");
  }
});

/** A model that knows the answers to one document, also where a call asks for two steps or for one piece. */
function knowing(turns) {
  const requests = [];
  const answerTo = (name) => turns.find(({ step }) => step.name === name).expected.answer;
  function pieceAnswer({ tag, messages }) {
    const { step, input, expected } = turns.find((turn) => turn.step.name === tag.step);
    return step.split?.partsOf(expected.written, input)[step.split.of(input).indexOf(messages.at(-1).content)];
  }
  async function chat(request) {
    requests.push(request);
    const { step, role } = request.tag;
    const parts = [...request.messages[0].content.matchAll(/^Task (\w+):/gm)].map(([, name]) => [name, answerTo(name)]);
    const answer = parts.length > 0 ? Object.fromEntries(parts) : (pieceAnswer(request) ?? answerTo(step));
    return { text: JSON.stringify(role === "verifier" ? { reason: "fine", verdict: "pass" } : answer) };
  }
  return { name: "knowing", requests, chat };
}

describe.each(ON_ANY_CHAIN.map((kind) => [kind.name, kind]))("%s", (mitigation, kind) => {
  test("leaves a perfect agent perfect, and is logged under its name", async () => {
    const { summary } = await graded(mock(), { mitigation, docs: 2, ...needsOf([kind], "categorize") });
    expect(summary.endToEnd.passed).toBe(2);
    expect(summary.run.mitigation).toMatch(new RegExp(`^${mitigation}`));
  });

  test("sends the same requests under apply as in a measured run, and costs as many calls", async () => {
    const setup = { mitigation, ...needsOf([kind], "categorize") };
    const { document, turns } = await perfectOn(1);
    const [measured, applied] = [knowing(turns), knowing(turns)];
    const { summary } = await graded(measured, { setup });
    const { status, cost } = await apply({ model: applied, setup, text: document.text });
    expect(status).toBe("answered");
    expect(cost.calls).toBe(summary.cost.calls);
    expect(applied.requests).toEqual(measured.requests);
  });
});

test("mitigations nest in one order, however they are listed", async () => {
  const script = { sum_categories: ({ right, n }) => (n <= 2 ? { ...right, grand_total: 1 } : undefined) };
  const callsUnder = async (mitigation) => {
    const model = scripted(script);
    const { summary } = await graded(model, { mitigation, attempts: 3 });
    return [
      summary.run.mitigation,
      model.requests.filter(({ tag }) => tag.step === "sum_categories").map(({ tag }) => tag.role),
    ];
  };
  const expected = ["vote,guard,verify", ["worker", "worker", "worker", "worker", "verifier"]];
  expect(await callsUnder("verify,guard,vote")).toEqual(expected);
  expect(await callsUnder("guard, vote, verify")).toEqual(expected);
});

test.each([
  [{ mitigation: "pray" }, /not a mitigation/],
  [{ mitigation: "none,retry" }, /none alone/],
  [{ mitigation: "retry:nowhere" }, /no step "nowhere"/],
  [{ mitigation: "code:extract_items" }, /cannot apply to extract_items/],
  [{ mitigation: "guard:policy_check" }, /declares no guard/],
  [{ mitigation: "fuse", tools: "native" }, /`tools: "text"`/],
  [{ mitigation: "fuse,vote" }, /cannot share a step with fuse/],
  [{ mitigation: "lessons" }, /needs `lessons`/],
  [{ mitigation: "vote", temperature: 0 }, /temperature 0/],
  [{ epochs: 2, temperature: 0 }, /temperature 0/],
  [{ mitigation: "retry", attempts: 1 }, /can never act/],
  [{ verifier: scripted() }, /`mitigation: "verify"`/],
])("refuses %j", async (options, message) => {
  await expect(run({ model: mock(), ...options })).rejects.toThrow(message);
});
