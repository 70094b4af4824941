import { expect, test } from "vitest";
import { simulate } from "../../src/analysis/simulation.js";
import { finePercent } from "../../src/report/page/figures.js";
import { toMarkdown } from "../../src/report/page/markdown.js";
import { simulationReport } from "../../src/report/simulation-report.js";

function reportOn(accuracy, overall) {
  const scenario = { steps: [{ accuracy, ...overall }], overall, from: null };
  return toMarkdown(simulationReport(simulate(scenario, 10, 1)));
}

test("the odds that were given are repeated as they were given", () => {
  expect(reportOn(0.99995, { visible: 0.3333, recall: 0.9999, falseFlags: 0.0001 })).toMatch(
    /each step 99\.995% right.*sees 33\.33% of failures.*fails 99\.99% of wrong answers and 0\.01% of right/s,
  );
});

test.each([
  [0.979148, "97.91%"],
  [0.998995, "99.90%"],
  [0.99998, "99.998%"],
  [0.99999987, "99.999987%"],
  [1, "100%"],
])("a needed accuracy of %d is %s", (accuracy, text) => {
  expect(finePercent(accuracy)).toBe(text);
});
