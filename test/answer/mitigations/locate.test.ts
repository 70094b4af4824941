import { expect, test } from "vitest";
import { oneTo } from "../../../src/base/lists.js";
import { randomFor } from "../../../src/base/random.js";
import { apply, z } from "../../../src/index.js";
import { oneStep, saying } from "../../helpers/one-step.js";

/** A delivery note, whose name, date and figure each have a rival beside them. */
function note(n) {
  const random = randomFor("note", n);
  const word = () => String.fromCharCode(...oneTo(6).map(() => random.int(65, 90)));
  const [carrier, depot] = [`${word()} ${word()} FREIGHT`, `${word()} ${word()}`];
  const [sent, due] = [`${random.int(13, 20)}/03/2026`, `${random.int(21, 28)}/03/2026`];
  const [net, gross] = [random.int(100, 499) + 0.5, random.int(500, 999) + 0.5];
  const lines = [
    `Depot: ${depot}`,
    `Carrier: ${carrier}`,
    `Sent ${sent}`,
    `Due ${due}`,
    `Net ${net} kg`,
    `Gross ${gross} kg`,
  ];
  const data = random.shuffle(lines).join("\n");
  return { data, answer: { carrier, due, net, remark: "none" }, rivals: { carrier: depot, due: sent, net: gross } };
}

const POOL = oneTo(40)
  .map(note)
  .map(({ data, answer }) => ({ data, answer }));
const { data: TEXT, answer: RIGHT, rivals: RIVALS } = note(0);
const chain = oneStep({
  schema: z.object({ carrier: z.string().nullable(), due: z.string(), net: z.number(), remark: z.string() }),
  expect: () => RIGHT,
});
const located = (said, { text = TEXT, pool = POOL } = {}) =>
  apply({
    chain,
    model: saying({ ...RIGHT, ...said }),
    setup: { mitigation: "locate", copied: ["carrier", "due", "net"], pool },
    text,
  });

test.each([
  ["a right answer", {}],
  ["another name of the text", { carrier: RIVALS.carrier }],
  ["a part of the name", { carrier: RIGHT.carrier.split(" ")[0] }],
  ["another date", { due: RIVALS.due }],
  ["the date in another form", { due: RIGHT.due.split("/").reverse().join("-") }],
  ["another figure", { net: RIVALS.net }],
  ["a figure that is not printed", { net: 1 }],
])("%s becomes the value from the usual place", async (_name, said) => {
  expect((await located(said)).answer).toEqual(RIGHT);
});

test.each([
  ["5 323.00", 5323],
  ["1.234,50", 1234.5],
  ["(12.50)", -12.5],
  ["12.50-", -12.5],
  ["١٢٣٫٥", 123.5],
  ["１２３.５", 123.5],
  ["1.5e-3", 0.0015],
  ["2½", 2.5],
])("a right figure that is printed as %s stays", async (printed, net) => {
  const text = TEXT.replace(/Net .*/, `Net ${printed} kg`);
  expect((await located({ net }, { text })).answer.net).toBe(net);
});

test("the model chooses between places that the pool finds alike, with less confidence", async () => {
  const text = TEXT.replace(/Net .*/, "Net 111.5 kg\nNet 222.5 kg");
  for (const net of [111.5, 222.5]) expect((await located({ net }, { text })).answer.net).toBe(net);
  const [clear, unclear] = [await located({}), await located({ net: 1 }, { text })];
  expect(unclear.confidence).toBeLessThan(0.9 * clear.confidence);
});

test("null, and a key that is not copied, stay as the model gave them", async () => {
  const said = { carrier: null, remark: "Depot" };
  expect((await located(said)).answer).toEqual({ ...RIGHT, ...said });
});

test("a known label stands where the text has misread it", async () => {
  const { carrier } = POOL[0].answer;
  const text = TEXT.replace(RIGHT.carrier, `${carrier.slice(0, 3)}Ø${carrier.slice(4)}`);
  expect((await located({ carrier }, { text })).answer.carrier).toBe(carrier);
});

test.each([
  ["too few rows", POOL.slice(0, 5)],
  ["labels that are not in their texts", POOL.map((row) => ({ ...row, answer: { ...row.answer, net: 0.25 } }))],
])("nothing is learnt from %s", async (_name, pool) => {
  expect((await located({ net: RIVALS.net }, { pool })).answer.net).toBe(RIVALS.net);
});

test("without a pool it says where one comes from", async () => {
  const setup = { mitigation: "locate", copied: ["net"] };
  await expect(apply({ chain, model: saying(RIGHT), setup, text: TEXT })).rejects.toThrow(/locate needs a pool/);
});
