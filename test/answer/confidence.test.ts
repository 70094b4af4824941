import { expect, test } from "vitest";
import { apply, z } from "../../src/index.js";
import { oneStep, saying } from "../helpers/one-step.js";

const chain = oneStep({
  schema: z.object({ name: z.string(), total: z.number() }),
  expect: () => ({ name: "Zoë", total: 12 }),
});
const TEXT = '{"name":"Zoë","total":12}';
const HALF = Math.log(0.5);

async function confidenceWith(tokens) {
  const logprobs = tokens.map(([token, logprob = 0]) => ({ token, logprob }));
  return (await apply({ chain, model: saying({ reply: { text: TEXT, logprobs } }), setup: {}, text: "Zoë paid 12." }))
    .confidence;
}

test.each([
  ["multiplies those of the values", [['{"name":"'], ["Zoë", HALF], ['","total":'], ["1", HALF], ["2"], ["}"]], 0.25],
  ["leaves out what a grammar forced", [['{"name":"', -9], ["Zoë"], ['","total":', -9], ["12", HALF], ["}", -9]], 0.5],
  ["leaves out unmarked thinking", [["Hm, 12", -9], ['{"name":"'], ["Zoë"], ['","total":'], ["12", HALF], ["}"]], 0.5],
  ["bears a lost entry", [['{"name":"'], ["Zoë", HALF], ["12"], ["}"]], 0.5],
  [
    "counts a token that is a part of a character",
    [['{"name":"'], ["Zo"], ["\ufffd", HALF], ['","total":'], ["12"], ["}"]],
    0.5,
  ],
])("the probability of an answer %s", async (_name, tokens, confidence) => {
  expect(await confidenceWith(tokens)).toBeCloseTo(confidence, 3);
});
