import { expect, test } from "vitest";
import { count, oneTo } from "../../src/base/lists.js";
import { randomFor } from "../../src/base/random.js";
import { planReview, testReview } from "../../src/search/review.js";
import { acceptedNeeded, auroc, showsBound } from "../../src/stats/risk-control.js";

const MAX_ERROR = 0.1;
const [TUNING, FRESH] = [40, 150];

/** Confidences are uniform. `errorAt` gives the chance that an answer of that confidence is wrong. */
const answersOf = (random, length, errorAt) =>
  oneTo(length).map(() => {
    const probability = random.next();
    return { signals: { probability }, isRight: random.next() >= errorAt(probability) };
  });

function simulated(name, errorAt, tries) {
  const trueErrorAbove = (threshold) =>
    oneTo(200).reduce((total, n) => total + errorAt(threshold + ((1 - threshold) * (n - 0.5)) / 200), 0) / 200;
  const results = oneTo(tries).map((seed) => {
    const random = randomFor(name, seed);
    const plan = planReview(answersOf(random, TUNING, errorAt), { tuning: TUNING, fresh: FRESH }, MAX_ERROR);
    return testReview(plan, answersOf(random, FRESH, errorAt), FRESH);
  });
  const shown = results.filter((result) => result.shown);
  return {
    broken: count(shown, ({ threshold }) => trueErrorAbove(threshold) > MAX_ERROR) / tries,
    half: count(shown, ({ accepted }) => accepted >= FRESH / 2) / tries,
  };
}

test.each([
  ["means nothing, and the error is just over the bound", () => 0.101],
  ["is highest for the wrong answers", (confidence) => 0.1 + 0.1 * confidence],
  ["ranks the answers a little", (confidence) => 0.16 - 0.08 * confidence],
  ["ranks the answers well", (confidence) => 0.6 * (1 - confidence) ** 3],
])("the bound is broken in at most 5%% of tries where the confidence %s", (name, errorAt) => {
  expect(simulated(name, errorAt, 500).broken).toBeLessThanOrEqual(0.05);
});

test("a confidence that ranks well mostly gets half of the answers accepted, though 15% of all are wrong", () => {
  expect(simulated("power", (confidence) => 0.6 * (1 - confidence) ** 3, 100).half).toBeGreaterThan(0.6);
});

test.each([
  [0, 0.1, 29],
  [0, 0.05, 59],
  [2, 0.1, 61],
  [2, 0.05, 124],
])("with %i wrong, an error of %f is first shown by %i accepted answers", (wrong, maxError, accepted) => {
  expect([accepted - 1, accepted].map((n) => showsBound(wrong, n, maxError))).toEqual([false, true]);
});

test("with too few documents nothing is accepted, and it says how many would do", () => {
  const right = (length) => answersOf(randomFor("few"), length, () => 0);
  const result = testReview(planReview(right(20), { tuning: 20, fresh: 20 }, MAX_ERROR), right(20), 20);
  expect(result).toMatchObject({ shown: false, accepted: 0, threshold: null, tried: { documentsNeeded: 29 } });
  expect(acceptedNeeded(0.2, MAX_ERROR)).toBeNull();
});

test("an answer that is doubted, or unlike the pool, is never among the accepted", () => {
  const answer = (signals, isRight = true) => ({ signals: { probability: 1, likeness: 0.5, ...signals }, isRight });
  const usual = oneTo(40).map(() => answer({}));
  const plan = planReview(usual, { tuning: 40, fresh: 42 }, MAX_ERROR);
  const odd = [answer({ doubt: "no_majority" }, false), answer({ likeness: 0.1 }, false)];
  expect(testReview(plan, [...usual, ...odd], 42)).toMatchObject({ shown: true, accepted: 40, wrong: 0 });
});

test("AUROC is the share of pairs in which the right answer is more confident, with a tie as half", () => {
  const scored = (right, wrong) => [
    ...right.map((confidence) => ({ confidence, isRight: true })),
    ...wrong.map((confidence) => ({ confidence, isRight: false })),
  ];
  expect(auroc(scored([0.9, 0.5, 0.2], [0.5, 0.1]))).toBe(4.5 / 6);
  expect(auroc(scored([0.9], []))).toBeNull();
});
