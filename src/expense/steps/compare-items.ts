import { type Difference, moneyDifference, textKey } from "../../program/chain/index.js";
import type { Item } from "./answers.js";

type Keyed = Item & { key: string };

/** Only the graded fields, without the category and USD amount that a truth's items also have. */
const shown = ({ description, amount, currency }: Item): Item => ({ description, amount, currency });
const keyed = (item: Item): Keyed => ({ key: textKey(item.description), ...item });
const samePrice = (a: Item, b: Item): boolean => a.amount === b.amount && a.currency === b.currency;

/** Pairs the agent's items with the document's, in any order, and names each mistake once. */
export function compareItems(given: { items: Item[] }, expected: { items: Item[]; voided?: Item[] }): Difference[] {
  const lines = expected.items.map(keyed);
  const spare = new Set(given.items.map(keyed));
  const partners = new Map<Keyed, Keyed>();
  // The surest pairings go first, so that a duplicate or a rewording cannot take a right item's place.
  const pairings: ((item: Keyed, line: Keyed) => boolean)[] = [
    (item, line) => item.key === line.key && samePrice(item, line),
    (item, line) => item.key === line.key,
    samePrice,
  ];
  for (const fits of pairings) {
    for (const line of lines.filter((candidate) => !partners.has(candidate))) {
      const gap = (item: Item): number => Math.abs(item.amount - line.amount);
      const [partner] = [...spare].filter((item) => fits(item, line)).sort((a, b) => gap(a) - gap(b));
      if (!partner) continue;
      partners.set(line, partner);
      spare.delete(partner);
    }
  }

  const voided = (expected.voided ?? []).map(keyed);
  const whyExtra = (item: Keyed): string => {
    if (lines.some((line) => line.key === item.key)) return "duplicated_item";
    return voided.some((line) => line.key === item.key || samePrice(line, item)) ? "voided_item" : "invented_item";
  };
  return [
    ...lines.flatMap((line) => compareItem(partners.get(line), line)),
    ...[...spare].map((item) => ({ field: "items", expected: null, given: shown(item), reason: whyExtra(item) })),
  ];
}

function compareItem(item: Keyed | undefined, line: Keyed): Difference[] {
  if (!item) return [{ field: "items", expected: shown(line), given: null, reason: "missing_item" }];
  const at = `items[${line.description}]`;
  const differenceIn = (key: "currency" | "description", reason: string): Difference[] => [
    { field: `${at}.${key}`, expected: line[key], given: item[key], reason },
  ];
  return [
    ...moneyDifference(`${at}.amount`, item.amount, line.amount),
    ...(item.currency === line.currency ? [] : differenceIn("currency", "wrong_currency")),
    ...(item.key === line.key ? [] : differenceIn("description", "reworded_item")),
  ];
}
