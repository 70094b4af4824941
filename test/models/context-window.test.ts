import { describe, expect, test } from "vitest";
import { defineAgent, openai, z } from "../../src/index.js";
import { graded } from "../helpers/agents.js";
import { fakeServer, json } from "../helpers/fake-server.js";
import { ask } from "../helpers/requests.js";

/** A server that refuses a request if `refusal(body)` gives a status and a message. `onChat` sees the others. */
async function refusing(refusal, onChat, window) {
  const server = await fakeServer({
    docs: 1,
    routes: { "/v1/models": { data: [{ id: "fake", max_model_len: window }] } },
    onChat(call, response) {
      const [status, message] = refusal(call.body) || [];
      return status ? json(response, status, { object: "error", message }) : onChat?.(call);
    },
  });
  return openai({ model: "fake", host: server.host });
}

const isRetry = (body) => body.messages.length > 2;
const onlyAtRetry = ({ body, say }) => !isRetry(body) && say("No.");
/** This version of vLLM blames the prompt, even where only the longest reply does not fit. */
const BLAMES_THE_PROMPT =
  "This model's maximum context length is 5120 tokens. However, your request has 900 input tokens. Please reduce the length of the input messages.";

describe("a server that refuses a prompt whose longest reply would not fit", () => {
  test.each([
    [400, BLAMES_THE_PROMPT],
    [400, "This model's maximum context length is 5120 tokens. However, you requested 5696 tokens."],
    [
      400,
      "'max_tokens' or 'max_completion_tokens' is too large: 4796. This model's maximum context length is 5120 tokens and your request has 900 input tokens (4796 > 5120 - 900).",
    ],
    [
      400,
      "You passed 325 input tokens and requested 4796 output tokens. However, the model's context length is only 5120 tokens, resulting in a maximum input length of 324 tokens.",
    ],
    [
      400,
      "This model's maximum context length is 5120 tokens. However, you requested 4796 output tokens and your prompt contains at least 325 input tokens, for a total of at least 5121 tokens.",
    ],
    [400, "max_tokens=4796 cannot be greater than max_model_len=max_total_tokens=4096."],
    [400, "max_completion_tokens is too large: 4796.This model supports at most 4096 completion tokens."],
    [200, "Requested token count exceeds the model's maximum context length of 5120 tokens."],
    [422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 5120."],
  ])("is asked again with no limit: %d %s", async (status, message) => {
    const model = await refusing(
      (body) => (body.max_tokens ?? body.max_completion_tokens) && [status, message],
      ({ say }) => say("Fits."),
    );
    expect(await ask(model)).toMatchObject({ text: "Fits.", stop: "stop" });
  });

  test("lets a thinking model's retries run", async () => {
    const model = await refusing(
      (body) => isRetry(body) && body.max_tokens && [400, BLAMES_THE_PROMPT],
      onlyAtRetry,
      5120,
    );
    const { summary } = await graded(model, { think: true, mitigation: "retry" });
    expect(summary.endToEnd.passed).toBe(1);
    expect(summary.cost.calls).toBe(16);
  });

  test("runs with a token limit that nearly fills the window", async () => {
    const model = await refusing((body) => body.max_tokens === 4000 && [400, BLAMES_THE_PROMPT], undefined, 4096);
    expect((await graded(model, { maxTokens: 4000 })).summary.endToEnd.passed).toBe(1);
  });
});

describe("a prompt that is refused for its own length is a set-up error", () => {
  test.each([
    BLAMES_THE_PROMPT,
    "max_tokens must be at least 1, got -186.",
    "Input length (5300) exceeds model's maximum context length (5120).",
    "Input length (5300 tokens) exceeds the maximum allowed length (5114 tokens).",
  ])("in a retry: %s", async (message) => {
    const model = await refusing((body) => isRetry(body) && [400, message], onlyAtRetry);
    await expect(graded(model, { mitigation: "retry" })).rejects.toThrow(/too small.*extract_dates on document 1/);
  });

  test("in a retry that the endpoint makes for an agent", async () => {
    const agent = defineAgent({
      name: "counter",
      cases: [{ text: "a ticket", truth: {} }],
      expect: () => 1,
      steps: { count: { match: "Count", schema: z.object({ n: z.number() }) } },
      async run(_text, { baseURL }) {
        const body = JSON.stringify({ model: "any", messages: [{ role: "user", content: "Count." }] });
        await fetch(`${baseURL}/chat/completions`, { method: "POST", body });
      },
    });
    const chat = async ({ messages }) => (messages.length > 1 ? { text: "", stop: "context" } : { text: "No." });
    await expect(graded({ name: "small", chat }, { agent, mitigation: "retry" })).rejects.toThrow(
      "prompt at count on document 1 does not fit",
    );
  });
});
