import { defineChain, z } from "../../src/index.js";

/** Two steps that any test can answer by eye: a note says "3 boxes", and the second step doubles the count. */
export const notesChain = (definition = {}) =>
  defineChain({
    name: "notes",
    generate: ({ random }) => {
      const n = random.int(1, 9999);
      return { text: `${n} boxes`, truth: n };
    },
    ...definition,
  })
    .step({
      name: "count",
      input: (document) => document,
      instructions: "Count the boxes.",
      schema: z.object({ n: z.number() }),
      expect: (_text, n) => ({ n }),
    })
    .step({
      name: "double",
      input: (_document, { count }) => count,
      instructions: "Double n.",
      schema: z.object({ n: z.number() }),
      expect: ({ n }) => ({ n: n * 2 }),
    });

/** A model for that chain, which sees no truth. `say(request, right)` may give another reply. */
export function counter(name = "counter", say = () => undefined, digest = undefined) {
  const requests = [];
  return {
    name,
    requests,
    describe: async () => ({ digest }),
    async chat(request) {
      requests.push(request);
      const { step, role } = request.tag;
      const n = Number(
        /\d+/.exec(request.messages.findLast((one) => one.role === "user" && /\d/.test(one.content)).content),
      );
      const right = role === "verifier" ? { reason: "fine", verdict: "pass" } : { n: step === "count" ? n : n * 2 };
      const said = say(request, right) ?? right;
      return {
        text: typeof said === "string" ? said : JSON.stringify(said),
        promptTokens: 10,
        outputTokens: 5,
        seconds: 1,
      };
    },
  };
}
