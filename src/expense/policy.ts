import { z } from "zod";
import { addMoney, convertMoney, daysBetween, SetupError } from "../program/chain/index.js";

export const CATEGORIES = ["meals", "lodging", "transport", "supplies", "other"] as const;
export type Category = (typeof CATEGORIES)[number];

export const FLAGS = ["total_over_limit", "item_over_limit", "meals_over_limit", "trip_too_long"] as const;
export type Flag = (typeof FLAGS)[number];

export interface Policy {
  /** USD per unit of each currency other than USD. */
  rates: Record<string, number>;
  /** All are in USD except `days`. A flag fires above its limit, never at it. */
  limits: { total: number; item: number; meals: number; days: number };
}

/** Adds to the default rates and limits, or replaces single ones. */
export interface ExpenseOptions {
  rates?: Policy["rates"];
  limits?: Partial<Policy["limits"]>;
}

const limit = (fallback: number) => z.number().nonnegative().default(fallback);
const options = z.strictObject({
  rates: z.record(z.string(), z.number().positive()).default({}),
  limits: z.strictObject({ total: limit(1200), item: limit(500), meals: limit(150), days: limit(7) }).prefault({}),
});

export function policyOf(given: ExpenseOptions): Policy {
  const parsed = options.safeParse(given);
  if (!parsed.success) {
    const form = "{ rates: { GBP: 1.27 }, limits: { total, item, meals, days } }";
    throw new SetupError(`expenseChain() takes ${form}.\n${z.prettifyError(parsed.error)}`);
  }
  const rates: Policy["rates"] = { THB: 0.028, EUR: 1.08 };
  for (const [code, rate] of Object.entries(parsed.data.rates)) {
    if (!/^[a-z]{3}$/i.test(code)) {
      throw new SetupError(`expenseChain(): "${code}" is not a three-letter currency code.`);
    }
    if (code.toUpperCase() !== "USD") rates[code.toUpperCase()] = rate;
    else if (rate !== 1) throw new SetupError("expenseChain(): rates are USD per unit, so USD can only be 1.");
  }
  return { rates, limits: parsed.data.limits };
}

export function currenciesOf(policy: Policy): string[] {
  return [...Object.keys(policy.rates), "USD"];
}

/** The figures that the policy is judged on. */
export interface ClaimFigures {
  start: string;
  end: string;
  amounts: number[];
  meals: number;
  total: number;
}

export function judge({ start, end, amounts, meals, total }: ClaimFigures, { limits }: Policy): Record<Flag, boolean> {
  return {
    total_over_limit: total > limits.total,
    item_over_limit: amounts.some((amount) => amount > limits.item),
    meals_over_limit: meals > limits.meals,
    trip_too_long: daysBetween(start, end) > limits.days,
  };
}

export interface ExpenseLine {
  description: string;
  amount: number;
  currency: string;
  category: Category;
}

/** What a document says. The rest of its truth is computed. */
export interface Claim {
  start: string;
  end: string;
  items: ExpenseLine[];
  voided?: ExpenseLine[];
}

export interface Truth extends Claim {
  items: (ExpenseLine & { usd: number })[];
  total_usd: number;
  flags: Flag[];
}

export function truthOf({ start, end, items: lines, voided }: Claim, policy: Policy): Truth {
  const items = lines.map(({ description, amount, currency, category }) => {
    return { description, amount, currency, category, usd: convertMoney(amount, policy.rates[currency] ?? 1) };
  });
  const amounts = items.map((item) => item.usd);
  const meals = addMoney(items.filter((item) => item.category === "meals").map((item) => item.usd));
  const total = addMoney(amounts);
  const fired = judge({ start, end, amounts, meals, total }, policy);
  const flags = FLAGS.filter((flag) => fired[flag]);
  return { start, end, items, total_usd: total, flags, ...(voided?.length ? { voided } : {}) };
}
