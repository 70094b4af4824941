import { describe, expect, test } from "vitest";
import { oneTo } from "../../src/base/lists.js";
import { randomFor } from "../../src/base/random.js";
import { clusteringTest } from "../../src/stats/clustering.js";
import { accuracyNeeded, chainForecast, monteCarlo, STRATEGIES } from "../../src/stats/compound.js";
import { binomialCdf, poissonBinomialCdf } from "../../src/stats/distributions.js";
import { clopperPearson, clusteredWilson, pairedDifference, wilson } from "../../src/stats/intervals.js";
import { holm, isDecided, logEvidence, signFlip } from "../../src/stats/paired-tests.js";
import { passK } from "../../src/stats/pass-k.js";
import { documentsNeeded, documentsToShow } from "../../src/stats/sample-size.js";
import reference from "../fixtures/statistics-reference.json";

const z = (alpha) => reference.meta.z[alpha];
const limits = (interval) => interval && { lower: interval[0], upper: interval[1] };
const estimate = (found) => found && { difference: found.difference, ...limits(found.interval) };
const discordant = (b, c, n = b + c) => oneTo(n).map((i) => (i <= b ? 1 : i <= b + c ? -1 : 0));

const IMPLEMENTATIONS = {
  wilson: ({ k, n, alpha }) => limits(wilson(k, n, z(alpha))),
  clopperPearson: ({ k, n, alpha }) => limits(clopperPearson(k, n, alpha)),
  clusteredWilson({ passes, trials }) {
    const found = clusteredWilson(passes.map((k, i) => ({ passes: k, trials: trials[i] })));
    return found && { rate: found.rate, nEff: found.effectiveSize, ...limits(found.interval) };
  },
  mcnemarExact({ b, c }) {
    const { twoSided, lower } = signFlip(discordant(b, c));
    return { p: twoSided, pRegression: lower };
  },
  pairedDifference: ({ b, c, n, alpha }) => estimate(pairedDifference(discordant(b, c, n), z(alpha))),
  pairedWithEpochs: ({ passCountDifferences: counts, epochs }) => ({
    p: signFlip(counts).twoSided,
    ...estimate(pairedDifference(counts.map((count) => count / epochs))),
  }),
  holm: ({ p }) => ({ adjusted: holm(p), reject: holm(p).map((adjusted) => adjusted <= 0.05) }),
  passK: ({ passes, epochs, k }) => (passK(passes, epochs, k) === null ? null : { passK: passK(passes, epochs, k) }),
  sequential: ({ b, c, alpha }) => ({
    e: Math.exp(logEvidence(b, c)),
    logE: logEvidence(b, c),
    stop: isDecided(b, c, alpha),
  }),
  sampleSize({ pB, pC, alpha, power }) {
    const n = documentsNeeded(pB, pC, alpha, power);
    return n === null ? null : { n };
  },
  clustering: ({ n, failuresPerStep, clean }) => ({ p: clusteringTest(n, failuresPerStep, clean) }),
};

/** Steps of the reference's own working, which chaingrade does not compute. */
const WORKING = ["achievedPower", "nConnor", "expectedClean"];

/** The reference's value as a pattern for `toEqual`, which takes each number to nine digits and no missing field. */
function closeTo(expected) {
  if (typeof expected === "number")
    return expect.closeTo(expected, 9 - Math.log10(2 * Math.max(1, Math.abs(expected))));
  if (Array.isArray(expected)) return expected.map(closeTo);
  if (!(expected instanceof Object)) return expected;
  const fields = Object.entries(expected).filter(([key]) => !WORKING.includes(key));
  return Object.fromEntries(fields.map(([key, value]) => [key, closeTo(value)]));
}

describe.each(Object.keys(reference).filter((name) => name !== "meta"))("%s matches SciPy and statsmodels", (name) => {
  test.each(reference[name].cases)("$input", ({ input, expected }) =>
    expect(IMPLEMENTATIONS[name](input)).toEqual(closeTo(expected)),
  );
});

test("showing 95% takes 72 documents, all passing", () => {
  expect(documentsToShow(0.95)).toBe(72);
  expect(clopperPearson(72, 72)[0]).toBeGreaterThan(0.95);
  expect(clopperPearson(71, 71)[0]).toBeLessThan(0.95);
});

test("with equal chances the Poisson binomial is the binomial", () => {
  expect(poissonBinomialCdf(3, Array(12).fill(0.4))).toBeCloseTo(binomialCdf(3, 12, 0.4), 12);
  expect(poissonBinomialCdf(0, [0.5, 0.1])).toBeCloseTo(0.45, 12);
});

describe("in a seeded simulation", () => {
  const RUNS = 2000;
  const shareOf = (name, event) => {
    const random = randomFor(name);
    return oneTo(RUNS).filter(() => event(random)).length / RUNS;
  };
  const draws = (random, n, p) => oneTo(n).map(() => Number(random.next() < p));
  const total = (values) => values.reduce((a, b) => a + b, 0);
  const covers = (interval, truth) => interval[0] <= truth && truth <= interval[1];

  test("Wilson covers about 95%, and Clopper–Pearson at least that", () => {
    const coverage = (interval) =>
      shareOf("rates", (random) => {
        const p = random.next();
        return covers(interval(total(draws(random, 30, p)), 30), p);
      });
    expect(coverage(wilson)).toBeCloseTo(0.95, 1.5);
    expect(coverage(clopperPearson)).toBeGreaterThan(0.95);
  });

  test("pooled steps keep their coverage when failures share documents, which plain Wilson does not", () => {
    const clusters = (random) =>
      oneTo(30).map(() => ({ passes: total(draws(random, 8, random.pick([0.3, 0.95]))), trials: 8 }));
    expect(shareOf("pooled", (random) => covers(clusteredWilson(clusters(random)).interval, 0.625))).toBeGreaterThan(
      0.935,
    );
    expect(
      shareOf("pooled", (random) => covers(wilson(total(clusters(random).map(({ passes }) => passes)), 240), 0.625)),
    ).toBeLessThan(0.8);
  });

  const differences = (random, n, pWin, pLoss) =>
    oneTo(n)
      .map(() => random.next())
      .map((u) => (u < pWin ? 1 : u < pWin + pLoss ? -1 : 0));

  test("the paired test keeps its level, and has its power at the stated size", () => {
    expect(shareOf("level", (random) => signFlip(differences(random, 60, 0.15, 0.15)).twoSided <= 0.05)).toBeLessThan(
      0.05,
    );
    expect(shareOf("gate", (random) => signFlip(differences(random, 60, 0.15, 0.15)).lower <= 0.01)).toBeLessThan(0.01);
    expect(shareOf("power", (random) => signFlip(differences(random, 61, 0.25, 0.05)).twoSided <= 0.05)).toBeCloseTo(
      0.805,
      1.3,
    );
    expect(
      shareOf("gap", (random) => covers(pairedDifference(differences(random, 40, 0.2, 0.1)).interval, 0.1)),
    ).toBeGreaterThan(0.935);
  });

  test("the sequential rule keeps its level however often it looks, and a repeated fixed test does not", () => {
    const everFires = (rule) => (random) => {
      let wins = 0;
      return oneTo(150).some((n) => {
        wins += Number(random.next() < 0.5);
        return rule(wins, n - wins);
      });
    };
    expect(shareOf("looks", everFires(isDecided))).toBeLessThan(0.05);
    expect(
      shareOf(
        "looks",
        everFires((b, c) => 2 * binomialCdf(Math.min(b, c), b + c, 0.5) <= 0.05),
      ),
    ).toBeGreaterThan(0.15);
  });

  test("the clustering test keeps its level on independent steps", () => {
    const rejects = (random) => {
      const steps = oneTo(4).map(() => draws(random, 30, 0.2));
      const clean = oneTo(30).filter((id) => steps.every((failed) => !failed[id - 1])).length;
      return clusteringTest(30, steps.map(total), clean) <= 0.05;
    };
    expect(shareOf("clusters", rejects)).toBeLessThan(0.05);
  });
});

describe("the compound model", () => {
  const odds = { accuracy: 0.85, visible: null, recall: 0.9, falseFlags: 0 };

  test("gives 19.7%, 79.6% and 69.8% for ten steps at 85%", () => {
    const forecasts = STRATEGIES.map((strategy) => chainForecast(Array(10).fill(odds), strategy));
    expect(forecasts.map((chain) => (100 * chain[9].success).toFixed(1))).toEqual(["19.7", "79.6", "69.8"]);
    expect(forecasts.map(([{ calls }]) => calls.toFixed(3))).toEqual(["1.000", "1.150", "2.135"]);
  });

  test.each(STRATEGIES)("agrees with its Monte Carlo under %s, without the generous assumptions", (strategy) => {
    const harsh = { accuracy: 0.7, visible: 0.3, recall: 0.6, falseFlags: 0.2 };
    const played = monteCarlo([harsh, harsh, harsh], strategy, 1_000_000, randomFor(strategy).next);
    expect(Math.abs(played[2] - chainForecast([harsh, harsh, harsh], strategy)[2].success)).toBeLessThan(0.002);
  });

  test("inverts to the accuracy that a step needs", () => {
    expect(accuracyNeeded(0.95, 10, odds, "none")).toBeCloseTo(0.95 ** 0.1, 10);
    expect(accuracyNeeded(0.95, 10, odds, "retry")).toBeCloseTo(1 - Math.sqrt(1 - 0.95 ** 0.1), 10);
  });
});
