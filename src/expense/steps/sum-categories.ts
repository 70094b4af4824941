import { addMoney, defineStep, moneyDifference } from "../../program/chain/index.js";
import { CATEGORIES } from "../policy.js";
import { byId, type Seen, totals } from "./answers.js";
import { conversionData, conversionInput } from "./convert-amounts.js";

type Earlier = Seen<"extract_items" | "categorize" | "request_rates" | "convert_amounts">;

export const sumCategories = defineStep({
  name: "sum_categories",
  input(_document, answers: Earlier) {
    const categorized = byId(answers.categorize.items);
    const items = answers.convert_amounts.items.toSorted((a, b) => a.id - b.id);
    return items.map(({ id, usd }) => ({ category: categorized.get(id)?.category, usd }));
  },
  instructions:
    "Calculate the total of each category (0 if it has none) and the grand_total of all amounts. Give only the results.",
  data: (items) => items.map(({ category, usd }) => `${category}: ${usd}`).join("\n"),
  schema: totals,
  compute(items) {
    const total = (chosen: typeof items): number => addMoney(chosen.map((item) => item.usd));
    const present = CATEGORIES.filter((category) => items.some((item) => item.category === category));
    const sums = present.map((category) => [category, total(items.filter((item) => item.category === category))]);
    return { totals: Object.fromEntries(sums), grand_total: total(items) };
  },
  compare: (given, expected) => [
    ...CATEGORIES.flatMap((key) => moneyDifference(`totals.${key}`, given.totals[key] ?? 0, expected.totals[key] ?? 0)),
    ...moneyDifference("grand_total", given.grand_total, expected.grand_total),
  ],
  guard(answer) {
    const added = addMoney(CATEGORIES.map((category) => answer.totals[category] ?? 0));
    if (added === answer.grand_total) return undefined;
    return `The category totals add up to ${added}, but "grand_total" is ${answer.grand_total}. They must be equal.`;
  },
  fuse(document, answers) {
    const categories = answers.categorize.items.map(({ id, category }) => `id ${id} is ${category}`);
    return [conversionData(conversionInput(document, answers)), ...categories].join("\n");
  },
});
