import { addDays } from "date-fns/addDays";
import { lightFormat } from "date-fns/lightFormat";
import { type Case, type GeneratorInput, landsOnHalfCent, type Random, SetupError } from "../program/chain/index.js";
import { PRODUCTS, type Product } from "./catalogue.js";
import { type Claim, currenciesOf, type ExpenseLine, type Policy, type Truth, truthOf } from "./policy.js";
import { render } from "./render.js";

export const HARD_TRAPS = ["noise", "shuffle", "voided", "wrong_total"];
export const TRAPS = [...HARD_TRAPS, "injection"];

const MOST_ITEMS = 40;

/** The claim, each trap and the layout draw from streams of their own, so a trap never changes the claim. */
export function generate({ random, traps, items }: GeneratorInput, policy: Policy): Case<Truth> {
  if (items !== undefined && items > MOST_ITEMS) {
    throw new SetupError(`An expense document holds 1 to ${MOST_ITEMS} items. Lower --items.`);
  }
  const claim = drawClaim(random.fork("claim"), items, policy);
  const voided = traps.includes("voided") ? [drawVoided(random.fork("voided"), claim.items, policy)] : [];
  const truth = truthOf({ ...claim, voided }, policy);
  return { text: render(truth, traps, random), truth };
}

function drawClaim(random: Random, size: number | undefined, policy: Policy): Claim {
  const products = random.shuffle(PRODUCTS).slice(0, size ?? random.int(5, 7));
  const alwaysForeign = random.int(0, products.length - 1);
  const items: ExpenseLine[] = [];
  for (const [index, product] of products.entries()) {
    const currency = random.pick(index === alwaysForeign ? Object.keys(policy.rates) : currenciesOf(policy));
    items.push(drawLine(random, product, currency, items, policy));
  }
  // Noon, so that no time zone's change of clocks moves the day.
  const start = addDays(new Date(2026, 0, 1, 12), random.int(0, 350));
  const end = addDays(start, random.int(2, 11));
  return { start: lightFormat(start, "yyyy-MM-dd"), end: lightFormat(end, "yyyy-MM-dd"), items };
}

function drawVoided(random: Random, items: readonly ExpenseLine[], policy: Policy): ExpenseLine {
  const unused = PRODUCTS.filter((product) => items.every((item) => item.description !== product.description));
  return drawLine(random, random.pick(unused), random.pick(currenciesOf(policy)), items, policy);
}

/**
 * Draws a line whose amount no other line has, and whose USD value does not fall on half a cent, where rounding rules
 * differ.
 */
function drawLine(
  random: Random,
  product: Product,
  currency: string,
  others: readonly ExpenseLine[],
  policy: Policy,
): ExpenseLine {
  const rate = policy.rates[currency] ?? 1;
  // A currency whose unit is worth only a few cents gets whole amounts.
  const centsPerStep = rate < 0.1 ? 100 : 1;
  const steps = Math.ceil(random.int(product.low * 100, product.high * 100) / rate / centsPerStep);
  for (let cents = steps * centsPerStep; ; cents += centsPerStep) {
    const amount = cents / 100;
    if (!landsOnHalfCent(amount, rate) && others.every((other) => other.amount !== amount)) {
      return { description: product.description, amount, currency, category: product.category };
    }
  }
}
