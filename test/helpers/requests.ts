import { measured } from "../../src/models/measured.js";

const FIXED = { topK: 40, topP: 0.9, minP: 0, repeatPenalty: 1, presencePenalty: 0, frequencyPenalty: 0 };

export const request = ({ sampling, ...rest } = {}) => ({
  messages: [
    { role: "system", content: "Be brief." },
    { role: "user", content: "Hello" },
  ],
  sampling: { temperature: 0, maxTokens: 50, context: 2048, think: false, ...FIXED, ...sampling },
  seed: 1,
  tag: { document: 1, epoch: 1, step: "any", role: "worker", n: 1 },
  ...rest,
});

/** One call, with no transport retry. */
export const ask = (model, options) => measured(model).chat(request(options), new AbortController().signal);
