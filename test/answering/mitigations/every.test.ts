import { expect, test } from "vitest";
import { defineChain, mock, run, z } from "../../../src/index.js";
import { graded, scripted } from "../../helpers/agents.js";

import { FAIL } from "../../helpers/mitigations.js";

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
  const model = scripted({ guess: ({ n }) => ({ word: `guess ${n}` }), verifier: () => FAIL }, { chain });
  await graded(model, { chain, mitigation: "example,constrain,vote,guard,verify", attempts: 4 });
  expect(model.requests.length).toBeGreaterThan(10);
  expect(JSON.stringify(model.requests)).not.toContain("secret-1");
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
  [{ mitigation: "fuse", tools: "native" }, /--tools text/],
  [{ mitigation: "fuse,vote" }, /cannot share a step with fuse/],
  [{ mitigation: "lessons" }, /--lessons FILE/],
  [{ mitigation: "vote", temperature: 0 }, /temperature 0/],
  [{ epochs: 2, temperature: 0 }, /temperature 0/],
  [{ mitigation: "retry", attempts: 1 }, /can never act/],
  [{ verifier: scripted() }, /--mitigation verify/],
])("refuses %j", async (options, message) => {
  await expect(run({ model: mock(), ...options })).rejects.toThrow(message);
});
