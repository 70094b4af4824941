import { defineChain, numbersIn, z } from "../../src/index.js";

const KINDS = { apple: "food", bread: "food", cheese: "food", drill: "tool", file: "tool", glue: "tool" };
const kind = z.enum(["food", "tool"]);
const thingsIn = (text) => /: (.*)\./.exec(text)[1].split(", ");

/** Three steps, of which the first declares candidates, the second pieces, and the third wants arithmetic. */
export const orders = (definition = {}) =>
  defineChain({
    name: "orders",
    generate({ random }) {
      const things = random.shuffle(Object.keys(KINDS)).slice(0, 3);
      const price = random.int(101, 99_999) / 100;
      return { text: `At ${price} each: ${things.join(", ")}.`, truth: { price } };
    },
    ...definition,
  })
    .step({
      name: "price",
      input: (text) => text,
      instructions: "Copy the price.",
      schema: z.object({ price: z.number() }),
      expect: (_text, { price }) => ({ price: Number(price) }),
      candidates: (text) => ({ price: numbersIn(text) }),
    })
    .step({
      name: "sort",
      input: thingsIn,
      instructions: "Sort the things.",
      schema: z.object({ kinds: z.array(kind) }),
      expect: (things) => ({ kinds: things.map((thing) => KINDS[thing]) }),
      split: {
        pieces: (things) => things,
        instructions: "Sort the thing.",
        schema: z.object({ kind }),
        merge: (answers) => ({ kinds: answers.map((answer) => answer.kind) }),
      },
    })
    .step({
      name: "bill",
      input: (_text, { price, sort }) => ({ ...price, units: 1 + sort.kinds.filter((one) => one === "tool").length }),
      instructions: "Multiply the price by the units.",
      schema: z.object({ due: z.number() }),
      expect: ({ price, units }) => ({ due: Math.round(price * units * 100) / 100 }),
      compare: { money: true },
    });

function rightAnswer({ messages, tag }) {
  const system = messages[0].content;
  const data = messages.findLast(({ role, content }) => role === "user" && !content.includes("Answer again")).content;
  if (tag.role === "verifier") return { reason: "fine", verdict: "pass" };
  if (tag.step === "price") return { price: Number(/At (\S+)/.exec(data)?.[1]) };
  if (system.includes("Sort the thing.")) return { kind: KINDS[data] };
  if (tag.step === "sort") return { kinds: JSON.parse(data).map((thing) => KINDS[thing]) };
  const { price, units } = JSON.parse(data);
  return { due: system.includes("calculator") ? `${price} * ${units}` : Math.round(price * units * 100) / 100 };
}

const SPOILT = { price: { price: 0.5 }, kinds: { kinds: [] }, kind: { kind: "none" }, due: { due: 0.5 } };

/** A model that answers the orders from its prompts alone, and wrongly wherever `errs(request)` says so. */
export function clerk(errs = () => false, name = "clerk") {
  const requests = [];
  async function chat(request) {
    const isWrong = request.tag.role === "worker" && errs(request);
    requests.push(request);
    const right = rightAnswer(request);
    return { text: JSON.stringify(isWrong ? SPOILT[Object.keys(right)[0]] : right), seconds: 1 };
  }
  return { name, requests, chat };
}
