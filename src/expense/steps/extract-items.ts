import { z } from "zod";
import { amountsIn, defineStep, linesIn, money, numbersIn, textKey } from "../../program/chain/index.js";
import { currenciesOf, type Policy, type Truth } from "../policy.js";
import { SYMBOLS } from "../render.js";
import type { Item } from "./answers.js";
import { compareItems } from "./compare-items.js";

/**
 * A small model lists a line that it is told to leave out, but can say what kind of line it is, and code then leaves it out.
 * Having just copied the line's last word, it less often takes an expense for voided.
 */
const aboutLine = z.object({
  last: z.string().describe("last word"),
  kind: z.enum(["expense", "voided", "total"]).describe("kind"),
});

/** What each line is, and the items that it gives. An item that no line names is counted to the first. */
function byLine(items: readonly Item[], lines: readonly string[]): (z.infer<typeof aboutLine> & { items: Item[] })[] {
  const places = items.map(({ description, amount }) =>
    lines.findIndex((line) => textKey(line).includes(textKey(description)) && amountsIn(line).has(Math.abs(amount))),
  );
  return lines.map((line, at) => {
    const own = items.filter((_item, index) => Math.max(0, places[index] ?? 0) === at);
    const last = line.slice(line.lastIndexOf(" ") + 1);
    if (own.length > 0) return { last, kind: "expense", items: own };
    return { last, kind: last === "VOIDED" ? "voided" : "total", items: [] };
  });
}

export function extractItems(policy: Policy) {
  const currencies = currenciesOf(policy);
  const marks = currencies.flatMap((code) => [code, SYMBOLS[code] ?? code]);
  const pricedLines = (document: string): string[] => {
    const lines = linesIn(document).filter((line) => marks.some((mark) => line.includes(mark)));
    return lines.length > 0 ? lines : [document];
  };
  const howToCopy = [
    "Copy each description and amount exactly, without thousands separators.",
    `Give each its currency code: ${currencies.map((code) => (SYMBOLS[code] ? `${code} for ${SYMBOLS[code]}` : code)).join(", ")}`,
  ].join("\n");
  const item = z.object({
    description: z.string().describe("description"),
    amount: money,
    currency: z.enum(currencies).describe("code"),
  });
  return defineStep({
    name: "extract_items",
    input: (document) => document,
    instructions: `List every priced line, but no VOIDED line or total. ${howToCopy}`,
    schema: z.object({ items: z.array(item).min(1) }),
    // `voided` is not part of the answer. The comparison uses it to name the mistake of listing a voided line.
    expect: (_document, { items, voided }: Truth) => ({ items, voided }),
    compare: compareItems,
    candidates: (document) => ({ amount: numbersIn(document) }),
    split: {
      pieces: pricedLines,
      instructions: `Copy the last word of the line, and say what kind of line it is: voided if it is marked VOIDED, total if it is the claim's total, and otherwise expense. List the item of an expense. ${howToCopy}`,
      schema: aboutLine.extend({ items: z.array(item) }),
      merge: (answers) => ({ items: answers.flatMap((line) => (line.kind === "expense" ? line.items : [])) }),
      parts: ({ items }, document) => byLine(items, pricedLines(document)),
    },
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
