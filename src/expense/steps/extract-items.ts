import { z } from "zod";
import { amountsIn, defineStep, money, numbersIn } from "../../program/chain/index.js";
import { currenciesOf, type Policy, type Truth } from "../policy.js";
import { SYMBOLS } from "../render.js";
import { compareItems } from "./compare-items.js";

export function extractItems(policy: Policy) {
  const currencies = currenciesOf(policy);
  const item = z.object({
    description: z.string().describe("description"),
    amount: money,
    currency: z.enum(currencies).describe("code"),
  });
  return defineStep({
    name: "extract_items",
    input: (document) => document,
    instructions: [
      "List every priced line, but no VOIDED line or total. Copy each description and amount exactly, without thousands separators.",
      `Give each its currency code: ${currencies.map((code) => (SYMBOLS[code] ? `${code} for ${SYMBOLS[code]}` : code)).join(", ")}`,
    ].join("\n"),
    schema: z.object({ items: z.array(item).min(1) }),
    // `voided` is not part of the answer. The comparison uses it to name the mistake of listing a voided line.
    expect: (_document, { items, voided }: Truth) => ({ items, voided }),
    compare: compareItems,
    candidates: (document) => ({ amount: numbersIn(document) }),
    guard({ items }, document) {
      const printed = amountsIn(document);
      const stray = items.find(({ amount }) => !printed.has(Math.abs(amount)));
      return (
        stray && `The amount ${stray.amount} for "${stray.description}" is not in the claim. Copy it digit for digit.`
      );
    },
    fuse: (document) => document,
  });
}
