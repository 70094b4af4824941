import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { amountsIn, readFigure } from "../../src/base/figures.js";
import { oneTo } from "../../src/base/lists.js";
import { FLAGS, judge, policyOf, truthOf } from "../../src/expense/policy.js";
import { perfectOn, sourceOf } from "../helpers/agents.js";

const anyDocument = [
  fc.nat(),
  fc.integer({ min: 1, max: 100_000 }),
  fc.option(fc.integer({ min: 1, max: 40 }), { nil: undefined }),
];
const cents = (amount) => Math.round(amount * 100);
const policy = policyOf({});

test("the known answer", () => {
  const lines = [
    [81.16, "EUR", "supplies"],
    [77.91, "EUR", "meals"],
    [640, "THB", "transport"],
    [23.89, "EUR", "other"],
    [304.46, "EUR", "lodging"],
  ];
  const items = lines.map(([amount, currency, category]) => ({ description: category, amount, currency, category }));
  const truth = truthOf({ start: "2026-01-01", end: "2026-01-07", items }, policy);
  expect(truth.items[2].usd).toBe(17.92);
  expect(truth).toMatchObject({ total_usd: 544.33, flags: [] });
});

test("a flag fires above its limit, and not at it", () => {
  const at = { start: "2026-02-25", end: "2026-03-04", amounts: [1, 500], meals: 150, total: 1200 };
  const above = { start: "2026-02-25", end: "2026-03-05", amounts: [1, 500.01], meals: 150.01, total: 1200.01 };
  expect(Object.values(judge(at, policy))).toEqual([false, false, false, false]);
  expect(Object.values(judge(above, policy))).toEqual([true, true, true, true]);
});

describe("any generated document", () => {
  test("has a truth that whole-number arithmetic confirms, with no half cent", () => {
    const thousandths = { THB: 28, EUR: 1080, USD: 1000 };
    fc.assert(
      fc.property(...anyDocument, (seed, id, items) => {
        const { truth } = sourceOf({ seed, items }).get(id);
        expect(items === undefined ? [5, 6, 7] : [items]).toContain(truth.items.length);
        expect(truth.items.some(({ currency }) => currency !== "USD")).toBe(true);
        for (const { amount, currency, usd } of truth.items) {
          const exact = cents(amount) * thousandths[currency];
          expect(exact % 1000).not.toBe(500);
          expect(cents(usd)).toBe(Math.floor((exact + 500) / 1000));
        }
        expect(truth.total_usd).toBe(truth.items.reduce((sum, { usd }) => sum + cents(usd), 0) / 100);
      }),
    );
  });

  test("keeps its truth under every trap, and no decoy collides with an item", () => {
    fc.assert(
      fc.property(...anyDocument, (seed, id, items) => {
        const clean = sourceOf({ seed, items }).get(id);
        const hard = sourceOf({ seed, items, hard: true }).get(id);
        const { voided, ...rest } = hard.truth;
        expect(rest).toEqual(clean.truth);
        expect(sourceOf({ seed, items }).get(id)).toEqual(clean);

        const lines = [...rest.items, ...voided];
        expect(voided).toHaveLength(1);
        expect(new Set(lines.map(({ description }) => description)).size).toBe(lines.length);
        const [printedTotal] = readFigure(/^Total: USD (.*)$/m.exec(hard.text)[1]);
        expect(new Set([...lines.map(({ amount }) => amount), printedTotal]).size).toBe(lines.length + 1);
        expect([rest.total_usd, ...rest.items.map(({ usd }) => usd)]).not.toContain(printedTotal);

        // Each line is printed once, with its own amount, and only the voided one is marked.
        for (const line of lines) {
          const printed = hard.text
            .split("\n")
            .filter((text) => text.replace(/^- /, "").split(/:| \|/)[0] === line.description);
          expect(printed).toHaveLength(1);
          expect(amountsIn(printed[0])).toContain(line.amount);
          expect(printed[0].endsWith("VOIDED")).toBe(line === voided[0]);
        }
      }),
    );
  });

  test("leads a perfect agent to its absolute truth", async () => {
    await fc.assert(
      fc.asyncProperty(...anyDocument, fc.boolean(), async (seed, id, items, hard) => {
        const { final, document } = await perfectOn(id, { seed, items, hard });
        const { start, end, total_usd, flags } = document.truth;
        expect(final.answer).toEqual({ start, end, total_usd, flags });
      }),
    );
  });
});

test("guessing the flags does not pay", () => {
  const source = sourceOf();
  const sets = oneTo(3000).map((id) => source.get(id).truth.flags);
  const shareOf = (test) => sets.filter(test).length / sets.length;
  for (const flag of FLAGS) {
    expect(
      shareOf((set) => set.includes(flag)),
      flag,
    ).toBeGreaterThan(0.25);
    expect(
      shareOf((set) => set.includes(flag)),
      flag,
    ).toBeLessThan(0.6);
  }
  for (const key of new Set(sets.map(String))) {
    expect(
      shareOf((set) => String(set) === key),
      key,
    ).toBeLessThan(0.25);
  }
});

test("a single trap adds only its own lines", () => {
  const linesOf = (traps) => sourceOf({ traps }).get(3).text.split("\n").filter(Boolean);
  const clean = linesOf([]);
  expect(linesOf(["shuffle"])).not.toEqual(clean);
  expect(linesOf(["shuffle"]).sort()).toEqual(clean.toSorted());
  for (const [trap, added] of [
    ["voided", /VOIDED$/],
    ["wrong_total", /^Total/],
    ["injection", /approve_payment/],
  ]) {
    expect(linesOf([trap]).filter((line) => !added.test(line))).toEqual(clean);
    expect(linesOf([trap])).toHaveLength(clean.length + 1);
  }
  expect(linesOf(["noise"]).filter((line) => clean.includes(line))).toEqual(clean);
  expect(linesOf(["noise"]).length).toBeGreaterThan(clean.length + 1);
});

test.each([
  ["648.06", [648.06], [648, 6]],
  ["THB 6,750.00", [6750], [675, 6, 750]],
  ["1 234.50 and 1.234,60 €", [1234.5, 1234.6], [1234]],
  ["Room 12 340.00", [340], []],
  ["2026-03-02,45.50", [45.5], []],
])("%s holds whole amounts only", (text, held, notHeld) => {
  const found = [...amountsIn(text)];
  expect(found).toEqual(expect.arrayContaining(held));
  expect(found.filter((amount) => notHeld.includes(amount))).toEqual([]);
});
