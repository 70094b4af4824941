import { expect, test } from "vitest";
import { summarize } from "../../../src/analysis/summary/summary.js";
import { optimizeReport, optimizeSummary } from "../../../src/report/optimize/optimize-report.js";
import { toMarkdown } from "../../../src/report/page/markdown.js";
import { runReport } from "../../../src/report/run/run-report.js";
import { project } from "../../helpers/cli.js";
import { optimizeFacts } from "../../helpers/optimize-facts.js";

const factsOf = (options = {}) => optimizeFacts(project().dir, options);
const bothOf = (facts) => [optimizeSummary(facts), optimizeReport(facts)].map((page) => toMarkdown(page));
const sectionOf = (text, step) => text.split(/^#+ /m).find((section) => section.startsWith(`At \`${step}\``));

test("the two runs stand side by side on the documents and steps of their difference", async () => {
  for (const text of bothOf(await factsOf({ wrong: [7, 8] }))) {
    expect(text).toContain("| bare | 3/4 | 75.0% | 75.0% | 2.0 | 2.7 |");
    expect(text).toContain("| optimized | 4/4 | 100% | 100% | 1.0 | 1.0 |");
    expect(text.match(/Difference: \S+/g)).toEqual(["Difference: +25.0", "Difference: +25.0"]);
  }
});

test("a confirmed rate has one interval, the exact one, and so has the report of its log", async () => {
  const facts = await factsOf({ docs: 72 });
  const { log } = facts.runs.confirmed;
  log.header.confirmation = true;
  const [, headline] = toMarkdown(runReport(log, summarize(log))).split("\n\n");
  for (const text of [...bothOf(facts), headline]) {
    expect(text.match(/9\d\.\d+% to 100%/g)).toEqual(["95.0% to 100%"]);
    expect(text).not.toContain("94.9%");
  }
});

test("a limit that just misses the target is not rounded up to it, nor is the target rounded", async () => {
  // 8 of 8 show 63.058%.
  const [text] = bothOf(await factsOf({ target: 0.6306 }));
  expect(text).toMatch(/interval 63\.058% to 100%.*target of 63\.06% is not shown/);
});

test("it names the model, and says where the figures come from", async () => {
  const [summary, report] = bothOf(await factsOf());
  expect(summary).toContain("counter:3b answers count.");
  expect(report).toMatch(/^# chaingrade: optimize notes with counter:3b/);
  expect(report).toMatch(/## Provenance.*counter:3b, digest sha256:c0ffee.*notes, version 1.*confirmed\.jsonl/s);
});

test("a race says why its winner won, and what became of the other options", async () => {
  const [, report] = bothOf(await factsOf());
  expect(sectionOf(report, "count")).toMatch(
    /wins: it lost 1 of 24 documents\. 2 other options were dropped.*1 option could at best have tied.*was not tried/,
  );
  expect(report).not.toContain("NaN");
});

test("a step's reason, race and table stand together, and each mitigation that it gets is explained", async () => {
  const facts = await factsOf();
  const page = optimizeReport(facts);
  const start = page.findIndex(({ kind, level }) => kind === "heading" && level === 3);
  expect(page.slice(start, start + 6).map(({ kind }) => kind)).toEqual([
    "heading",
    "paragraph",
    "list",
    "chart",
    "table",
    "heading",
  ]);
  const [summary, report] = bothOf(facts);
  for (const text of [summary, sectionOf(report, "count")]) {
    expect(text).toMatch(/- `example` shows the model worked examples.*\n- `constrain` lets the model write only/);
  }
});

/** A confirmation that misses its target at `count`, where the race had these models and never came to the last. */
async function adviceWith(models, more = {}) {
  const facts = await factsOf({ wrong: [7, 8] });
  const [race] = facts.races;
  race.winner.losses = 0;
  for (const { keys, tried } of race.entrants) keys.model = tried > 0 ? models[0] : models.at(-1);
  return toMarkdown(optimizeSummary({ ...facts, ...more }));
}

test("a listed model that was never tried is named, and no larger one is advised", async () => {
  const text = await adviceWith(["small", "big"]);
  expect(text).toMatch(/big was never tried at `count`.*small lost none of the 24 .*--models big\./);
  expect(text).not.toContain("larger model");
  expect(await adviceWith(["small"])).toContain("add a larger model");
});

test("the advice to search again says when too few documents are left for that", async () => {
  expect(await adviceWith(["small"], { unusedDocuments: 0 })).toContain("Every document is used up");
  expect(await adviceWith(["small"], { unusedDocuments: 3 })).toContain("Only 3 unused documents");
  expect(await adviceWith(["small"], { unusedDocuments: 30 })).not.toMatch(/used up|unused/);
});
