import { expect, test } from "vitest";
import { expenseChain } from "../../../src/expense/chain.js";
import { mock, z } from "../../../src/index.js";
import { visibleSteps } from "../../../src/program/chain/define/build-step.js";
import { graded } from "../../helpers/agents.js";
import { attemptAt } from "../../helpers/one-step.js";
import { clerk, orders } from "../../helpers/orders.js";

const chain = orders({ generate: undefined, cases: [{ text: "At 2 each: apple, drill, glue.", truth: { price: 2 } }] });
const piecesOf = ({ requests }) => requests.filter(({ tag }) => tag.step === "sort").map(({ messages }) => messages);

test("makes one call for each piece, counts them all, and grades the merged answer", async () => {
  const model = clerk();
  const { step, record } = await graded(model, { chain, mitigation: "split" });
  expect(piecesOf(model).map((messages) => messages.at(-1).content)).toEqual(["apple", "drill", "glue"]);
  expect(step("sort").success).toBe(1);
  expect(step("sort").cost.calls).toBe(3);
  expect(record("sort").attempts[0].answer).toEqual({ kinds: ["food", "tool", "tool"] });
});

test("a malformed piece is the step's format error, and retry asks for that piece alone", async () => {
  const slipsOnce = () => clerk(({ tag }) => tag.step === "sort" && tag.n === 2);
  const { record } = await graded(slipsOnce(), { chain, mitigation: "split" });
  expect(record("sort").attempts).toMatchObject([
    { outcome: "format_error", message: expect.stringMatching(/^Piece 2/) },
  ]);

  const model = slipsOnce();
  const { failures } = await graded(model, { chain, mitigation: "split,retry" });
  expect(failures).toEqual([]);
  expect(piecesOf(model).map((messages) => messages[1].content)).toEqual(["apple", "drill", "drill", "glue"]);
});

test("its examples are pieces that cover the enum, and a piece is never shown its own answer", async () => {
  const model = clerk();
  await graded(model, { chain: orders(), mitigation: "split,example", examples: 5, docs: 4 });
  expect(piecesOf(model)).toHaveLength(12);
  for (const messages of piecesOf(model)) {
    const shown = messages.slice(1, -1).map(({ content }) => content);
    expect(shown).toHaveLength(10);
    expect(shown).toEqual(expect.arrayContaining(['{"kind":"food"}', '{"kind":"tool"}']));
    expect(shown).not.toContain(messages.at(-1).content);
  }
});

test("the set-up's instructions reach the pieces", async () => {
  const model = clerk();
  const steps = { sort: { mitigation: "split", instructions: "Sort the thing. Think of a kitchen." } };
  await graded(model, { chain, setup: { steps } });
  expect(piecesOf(model).map(([system]) => system.content.includes("kitchen"))).toEqual([true, true, true]);
});

const tagging = (compare) => ({
  input: () => ["apple", "drill"],
  schema: z.object({ tags: z.array(z.array(z.string())) }),
  expect: () => ({ tags: [["food", "red"], ["tool"]] }),
  split: {
    pieces: (things) => things,
    schema: z.object({ tags: z.array(z.string()) }),
    merge: (answers) => ({ tags: answers.map(({ tags }) => tags) }),
  },
  compare,
});

test.each([
  [[["tool"], ["food", "red"]], undefined, "wrong_value"],
  [[["tool"], ["food", "red"]], { exactText: true }, "wrong_value"],
  [[["tool"], ["food", "red"]], { ordered: false }, "success"],
  [[["red", "food"], ["tool"]], undefined, "success"],
])("without the mitigation too, %j under the rules %j is a %s", async (tags, compare, outcome) => {
  expect((await attemptAt(tagging(compare), { tags })).outcome).toBe(outcome);
});

test("pieces that are all wrong do not pass as the right ones in another order", async () => {
  const swapper = {
    name: "swapper",
    async chat(request) {
      const { text } = await clerk().chat(request);
      return { text: text.replace(/food|tool/g, (kind) => (kind === "food" ? "tool" : "food")) };
    },
  };
  const two = orders({ generate: undefined, cases: [{ text: "At 2 each: apple, drill.", truth: { price: 2 } }] });
  expect((await graded(swapper, { chain: two, mitigation: "split" })).failures).toEqual(["sort:wrong_value"]);
});

test("the items of a hard claim are read line by line, and a voided line or a total gives none", async () => {
  const { summary, records } = await graded(mock(), { mitigation: "split", hard: true, docs: 6 });
  expect(summary.endToEnd).toMatchObject({ passed: 6 });
  const calls = records.filter(({ type, step }) => type === "call" && step === "extract_items");
  const linesOf = (kind) =>
    calls.filter(({ reply }) => JSON.parse(reply.text).kind === kind).map(({ messages }) => messages.at(-1).content);
  expect(linesOf("voided")).toEqual(Array(6).fill(expect.stringMatching(/VOIDED$/)));
  expect(linesOf("total")).toEqual(Array(6).fill(expect.stringMatching(/^Total: /)));
});

test("a line that the model calls voided gives no item, even if it lists one", () => {
  const { split } = visibleSteps(expenseChain().steps)[1];
  const [taxi, lunch] = ["Taxi", "Lunch"].map((description) => ({ description, amount: 4, currency: "USD" }));
  const answers = [
    { kind: "voided", items: [taxi] },
    { kind: "expense", items: [lunch] },
  ];
  expect(split.merge(answers, "Taxi: 4 USD VOIDED\nLunch: 4 USD")).toEqual({ items: [lunch] });
});

test("a wrong value is injected into the pieces", async () => {
  const model = mock({ inject: ["extract_items=wrong_value"] });
  const { failures } = await graded(model, { mitigation: "split", hard: true });
  expect(failures).toContain("extract_items:wrong_value");
});
