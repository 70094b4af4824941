import { type Chain, defineChain } from "../program/chain/index.js";
import { generate, HARD_TRAPS, TRAPS } from "./generate.js";
import { type ExpenseOptions, policyOf } from "./policy.js";
import { categorize } from "./steps/categorize.js";
import { convertAmounts } from "./steps/convert-amounts.js";
import { extractDates } from "./steps/extract-dates.js";
import { extractItems } from "./steps/extract-items.js";
import { finalSummary } from "./steps/final-summary.js";
import { policyCheck } from "./steps/policy-check.js";
import { requestRates } from "./steps/request-rates.js";
import { sumCategories } from "./steps/sum-categories.js";
import { drafting, truthFile } from "./truth-file.js";

/** The built-in chain: eight steps from a reimbursement request to its dates, USD total and policy flags. */
export function expenseChain(options: ExpenseOptions = {}): Chain {
  const policy = policyOf(options);
  return defineChain({
    name: "expense",
    version: "1",
    generate: (input) => generate(input, policy),
    traps: TRAPS,
    hardTraps: HARD_TRAPS,
    trapKeys: ["voided"],
    truthFile: truthFile(policy),
    drafting: drafting(policy),
  })
    .step(extractDates)
    .step(extractItems(policy))
    .step(categorize)
    .step(requestRates(policy))
    .step(convertAmounts)
    .step(sumCategories)
    .step(policyCheck(policy))
    .step(finalSummary);
}
