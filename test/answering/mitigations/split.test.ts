import { expect, test } from "vitest";
import { graded } from "../../helpers/agents.js";
import { clerk, orders } from "../../helpers/orders.js";

const chain = orders({ generate: undefined, cases: [{ text: "At 2 each: apple, drill, glue.", truth: { price: 2 } }] });
const piecesOf = ({ requests }) => requests.filter(({ tag }) => tag.step === "sort").map(({ messages }) => messages);

test("makes one call for each piece, counts them all, and grades the merged answer", async () => {
  const model = clerk();
  const { step, record } = await graded(model, { chain, mitigation: "split" });
  expect(piecesOf(model).map((messages) => messages.at(-1).content)).toEqual(["apple", "drill", "glue"]);
  expect([step("sort").success, step("sort").cost.calls]).toEqual([1, 3]);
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
  expect([failures, piecesOf(model).map((messages) => messages[1].content)]).toEqual([
    [],
    ["apple", "drill", "drill", "glue"],
  ]);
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
