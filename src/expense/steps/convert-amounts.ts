import { convertMoney, defineStep, moneyDifference } from "../../program/chain/index.js";
import { byId, checkIds, conversions, numberedItems, type Seen } from "./answers.js";

interface ConversionInput {
  items: { id: number; amount: number; currency: string }[];
  /** What the tool returned. */
  rates: Record<string, number>;
}

export function conversionInput(_document: string, answers: Seen<"extract_items" | "request_rates">): ConversionInput {
  const results = answers.request_rates.tool_calls.flatMap(({ result }) => result ?? []);
  return { items: numberedItems(answers), rates: Object.fromEntries(results.map((r) => [r.currency, r.usd_per_unit])) };
}

export function conversionData({ items, rates }: ConversionInput): string {
  return [
    ...Object.entries(rates).map(([currency, rate]) => `${currency} rate: ${rate}`),
    ...items.map(({ id, amount, currency }) => `id ${id}: ${amount} ${currency}`),
  ].join("\n");
}

export const convertAmounts = defineStep({
  name: "convert_amounts",
  input: conversionInput,
  instructions:
    "Convert every item to USD: amount times rate, rounded to the cent, halves up. USD amounts stay the same.",
  data: conversionData,
  schema: conversions,
  validate: (answer, { items }) => checkIds(answer.items, items.length),
  split: {
    pieces: ({ items, rates }) =>
      items.map(({ amount, currency }) => `${amount} ${currency}, at a rate of ${rates[currency] ?? 1}`),
    instructions: "Convert the amount to USD: amount times rate, rounded to the cent, halves up.",
    schema: conversions.shape.items.element.pick({ usd: true }),
    merge: (answers) => ({ items: answers.map((answer, at) => ({ id: at + 1, ...answer })) }),
  },
  compute: ({ items, rates }) => ({
    items: items.map(({ id, amount, currency }) => ({ id, usd: convertMoney(amount, rates[currency] ?? 1) })),
  }),
  compare(given, expected) {
    const answers = byId(given.items);
    return expected.items.flatMap(({ id, usd }) =>
      moneyDifference(`items[id ${id}].usd`, answers.get(id)?.usd ?? 0, usd),
    );
  },
  // This checks only what needs no arithmetic. A guard that did the arithmetic would amount to the `code` mitigation.
  guard(answer, { items }) {
    const answers = byId(answer.items);
    const changed = items.find(({ id, amount, currency }) => currency === "USD" && answers.get(id)?.usd !== amount);
    return changed && `Item ${changed.id} is already in USD, so its "usd" must stay ${changed.amount}.`;
  },
});
