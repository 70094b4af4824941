// Figures that stand beside each other, or beside their difference, are of the same documents and steps.
import { join } from "node:path";
import { expect, test } from "vitest";
import { compareRuns } from "../../../src/analysis/compare/comparison.js";
import { rankStudy } from "../../../src/analysis/compare/ranking.js";
import { summarize } from "../../../src/analysis/summary/summary.js";
import { loadRun } from "../../../src/analysis/trials/run-log.js";
import { comparisonReport } from "../../../src/report/compare/comparison-report.js";
import { toMarkdown } from "../../../src/report/page/markdown.js";
import { plain } from "../../../src/report/page/page.js";
import { runReport } from "../../../src/report/run/run-report.js";
import { studyReport } from "../../../src/report/study/study-report.js";
import { ROOT } from "../../helpers/cli.js";

const published = (name) => ({ path: name, log: loadRun(join(ROOT, `runs/published/${name}.jsonl`)) });
// The second has 40 documents to the others' 16, and code does five of its steps.
const [bare, withCode, withRetry, hard] = [
  "smollm3-3b_none",
  "smollm2-1.7b_example+constrain+code",
  "smollm3-3b_retry",
  "smollm2-1.7b_none_hard",
].map(published);

const comparisonOf = (...runs) =>
  comparisonReport(
    compareRuns(runs.map(({ log }) => log)),
    runs.map(({ path }) => path),
  );
const studyOf = (...runs) => studyReport(rankStudy(runs, { untilDecided: false }));

/** A column of the first table that has it. */
function column(page, title) {
  const { columns, rows } = page.find((block) => block.columns?.includes(`>${title}`));
  return rows.map((row) => plain(row[columns.indexOf(`>${title}`)]));
}

test("a comparison's table and chart hold the figures whose difference it tests", () => {
  const page = comparisonOf(bare, withCode);
  expect(column(page, "Passed")).toEqual(["0/16", "8/16"]);
  expect(column(page, "Steps right")).toEqual(["70.8%", "58.3%"]);
  expect(toMarkdown(page)).toMatch(/Difference: \+50\.0.*Difference: −12\.5/s);
  const { values } = page.find(({ name }) => name === "rates").spec.data;
  expect(values.map(({ text }) => text)).toEqual(["0%", "70.8%", "50.0%", "58.3%"]);
  expect(column(page, "Seconds per success")).toEqual(["–", "206.4"]);
});

test("the baseline is shown again where a candidate shares other steps with it", () => {
  expect(column(comparisonOf(bare, withCode, withRetry), "Steps right")).toEqual(["70.8%", "58.3%", "35.2%", "41.4%"]);
  expect(column(comparisonOf(bare, withRetry, withRetry), "Steps right")).toEqual(["35.2%", "41.4%", "41.4%"]);
});

test("a study rates every cell on the same steps, and a test shows the two rates that it compares", () => {
  const page = studyOf(bare, withCode);
  expect(column(page, "Steps right")).toEqual(["84.4%", "35.2%"]);
  expect(toMarkdown(page)).toMatch(/\| 0% → 50\.0% \| \+50\.0 .*\| 70\.8% → 58\.3% \| −12\.5 /s);
});

test("a study's sections have titles of their own, and its price of a success has a unit", () => {
  const page = studyOf(bare, withRetry, hard);
  const titles = page.filter(({ kind }) => kind === "heading").map(({ text }) => plain(text));
  expect(titles).toEqual([...new Set(titles)]);
  expect(column(page, "Seconds per success")).toEqual(["–", "–"]);
});

test("a comparison and a study say which chain, documents and logs they are of", () => {
  for (const page of [comparisonOf(bare, withRetry), studyOf(bare, withRetry)]) {
    expect(toMarkdown(page)).toMatch(/## Provenance.*\(retry\) \| expense \| 16 \| 42 \| .*smollm3-3b_retry/s);
  }
});

test("a run's report says what its mitigations are", () => {
  expect(toMarkdown(runReport(withCode.log, summarize(withCode.log)))).toMatch(/- `code` has the step's own code/);
});
