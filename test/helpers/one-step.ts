import { defineChain } from "../../src/index.js";
import { graded } from "./agents.js";

/** A chain of one step named `only`, on one document. */
export const oneStep = (step, definition = {}) =>
  defineChain({ name: "one", cases: [{ text: "A document.", truth: null }], ...definition }).step({
    name: "only",
    input: (document) => document,
    instructions: "Read it.",
    ...step,
  });

/** A model that gives every call the same reply: text, a value to write as JSON, or `{ reply }`. */
export function saying(said) {
  const requests = [];
  const chat = async (request) => {
    requests.push(request);
    return said.reply ?? { text: typeof said === "string" ? said : JSON.stringify(said), seconds: 1 };
  };
  return { name: "fixed", requests, chat };
}

/** The logged attempt of a one-step chain at one reply. */
export async function attemptAt(step, said, options = {}) {
  const { record } = await graded(saying(said), { chain: oneStep(step), ...options });
  return record("only").attempts.at(-1);
}
