import { z } from "zod";
import { amountsIn, type Drafting, listed, money, readDate, readFigure } from "../program/chain/index.js";
import { CATEGORIES, type Claim, currenciesOf, type Policy, type Truth, truthOf } from "./policy.js";
import { SYMBOLS } from "./render.js";

const tidy = (change: (text: string) => string) => (value: unknown) =>
  typeof value === "string" ? change(value.trim()) : value;
const mustBe = (allowed: string) => ({
  error: ({ input }: { input?: unknown }) =>
    input === undefined ? `is missing. Give ${allowed}` : `${JSON.stringify(input)} is not ${allowed}`,
});

/** The day as YYYY-MM-DD. A text that has a short year, or can mean two days as 03/04/2026 does, is left to be refused. */
function isoDateOf(text: string): string {
  const [only = text, other] = new Set(readDate(text).values());
  return other === undefined && /\d{4}/.test(text) ? only : text;
}

const date = z.preprocess(tidy(isoDateOf), z.iso.date(mustBe("a calendar date as YYYY-MM-DD")));

const amount = z.union([z.number(), z.string()], mustBe("a number such as 1234.50")).transform((written, context) => {
  const [, minus, figure] = /^([-−])?(\d[\d.,'’\s]*)$/.exec(String(written).trim()) ?? [];
  const [value, otherValue] = figure === undefined ? [] : readFigure(figure);
  if (value !== undefined && otherValue === undefined && money.parse(value) === value) return minus ? -value : value;
  const fault = otherValue === undefined ? "is not an amount to the cent" : `could be ${value} or ${otherValue}`;
  context.addIssue(`${JSON.stringify(written)} ${fault}. Write a plain number, such as 1234.50`);
  return z.NEVER;
});

/** A truth as people write it. USD amounts, the total and the flags are computed, whatever the file says of them. */
export function truthFile(policy: Policy): z.ZodType<Truth> {
  const currencies = currenciesOf(policy);
  const codeOf = (text: string): string =>
    Object.keys(SYMBOLS).find((code) => SYMBOLS[code] === text) ?? text.toUpperCase();
  const line = z.object({
    description: z.string(mustBe("text")).trim().min(1, "is empty. Copy it from the document"),
    amount,
    currency: z.preprocess(
      tidy(codeOf),
      z.enum(
        currencies,
        mustBe(`${listed(currencies, "or")}. For other currencies, give --chain a file with expenseChain({ rates })`),
      ),
    ),
    category: z.preprocess(
      tidy((text) => text.toLowerCase()),
      z.enum(CATEGORIES, mustBe(listed(CATEGORIES, "or"))),
    ),
  });
  const lines = z.array(line, mustBe("a list of items"));
  return z
    .object(
      { start: date, end: date, items: lines.min(1, "is empty. List the document's items"), voided: lines.nullish() },
      mustBe("an object with start, end and items"),
    )
    .refine(({ start, end }) => !(Date.parse(`${start}T00:00Z`) > Date.parse(`${end}T00:00Z`)), {
      path: ["end"],
      error: "is before the start. Check both dates",
    })
    .transform(({ voided, ...claim }) => truthOf({ ...claim, voided: voided ?? [] }, policy));
}

export function drafting(policy: Policy): Drafting {
  const line = z.object({
    description: z.string(),
    amount: money,
    currency: z.enum(currenciesOf(policy)),
    category: z.enum(CATEGORIES),
  });
  return {
    instructions:
      "Give the trip's start and end dates, and every expense of the claim, but no VOIDED line or total. Copy each description and amount exactly, without thousands separators.",
    schema: z.object({ start: z.iso.date(), end: z.iso.date(), items: z.array(line) }),
    doubts({ items }: Claim, text) {
      const printed = amountsIn(text);
      const strays = items.filter((item) => !printed.has(Math.abs(item.amount)));
      return strays.map((item) => `The amount ${item.amount} of "${item.description}" is not in the text.`);
    },
  };
}
