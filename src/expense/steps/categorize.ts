import { defineStep, textKey } from "../../program/chain/index.js";
import type { Truth } from "../policy.js";
import { byId, categories, checkIds, type Item, numberedItems, type Seen } from "./answers.js";

/** One line an item, whatever its description holds. */
export function itemLines(items: readonly (Item & { id: number })[]): string {
  return items.map(({ id, description }) => `${id}. ${description.replace(/\s+/g, " ")}`).join("\n");
}

const MEANINGS = [
  "meals: food and drink",
  "lodging: places to sleep",
  "transport: fares, flights, vehicles",
  "supplies: office goods and equipment",
  "other: fees, services, insurance",
].join("\n");

const fieldOf = ({ id }: { id: number }): string => `items[id ${id}].category`;

export const categorize = defineStep({
  name: "categorize",
  input: (_document, answers: Seen<"extract_items">) => numberedItems(answers),
  instructions: `Give one entry for each numbered expense, with one of these categories.\n${MEANINGS}`,
  data: itemLines,
  schema: categories,
  validate: (answer, items) => checkIds(answer.items, items.length),
  split: {
    pieces: (items) => items.map(({ description }) => description),
    instructions: `Give the expense one of these categories.\n${MEANINGS}`,
    schema: categories.shape.items.element.pick({ category: true }),
    merge: (answers, items) => ({
      items: answers.map((answer, at) => ({ id: at + 1, description: items[at]?.description ?? "", ...answer })),
    }),
  },
  expect(items, truth: Truth) {
    const lines = [...truth.items, ...(truth.voided ?? [])].map((line) => ({
      key: textKey(line.description),
      ...line,
    }));
    return {
      items: items.map(({ id, description, amount, currency }) => {
        const key = textKey(description);
        const named = lines.filter((line) => line.key === key);
        // A reworded item is still known by its price, so a harmless rewording does not cost the document.
        const priced = (named.length > 0 ? named : lines).filter(
          (line) => line.amount === amount && line.currency === currency,
        );
        const category = (priced[0] ?? named[0])?.category ?? "other";
        const isKnown = named.length > 0 || new Set(priced.map((line) => line.category)).size === 1;
        return { id, description, category, ...(!isKnown && { anyCategory: true }) };
      }),
    };
  },
  compare(given, expected) {
    const answers = byId(given.items);
    return expected.items.flatMap((item) => {
      const category = answers.get(item.id)?.category;
      if (category === item.category || "anyCategory" in item) return [];
      return [{ field: fieldOf(item), expected: item.category, given: category, reason: "wrong_category" }];
    });
  },
  ungraded: ({ items }) => items.filter((item) => "anyCategory" in item).map(fieldOf),
});
