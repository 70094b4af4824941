import { z } from "zod";
import { defineStep } from "../../program/chain/index.js";
import { type ClaimFigures, judge, type Policy } from "../policy.js";
import type { Seen } from "./answers.js";

export function figuresOf(
  _document: string,
  answers: Seen<"extract_dates" | "convert_amounts" | "sum_categories">,
): ClaimFigures {
  return {
    ...answers.extract_dates,
    amounts: answers.convert_amounts.items.map((item) => item.usd),
    meals: answers.sum_categories.totals.meals ?? 0,
    total: answers.sum_categories.grand_total,
  };
}

export function figuresData({ start, end, amounts, meals, total }: ClaimFigures): string {
  return `Total: ${total}\nItems: ${amounts.join(", ")}\nMeals: ${meals}\nStart: ${start}\nEnd: ${end}`;
}

export function policyCheck(policy: Policy) {
  const { total, item, meals, days } = policy.limits;
  return defineStep({
    name: "policy_check",
    input: figuresOf,
    instructions: [
      "Run these four checks on the figures.",
      `total_over_limit: total over ${total}`,
      `item_over_limit: any item over ${item}`,
      `meals_over_limit: meals over ${meals}`,
      `trip_too_long: end minus start over ${days} days`,
    ].join("\n"),
    data: figuresData,
    schema: z.object({
      total_over_limit: z.boolean(),
      item_over_limit: z.boolean(),
      meals_over_limit: z.boolean(),
      trip_too_long: z.boolean(),
    }),
    compute: (figures) => judge(figures, policy),
  });
}
