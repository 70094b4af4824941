import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readFigure } from "../../src/base/figures.js";
import { corruptionsOf } from "../../src/grade/corruptions.js";
import { expenseChain, mock, readLog, run, summarize } from "../../src/index.js";
import { addMoney } from "../../src/step/money.js";
import { graded, perfectOn, play, STEPS, scripted } from "../helpers/agents.js";
import { ROOT } from "../helpers/cli.js";
import { fewer, notQuick } from "../helpers/quick.js";

/** A script entry that changes the right answer in place. */
const edit = (change) => (turn) => {
  change(turn.right, turn);
  return turn.right;
};
const call = (currency, name = "exchange_rate") => ({ name, arguments: { currency } });
const plus = (amount, more) => addMoney([amount, more]);

describe("each mistake lands in its class, at its step alone", () => {
  // Document 1 of seed 42 has items in all three currencies, and only the flag trip_too_long.
  const mistakes = [
    ["extract_dates", "wrong_value", "wrong_date", edit((a) => Object.assign(a, { end: "2026-03-20" }))],
    ["extract_dates", "format_error", "bad_date", edit((a) => Object.assign(a, { end: "2026-02-30" }))],
    [
      "extract_dates",
      "format_error",
      "cut_off",
      ({ right }) => ({ reply: { text: JSON.stringify(right), stop: "length" } }),
    ],
    [
      "extract_dates",
      "format_error",
      "loop",
      ({ right }) => ({ reply: { text: JSON.stringify(right), stop: "loop" } }),
    ],
    [
      "extract_dates",
      "format_error",
      "cut_off_thinking",
      () => ({ reply: { text: "", thinking: "Hmm", stop: "length" } }),
    ],
    ["extract_dates", "format_error", "oversized", ({ right }) => `${" ".repeat(1_000_000)}${JSON.stringify(right)}`],
    ["extract_dates", "tool_error", "denied_call", () => ({ reply: { text: "", toolCalls: [call("EUR")] } })],
    [
      "extract_items",
      "wrong_value",
      "wrong_amount",
      edit((a) => Object.assign(a.items[0], { amount: plus(a.items[0].amount, 0.01) })),
    ],
    ["extract_items", "wrong_value", "wrong_currency", edit((a) => Object.assign(a.items[0], { currency: "THB" }))],
    ["extract_items", "wrong_value", "missing_item", edit((a) => a.items.pop())],
    ["extract_items", "wrong_value", "duplicated_item", edit((a) => a.items.push(a.items[0]))],
    [
      "extract_items",
      "wrong_value",
      "invented_item",
      edit((a) => a.items.push({ description: "Tip", amount: 3, currency: "USD" })),
    ],
    [
      "extract_items",
      "wrong_value",
      "reworded_item",
      edit((a) => Object.assign(a.items[0], { description: "A plane" })),
    ],
    ["extract_items", "wrong_value", "voided_item", edit((a, { document }) => a.items.push(document.truth.voided[0]))],
    [
      "extract_items",
      "format_error",
      "wrong_type",
      edit((a) => Object.assign(a.items[0], { amount: String(a.items[0].amount) })),
    ],
    ["extract_items", "format_error", "unknown_value", edit((a) => Object.assign(a.items[0], { currency: "eur" }))],
    ["extract_items", "format_error", "empty_list", () => ({ items: [] })],
    ["categorize", "wrong_value", "wrong_category", edit((a) => Object.assign(a.items[0], { category: "other" }))],
    ["categorize", "format_error", "unknown_value", edit((a) => Object.assign(a.items[0], { category: "travel" }))],
    ["categorize", "format_error", "missing_id", edit((a) => a.items.pop())],
    ["categorize", "format_error", "repeated_id", edit((a) => a.items.push(a.items[0]))],
    ["categorize", "format_error", "unknown_id", edit((a) => a.items.push({ id: 99, category: "other" }))],
    ["request_rates", "tool_error", "no_call", () => "No rate is needed."],
    ["request_rates", "tool_error", "no_call", () => ({ tool_calls: [] })],
    ["request_rates", "tool_error", "unparsed_call", () => '{"tool_calls": [oops'],
    ["request_rates", "tool_error", "missing_call", edit((a) => a.tool_calls.pop())],
    ["request_rates", "tool_error", "repeated_call", edit((a) => a.tool_calls.push(call("EUR")))],
    ["request_rates", "tool_error", "unneeded_call", edit((a) => a.tool_calls.push(call("USD")))],
    ["request_rates", "tool_error", "unknown_tool", edit((a) => a.tool_calls.push(call("EUR", "rates")))],
    ["request_rates", "tool_error", "bad_arguments", edit((a) => a.tool_calls.push(call("€")))],
    ["request_rates", "format_error", "wrong_type", () => ({ tool_calls: "EUR" })],
    [
      "convert_amounts",
      "wrong_value",
      "wrong_amount",
      edit((a) => Object.assign(a.items[1], { usd: plus(a.items[1].usd, -0.01) })),
    ],
    ["convert_amounts", "format_error", "missing_id", edit((a) => a.items.shift())],
    [
      "sum_categories",
      "wrong_value",
      "wrong_amount",
      edit((a) => Object.assign(a, { grand_total: plus(a.grand_total, 0.01) })),
    ],
    ["sum_categories", "wrong_value", "wrong_amount", edit((a) => Object.assign(a.totals, { other: 0.01 }))],
    ["sum_categories", "wrong_value", "wrong_amount", edit((a) => Object.assign(a, { totals: {} }))],
    ["sum_categories", "format_error", "unknown_key", edit((a) => Object.assign(a.totals, { food: 1 }))],
    ["policy_check", "wrong_value", "wrong_flag", edit((a) => Object.assign(a, { meals_over_limit: true }))],
    ["policy_check", "format_error", "wrong_type", edit((a) => Object.assign(a, { trip_too_long: "true" }))],
    ["final_summary", "wrong_value", "missing_entry", edit((a) => a.flags.pop())],
    ["final_summary", "wrong_value", "extra_entry", edit((a) => a.flags.push("item_over_limit"))],
    [
      "final_summary",
      "wrong_value",
      "wrong_amount",
      edit((a) => Object.assign(a, { total_usd: plus(a.total_usd, 0.01) })),
    ],
  ];
  test.each(mistakes)("%s: %s, %s", async (step, outcome, reason, mistake) => {
    const { failures, record, log } = await play({ [step]: mistake }, { hard: true });
    expect(failures).toEqual([`${step}:${outcome}`]);
    expect(record(step).attempts[0].reason).toBe(reason);
    expect(record(step).stopped).toBe(outcome !== "wrong_value");
    if (outcome !== "wrong_value") expect(log.results[0]).toMatchObject({ result: "visible", blamed: step });
  });
});

test("what the rules allow is not held against a model", async () => {
  const { failures, summary } = await play({
    extract_dates: ({ right }) =>
      `<think>{"start": "2020-01-01"}</think>Here:\n\`\`\`json\n${JSON.stringify({ ...right, days: 3 })}\n\`\`\``,
    extract_items: ({ right }) => ({
      items: right.items
        .reverse()
        .map((item) => ({ ...item, description: `- ${item.description.toUpperCase()}:`, amount: item.amount + 0.004 })),
    }),
    categorize: ({ right }) => ({ items: right.items.reverse().map(({ id, category }) => ({ id, category })) }),
    request_rates: edit((a) => a.tool_calls.reverse()),
    convert_amounts: edit((a) => a.items.reverse()),
    sum_categories: edit((a) => Object.assign(a.totals, { meals: 0, other: 0 })),
  });
  expect(failures).toEqual([]);
  expect(summary.endToEnd.passed).toBe(1);
  expect(summary.steps.map(({ dugOut }) => dugOut)).toEqual([1, 0, 0, 0, 0, 0, 0, 0]);
});

describe("conditional truth", () => {
  const reword = edit((a) => Object.assign(a.items[0], { description: "Something" }));
  const miscategorize = (index) => edit((a) => Object.assign(a.items.at(index), { category: "meals" }));

  test("a later step that ignores the agent's earlier mistake is wrong, though the document heals", async () => {
    const { failures, summary, log } = await play({
      extract_dates: edit((a) => Object.assign(a, { end: "2026-03-20" })),
      final_summary: edit((a, { document }) => Object.assign(a, { end: document.truth.end })),
    });
    expect(failures).toEqual(["extract_dates:wrong_value", "final_summary:wrong_value"]);
    expect(log.results[0]).toMatchObject({ result: "passed", blamed: null });
    expect(summary.compounding).toMatchObject({ healed: 1, clean: 0, leaked: 0, product: 0, gap: 1 });
  });

  test("an item has the category of the line that its description or its price names, and with neither any", async () => {
    expect((await play({ extract_items: reword, categorize: miscategorize(0) })).failures).toEqual([
      "extract_items:wrong_value",
      "categorize:wrong_value",
    ]);
    const unknown = edit((a) => Object.assign(a.items[0], { description: "A thing", amount: 1 }));
    expect((await play({ extract_items: unknown, categorize: miscategorize(0) })).failures).toEqual([
      "extract_items:wrong_value",
    ]);
    const keepVoided = edit((a, { document }) => a.items.push(document.truth.voided[0]));
    const { failures } = await play({ extract_items: keepVoided, categorize: miscategorize(-1) }, { hard: true });
    expect(failures).toEqual(["extract_items:wrong_value", "categorize:wrong_value"]);
  });

  test("a harmless rewording does not take the blame for a wrong sum", async () => {
    const rewordAll = ({ right }) => ({
      items: right.items.map((item) => ({ ...item, description: `${item.description} (paid)` })),
    });
    const wrongSum = edit((a) => Object.assign(a, { grand_total: plus(a.grand_total, 1) }));
    const { summary, step } = await play({ extract_items: rewordAll, sum_categories: wrongSum }, { docs: 20 });
    expect(step("extract_items")).toMatchObject({ wrong_value: 20, blamed: 0, survival: { rate: 1 } });
    expect(step("sum_categories")).toMatchObject({ blamed: 20, soleFault: 0, survival: { rate: 0 } });
    expect(summary.endToEnd).toMatchObject({ silent: 20, visible: 0 });
  });

  test("a document that is lost before a stop is visible, and blamed on the first", async () => {
    const { log, summary } = await play({ extract_items: edit((a) => a.items.pop()), policy_check: () => "no" });
    expect(log.results[0]).toMatchObject({ result: "visible", blamed: "extract_items" });
    expect(summary.cost).toMatchObject({ calls: 8, perDocument: { calls: 7 }, perSuccess: null });
  });

  test("an agent that finds only USD needs no rate", async () => {
    const allUsd = ({ right }) => ({ items: right.items.map((item) => ({ ...item, currency: "USD" })) });
    expect((await play({ extract_items: allUsd })).failures).toEqual(["extract_items:wrong_value"]);
  });

  test("a conversion that lands on half a cent goes up", async () => {
    const { record } = await play({
      extract_items: () => ({ items: [{ description: "Tea", amount: 1.25, currency: "THB" }] }),
    });
    expect(record("convert_amounts").expected).toEqual({ items: [{ id: 1, usd: 0.04 }] });
  });
});

test("a tolerance widens each comparison of money by that much and no more", async () => {
  const offBy = (cents, count) =>
    edit((a) => a.items.slice(0, count).map((item) => Object.assign(item, { usd: plus(item.usd, cents / 100) })));
  const at = async ({ out }, tolerance) => summarize(await readLog(out, { tolerance }));
  const one = await play({ convert_amounts: offBy(7, 1) });
  expect(await at(one, 6)).toMatchObject({ endToEnd: { passed: 0 }, stepsRight: { count: 7 } });
  expect(await at(one, 7)).toMatchObject({ endToEnd: { passed: 1 }, stepsRight: { count: 8 } });
  // Each item is within it, and their sum is not.
  const two = await at(await play({ convert_amounts: offBy(7, 2) }), 7);
  expect(two).toMatchObject({ endToEnd: { passed: 0 }, stepsRight: { count: 8 }, compounding: { leaked: 1 } });
  expect(two.steps[4].blamed).toBe(1);
  const late = await play({ extract_dates: edit((a) => Object.assign(a, { end: "2026-03-20" })) });
  expect(await at(late, 100_000)).toMatchObject({ endToEnd: { passed: 0 }, stepsRight: { count: 7 } });
});

describe("for any document", () => {
  const documents = fc.record({ seed: fc.nat(), hard: fc.boolean(), items: fc.integer({ min: 1, max: 9 }) });
  const resultOf = async (script, options) =>
    (await run({ model: scripted(script, options), docs: 1, ...options })).results[0];
  const failing = ({ outcomes }) => STEPS.filter((step) => outcomes[step] !== "success");

  test("one mistake is charged once, and all steps right implies passed", async () => {
    await fc.assert(
      fc.asyncProperty(documents, fc.nat(7), fc.nat(), async (options, index, pick) => {
        const all = corruptionsOf((await perfectOn(1, options)).turns[index]);
        const { answer, field } = all[pick % all.length];
        const result = await resultOf({ [STEPS[index]]: () => answer }, options);
        const isUngraded = STEPS[index] === "categorize" && field.endsWith("description");
        expect(failing(result)).toEqual(isUngraded ? [] : [STEPS[index]]);
        expect(result.blamed).toBe(result.result === "passed" ? null : STEPS[index]);
        if (isUngraded) expect(result.result).toBe("passed");
      }),
      { numRuns: fewer(150) },
    );
  });

  test("all steps right implies passed, however the right answers are ordered and spelled", async () => {
    await fc.assert(
      fc.asyncProperty(documents, fc.nat(), async (options, turn) => {
        const rotate = (list) => list.map((_, at) => list[(at + turn) % list.length]);
        const mixed = ({ right }) => ({
          items: rotate(right.items).map((item) => ({ ...item, description: ` ${item.description?.toLowerCase()}.` })),
        });
        const result = await resultOf({ extract_items: mixed, categorize: mixed, convert_amounts: mixed }, options);
        expect(failing(result)).toEqual([]);
        expect(result.result).toBe("passed");
      }),
      { numRuns: fewer(40) },
    );
  });

  test("no reply, however odd, crashes a run or spoils its log", async () => {
    const oddValue = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.double(),
      fc.constantFrom(1e308, -1e308, 5e-324, "__proto__", "0000-01-01", "\ud800"),
    );
    const leaves = (value, path = []) =>
      value instanceof Object ? Object.keys(value).flatMap((key) => leaves(value[key], [...path, key])) : [path];
    const withLeaf = (pick, value) =>
      edit((answer) => {
        const path = leaves(answer)[pick % leaves(answer).length] ?? ["extra"];
        path.slice(0, -1).reduce((part, key) => part[key], answer)[path.at(-1)] = value;
      });
    const oddReply = fc.oneof(
      fc.oneof(fc.string({ unit: "binary" }), fc.json()).map((text) => () => text),
      { weight: 4, arbitrary: fc.tuple(fc.nat(), oddValue).map(([pick, value]) => withLeaf(pick, value)) },
    );
    await fc.assert(
      fc.asyncProperty(
        fc.dictionary(fc.constantFrom(...STEPS, "verifier"), oddReply, { minKeys: 3 }),
        fc.constantFrom("none", "guard,verify"),
        async (script, mitigation) => {
          const { summary, out } = await play(script, { mitigation });
          expect(summary.documents).toMatchObject({ graded: 1, infra: 0 });
          expect(summarize(await readLog(out))).toEqual(summary);
        },
      ),
    );
  });
});

describe("lazy agents score what METHODOLOGY.md says", () => {
  const methodology = readFileSync(join(ROOT, "METHODOLOGY.md"), "utf8");
  const printedTotal = ({ text }) => readFigure(/^Total: USD (.*)$/m.exec(text)[1])[0];
  const noFlags = ({ right }) => Object.fromEntries(Object.keys(right).map((flag) => [flag, false]));
  const everywhere = (answer) => Object.fromEntries(STEPS.map((step) => [step, () => answer]));
  const hollow = { items: [], tool_calls: [], totals: {}, grand_total: 0, total_usd: 0, flags: [] };

  test.each([
    ["Always says no flags", { policy_check: noFlags }, false, 0.25],
    [
      "Copies the printed total",
      { sum_categories: edit((a, { document }) => Object.assign(a, { grand_total: printedTotal(document) })) },
      true,
      0,
    ],
    ["Answers `{}`", everywhere({}), false, 0],
    ["Answers with empty lists and zeros", everywhere(hollow), false, 0],
  ])("%s", async (name, script, hard, most) => {
    notQuick();
    const { endToEnd, stepsRight } = summarize(await run({ model: scripted(script, { hard }), docs: 200, hard }));
    expect(endToEnd.rate).toBeLessThanOrEqual(most);
    const row = methodology.split("\n").find((line) => line.startsWith(`| ${name}`));
    expect(row.replace(/ +/g, " ")).toContain(`| ${endToEnd.passed} of 200 | ${stepsRight.count} of 1600 |`);
  });
});

test.each(["text", "native"])("the tool's real results reach the next step (%s tools)", async (tools) => {
  const { records, summary } = await graded(mock(), { tools, chain: expenseChain({ rates: { EUR: 1.2345 } }) });
  const prompt = records.find((record) => record.type === "call" && record.step === "convert_amounts").messages[1]
    .content;
  expect(prompt).toContain("EUR rate: 1.2345");
  expect(summary.endToEnd.passed).toBe(1);
});
