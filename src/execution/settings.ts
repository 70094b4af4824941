import { z } from "zod";
import { numberFrom, wholeNumber } from "../base/settings.js";

export const budgetSettings = z.object({
  /** In seconds. */
  maxTime: numberFrom(0.001, 2_000_000).optional(),
  maxCalls: wholeNumber(1, Number.MAX_SAFE_INTEGER).optional(),
  maxTotalTokens: wholeNumber(1, Number.MAX_SAFE_INTEGER).optional(),
});

export type Budgets = z.output<typeof budgetSettings>;
