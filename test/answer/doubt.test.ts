import { expect, test } from "vitest";
import { apply, z } from "../../src/index.js";
import { counter, notesChain } from "../helpers/notes-chain.js";
import { oneStep } from "../helpers/one-step.js";

/** `worker` and `verifier` list what each says at the first step, call by call. */
function applied(keys, { worker = [], verifier = [] }) {
  const model = counter("m", ({ tag }) =>
    tag.step === "count" ? { worker, verifier }[tag.role][tag.n - 1] : undefined,
  );
  return apply({ chain: notesChain(), model, text: "21 boxes", setup: { steps: { count: keys } } });
}

const [FAIL, PASS] = ["fail", "pass"].map((verdict) => ({ reason: "The text says 21.", verdict }));
const counts = (...values) => values.map((n) => ({ n }));

test.each([
  ["rejected_by_verifier", { mitigation: "verify" }, { worker: counts(99, 99), verifier: [FAIL] }],
  ["rejected_by_verifier", { mitigation: "verify", attempts: 3 }, { worker: counts(99, 99), verifier: [FAIL, PASS] }],
  [
    "rejected_by_verifier",
    { mitigation: "verify", attempts: 3 },
    { worker: counts(99, 5, 99), verifier: [FAIL, FAIL] },
  ],
  ["unreadable_verdict", { mitigation: "verify" }, { worker: counts(99), verifier: ["Looks odd."] }],
  ["no_majority", { mitigation: "vote" }, { worker: counts(99, 5, 7) }],
  ["no_majority", { mitigation: "vote", votes: 4 }, { worker: counts(99, 5, 5, 99) }],
  ["no_majority", { mitigation: "vote,verify" }, { worker: counts(99, 5, 7), verifier: [PASS] }],
])("a doubted answer is for review, with its answer, step and reason: %s under %j", async (reason, keys, said) => {
  expect(await applied(keys, said)).toMatchObject({ status: "review", answer: { n: 198 }, step: "count", reason });
});

test.each([
  [{ mitigation: "verify" }, { worker: counts(99, 21), verifier: [FAIL] }],
  [{ mitigation: "verify" }, { verifier: [PASS] }],
  [{ mitigation: "vote" }, { worker: counts(99, 21, 21) }],
])("an answer that was corrected, passed or won a majority is answered: %j %j", async (keys, said) => {
  expect(await applied(keys, said)).toMatchObject({ status: "answered", answer: { n: 42 } });
});

test("a split vote on one piece puts the merged answer in doubt", async () => {
  const chain = oneStep({
    schema: z.object({ ns: z.array(z.number()) }),
    expect: () => ({ ns: [1, 2] }),
    split: {
      pieces: () => ["1", "2"],
      schema: z.object({ n: z.number() }),
      merge: (all) => ({ ns: all.map(({ n }) => n) }),
    },
  });
  const model = counter("m", ({ tag }) => ({ n: Math.min(tag.n, 4) }));
  const result = await apply({ chain, model, text: "1 2", setup: { mitigation: "split,vote" } });
  expect(result).toMatchObject({ status: "review", reason: "no_majority", answer: { ns: [1, 4] } });
});
