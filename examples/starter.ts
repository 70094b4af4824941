// A small chain to start from: read an order, price it, and choose its shipping.
import { defineChain, z } from "chaingrade";

const PRODUCTS = ["notebook", "lamp", "mug", "poster", "backpack", "candle"];
const FREE_SHIPPING_FROM = 90;

export default defineChain({
  name: "orders",
  // Draw only from `random`, so that a seed and an id always give the same document.
  generate({ random }) {
    const product = random.pick(PRODUCTS);
    const quantity = random.int(2, 9);
    const price = random.int(4, 35);
    const text = random.pick([
      `Hello, please send ${quantity} ${product}s at $${price} each.`,
      `Your ${product} is listed at $${price}. I would like ${quantity} of them.`,
    ]);
    // The agent reads `text`. Only the grader sees `truth`.
    return { text, truth: { product, quantity, price } };
  },
})
  .step({
    name: "read_order",
    // `input` is all that the agent may know at this step.
    input: (document) => document,
    instructions: "Read the order: its product, the quantity, and the price of one in dollars.",
    schema: z.object({ product: z.enum(PRODUCTS), quantity: z.int(), price: z.number() }),
    // This step takes reading, so its right answer comes from the truth.
    expect: (_input, truth) => truth,
  })
  .step({
    name: "price_order",
    // `answers` holds the agent's own earlier answers, wrong ones too.
    input: (_document, answers) => answers.read_order,
    instructions: "Multiply the quantity by the price.",
    data: ({ quantity, price }) => `Quantity: ${quantity}\nPrice: ${price}`,
    schema: z.object({ total: z.number() }),
    // This answer follows from the input, so an earlier mistake is not charged again here.
    compute: ({ quantity, price }) => ({ total: quantity * price }),
    compare: { money: true },
  })
  .step({
    name: "confirm",
    input: (_document, answers) => ({ product: answers.read_order.product, total: answers.price_order.total }),
    instructions: `Copy the product and the total. Shipping is free if the total is ${FREE_SHIPPING_FROM} or more.`,
    schema: z.object({ product: z.enum(PRODUCTS), total: z.number(), free_shipping: z.boolean() }),
    // A document passes when the last answer is a perfect agent's, so carry into it all that matters.
    compute: ({ product, total }) => ({ product, total, free_shipping: total >= FREE_SHIPPING_FROM }),
    compare: { money: true },
  });
