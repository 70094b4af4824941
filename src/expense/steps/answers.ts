import { z } from "zod";
import { listed, money, type Problem } from "../../program/chain/index.js";
import { CATEGORIES, type Flag } from "../policy.js";

export const dates = z.object({ start: z.iso.date(), end: z.iso.date() });

export const categories = z.object({
  items: z.array(
    z.object({
      id: z.int().describe("id"),
      // Writing it before the category helps a model. It is neither required nor graded.
      description: z.string().catch("").describe("description"),
      category: z.enum(CATEGORIES).describe("category"),
    }),
  ),
});

export const conversions = z.object({ items: z.array(z.object({ id: z.int().describe("id"), usd: money })) });

const total = money.optional();
export const totals = z.object({
  // Strict, because an unknown key here is an unknown category.
  totals: z.strictObject({ meals: total, lodging: total, transport: total, supplies: total, other: total }),
  grand_total: money,
});

export interface Item {
  description: string;
  amount: number;
  currency: string;
}

/** What each step leaves for the later ones. */
interface ExpenseAnswers {
  extract_dates: z.output<typeof dates>;
  extract_items: { items: Item[] };
  categorize: z.output<typeof categories>;
  request_rates: { tool_calls: { result: { currency: string; usd_per_unit: number } | undefined }[] };
  convert_amounts: z.output<typeof conversions>;
  sum_categories: z.output<typeof totals>;
  policy_check: Record<Flag, boolean>;
}

/** The earlier answers that a step reads. */
export type Seen<Steps extends keyof ExpenseAnswers> = Pick<ExpenseAnswers, Steps>;

/** The items that `extract_items` gave, numbered from 1 in the model's order. */
export function numberedItems(answers: Seen<"extract_items">): (Item & { id: number })[] {
  return answers.extract_items.items.map((item, index) => ({ id: index + 1, ...item }));
}

export function byId<Entry extends { id: number }>(entries: readonly Entry[]): Map<number, Entry> {
  return new Map(entries.map((entry) => [entry.id, entry]));
}

/** An answer must hold each of the ids 1 to `count` once. */
export function checkIds(entries: readonly { id: number }[], count: number): Problem | undefined {
  const rule = `Give exactly one entry for each id from 1 to ${count}.`;
  const seen = new Set<number>();
  for (const { id } of entries) {
    if (id < 1 || id > count) {
      return { reason: "unknown_id", message: `"items" has id ${id}, but no such item exists. ${rule}` };
    }
    if (seen.has(id)) return { reason: "repeated_id", message: `"items" has id ${id} more than once. ${rule}` };
    seen.add(id);
  }
  const missing = Array.from({ length: count }, (_, index) => index + 1).filter((id) => !seen.has(id));
  if (missing.length === 0) return undefined;
  return { reason: "missing_id", message: `"items" lacks id ${listed(missing.slice(0, 10).map(String))}. ${rule}` };
}
