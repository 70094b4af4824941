// The chain that the search benchmark optimizes. Its prompts are simple enough for a script to answer.
import { defineChain, defineStep, z } from "chaingrade";

type Order = Record<string, number>;

const reader = (field: string) =>
  defineStep({
    name: field,
    input: (document) => document,
    instructions: `Copy the order's ${field}.`,
    schema: z.object({ value: z.int() }),
    expect: (_document, order: Order) => ({ value: order[field] }),
  });

export default defineChain<Order>({
  name: "orders",
  generate({ random }) {
    const truth = { quantity: random.int(1, 99), price: random.int(1, 999), postage: random.int(1, 99) };
    return { text: `Order: quantity ${truth.quantity}, price ${truth.price}, postage ${truth.postage}.`, truth };
  },
})
  .step(reader("quantity"))
  .step(reader("price"))
  .step(reader("postage"))
  .step({
    name: "total",
    input: (_document, { quantity, price, postage }) => [quantity.value, price.value, postage.value],
    instructions: "Multiply the first two numbers, and add the third.",
    schema: z.object({ total: z.int() }),
    compute: ([quantity, price, postage]) => ({ total: quantity * price + postage }),
  });
