// The starter agent on generated tickets, of which a search can have as many as it needs. `chaingrade demo` runs it.
import { defineAgent } from "chaingrade";
import starter from "./starter.js";

const ITEMS = ["Kettle", "Mug", "Teapot", "Boots", "Candle", "Scarf", "Lamp", "Towel"];

export default defineAgent({
  ...starter.definition,
  generate({ random }) {
    const items = Array.from({ length: random.int(1, 3) }, () => ({
      name: random.pick(ITEMS),
      price: random.int(5, 90),
      isSealed: random.next() < 0.7,
    }));
    const lines = items.map(
      ({ name, price, isSealed }) => `- ${name}, $${price}, ${isSealed ? "still sealed" : "opened"}`,
    );
    const refund = items.reduce((sum, { price, isSealed }) => sum + (isSealed ? price : 0), 0);
    return { text: ["Please refund these.", ...lines].join("\n"), truth: { intent: "refund", refund } };
  },
});
