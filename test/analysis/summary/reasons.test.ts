// A failure with several kinds of mistake counts under each of them, wherever reasons are counted.
import { join } from "node:path";
import { expect, test } from "vitest";
import { summarize } from "../../../src/analysis/summary/summary.js";
import { loadLog } from "../../../src/analysis/trials/run-log.js";
import { rowsOfTrial } from "../../../src/analysis/trials/step-rows.js";
import { compare, z } from "../../../src/index.js";
import { plain } from "../../../src/report/page/page.js";
import { runReport } from "../../../src/report/run/run-report.js";
import { learn } from "../../../src/workflows/learn/learn.js";
import { graded, play } from "../../helpers/agents.js";
import { project, ROOT } from "../../helpers/cli.js";
import { oneStep, saying } from "../../helpers/one-step.js";

const MIX = join(ROOT, "runs/published/smollm2-1.7b_example+constrain+code.jsonl");
const countsOf = ({ reasons }) => Object.fromEntries(reasons.map(({ reason, count }) => [reason, count]));

/** Gets the amounts of two items wrong by two cents, and the currency of one. */
const twoKinds = {
  extract_items: ({ right: { items } }) => ({
    items: items
      .with(0, { ...items[0], amount: items[0].amount + 0.02, currency: items[0].currency === "USD" ? "EUR" : "USD" })
      .with(1, { ...items[1], amount: items[1].amount + 0.02 }),
  }),
};

test("a published run counts every wrong currency in its summary, its report and its lessons", () => {
  const log = loadLog(MIX);
  const summary = summarize(log);
  expect(countsOf(summary.steps[1]).wrong_currency).toBe(8);

  const report = runReport(log, summary);
  const at = report.findIndex(({ columns }) => columns?.includes("Reasons"));
  expect(report[at].rows.flat().map(plain).join(" ")).toContain("wrong_currency 8");
  expect(plain(report[at - 1].text)).toContain("can add up to more than");

  const { entries } = learn([log], { entries: [], sources: [], notes: [] }, 10_000).lessons;
  expect(entries.find(({ pattern }) => pattern === "wrong_currency")).toMatchObject({ failures: 8, of: 40 });
});

test("a reason counts once however many fields have it, and not at all if the tolerance forgives it", async () => {
  const { step, out } = await play(twoKinds);
  expect(countsOf(step("extract_items"))).toEqual({ wrong_amount: 1, wrong_currency: 1 });
  expect(countsOf(summarize(loadLog(out, { tolerance: 5 })).steps[1])).toEqual({ wrong_currency: 1 });

  const rows = [];
  loadLog(out, { onTrial: (records, trial, log) => rows.push(...rowsOfTrial(records, trial, log.header.steps, 0)) });
  expect(rows[1]).toMatchObject({ reason: "wrong_amount", reasons: "wrong_amount, wrong_currency" });
});

test("a mistake that a lesson names is a repeat, even behind one that no lesson names", async () => {
  const lessons = project().write(
    "lessons.md",
    "## extract_items\n\n- `wrong_currency`: 2 of 4 documents, lost 2. Fix: Mind the currency.\n",
  );
  const [bare, taught] = [await play(twoKinds), await play(twoKinds, { lessons })];
  expect(taught.summary.lessons).toMatchObject({ repeatsAfter: 1, otherFailures: 1 });
  const inBoth = { baseline: 1, candidate: 1 };
  expect(compare(bare.log, taught.log).pairs[0].shifts.lessons).toEqual({ repeats: inBoth, others: inBoth });
});

test("a reply that breaks its schema in several ways counts under each", async () => {
  const schema = z.object({ a: z.number(), b: z.number(), c: z.number(), d: z.string() });
  const chain = oneStep({ schema, expect: () => ({ a: 1, b: 2, c: 3, d: "x" }) });
  const { out } = await graded(saying({ a: "1", b: "2", c: "3" }), { chain });
  expect(countsOf(summarize(loadLog(out)).steps[0])).toEqual({ wrong_type: 1, missing_field: 1 });
});
