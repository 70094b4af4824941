import { describe, expect, test, vi } from "vitest";
import { openai } from "../../src/index.js";
import { measured } from "../../src/models/measured.js";
import { InfraError } from "../../src/models/model.js";
import { ollamaHost } from "../../src/models/ollama.js";
import { classify } from "../../src/models/server-faults.js";
import { withRetries } from "../../src/models/with-retries.js";
import { graded } from "../helpers/agents.js";
import { fakeServer, json } from "../helpers/fake-server.js";
import { ask, request } from "../helpers/requests.js";

async function serving(onChat, options = {}) {
  const server = await fakeServer({ onChat, docs: 1, ...options });
  return { server, model: openai({ model: "fake", host: server.host + (options.root ?? "") }) };
}
const refuse = (response, message, status = 400) => json(response, status, { error: { message } });

describe("a window that the prompt and the longest reply do not fit together", () => {
  test.each([
    "This model's maximum context length is 1000 tokens. However, you requested 1100 tokens (400 in the messages, 700 in the completion).",
    "Requested token count exceeds the model's maximum context length of 1000 tokens. You requested a total of 1100 tokens: 400 tokens from the input messages and 700 tokens for the completion.",
  ])("leaves the reply what room there is, in a retry too (%#)", async (message) => {
    const { model } = await serving(({ body, say }, response) => {
      const isRetry = body.messages.length > 2;
      return isRetry ? body.max_tokens && refuse(response, message) : say("No.");
    });
    const { summary } = await graded(model, { mitigation: "retry" });
    expect(summary.endToEnd.passed).toBe(1);
    expect(summary.cost.calls).toBe(16);
  });

  test("is named where a reply ends at it, below the token limit", async () => {
    const { model } = await serving(
      ({ step, say }) => step === "categorize" && say("word", { stop: "length", tokens: [400, 624] }),
    );
    const { record, summary } = await graded(model);
    expect(record("categorize").attempts[0].reason).toBe("context_full");
    expect(summary.warnings).toEqual([expect.stringMatching(/end of the context window.*server's own context/)]);
  });

  test("is a set-up error where a perfect agent would not have fitted", async () => {
    const { model } = await serving(({ say }) => say("{", { stop: "length", tokens: [120, 8] }));
    await expect(graded(model)).rejects.toThrow(/A context of 128 tokens is too small/);
  });
});

describe("a field that the server does not know", () => {
  const LOCAL = ["chat_template_kwargs", "min_p", "repeat_penalty", "repetition_penalty", "top_k"];

  test.each([
    ["one at a time", (fields) => `Unknown parameter: '${fields[0]}'.`],
    ["all at once", (fields) => `Unrecognized request arguments supplied: ${fields.join(", ")}`],
    ["without a name", () => "Extra inputs are not permitted"],
  ])("is left out and recorded, when refused %s", async (_name, words) => {
    const { model, server } = await serving(({ body }, response) => {
      const unknown = LOCAL.filter((field) => field in body);
      if (unknown.length > 0) return refuse(response, words(unknown));
      return (
        "max_tokens" in body &&
        refuse(
          response,
          "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        )
      );
    });
    const { summary, records } = await graded(model);
    expect(summary.endToEnd.passed).toBe(1);
    expect(records.find(({ type }) => type === "call").reply.unsent).toEqual(LOCAL);
    expect(summary.warnings).toEqual([expect.stringContaining("The server refused chat_template_kwargs, min_p")]);
    expect(server.calls.at(-1).body).toMatchObject({ max_completion_tokens: 700, temperature: 0.2, top_p: 0.9 });
  });

  test("stops the run where the user chose it", async () => {
    const { model } = await serving((_call, response) =>
      refuse(response, "Unsupported value: 'temperature' does not support 0.2 with this model."),
    );
    await expect(graded(model)).rejects.toThrow(/temperature.*\nThe server rejected a sampling option/);
  });

  test("JSON mode becomes an open schema", async () => {
    const { model, server } = await serving(
      ({ body }, response) =>
        body.response_format.type === "json_object" &&
        json(response, 400, { error: "'response_format.type' must be 'json_schema'" }),
    );
    expect((await graded(model, { mitigation: "json" })).summary.endToEnd.passed).toBe(1);
    expect(server.calls).toHaveLength(9);
    expect(server.calls[8].body.response_format.json_schema.schema).toEqual({ type: "object" });
  });
});

describe("Retry-After", () => {
  test.each([
    ["seconds", () => "20"],
    ["a date", () => new Date(Date.now() + 20_999).toUTCString()],
  ])("in %s is waited for, by every call", async (_name, header) => {
    const { model } = await serving(
      (_call, response, n) => n === 1 && refuse(response.setHeader("retry-after", header()), "Slow down", 429),
    );
    const waits = [];
    const patient = withRetries(measured(model), async (ms) => void waits.push(ms));
    const { signal } = new AbortController();
    expect(await patient.chat(request(), signal)).toMatchObject({ transportRetries: 1 });
    await patient.chat(request(), signal);
    // The waits are not really made, so the second call still has one before it.
    expect(waits.map((ms) => ms > 10_000 && ms <= 21_000)).toEqual([true, true]);
  });

  test("of hours loses the call at once", async () => {
    const chat = () => Promise.reject(new InfraError("busy", "tomorrow", true, 86_400));
    const patient = withRetries(measured({ name: "quota", chat }), () => Promise.reject(new Error("waited")));
    await expect(patient.chat(request(), new AbortController().signal)).rejects.toMatchObject({
      reason: "busy",
      transportRetries: 0,
    });
  });
});

test.each([
  [402, "Insufficient credits", { party: "setup" }],
  [400, "Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)", { party: "model", stop: "context" }],
  [
    500,
    "input length (5000 tokens) exceeds the model's maximum context length (4096 tokens)",
    { party: "model", stop: "context" },
  ],
  [500, "Context size has been exceeded.", { party: "infra", reason: "shared_context" }],
])("%d %s", (status, message, fault) => {
  expect(classify(status, message)).toMatchObject(fault);
});

test.each([
  ["/v1beta/openai", "/v1beta/openai"],
  ["/proxy", "/proxy/v1"],
])("the host's path %s finds an API at %s", async (root, api) => {
  const { model, server } = await serving(undefined, { root, openaiRoot: api });
  expect((await graded(model)).summary.endToEnd.passed).toBe(1);
  expect(server.requests[0].url).toEqual(`${root}/models`);
  expect(server.requests.at(-1).url).toEqual(`${api}/chat/completions`);
});

describe("a stream", () => {
  const event = (delta, finish_reason) => `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;
  const replyTo = async (text) =>
    ask((await serving(({ dialect }, response) => dialect.start(response).end(text))).model);
  const part = (index, id, name, json) => event({ tool_calls: [{ index, id, function: { name, arguments: json } }] });

  test.each([
    ["share index 0", [part(0, "x", "a", '{"n"'), part(0, undefined, undefined, ":1}"), part(0, "y", "a", '{"n":2}')]],
    [
      "repeat their ids",
      [part(0, "x", "a", '{"n"'), part(0, "y", "a", '{"n"'), part(0, "x", "a", ":1}"), part(0, "y", "", ":2}")],
    ],
    [
      "have no index",
      [
        part(undefined, undefined, "a", '{"n"'),
        part(undefined, undefined, undefined, ":1}"),
        part(undefined, undefined, "a", '{"n":2}'),
      ],
    ],
  ])("of two calls that %s gives two calls", async (_name, parts) => {
    const { toolCalls } = await replyTo(parts.join("") + event({}, "tool_calls"));
    expect(toolCalls).toEqual([1, 2].map((n) => ({ name: "a", arguments: { n } })));
  });

  const whole = `: keep-alive\n\n${event({ content: "a" })}${event({ content: "b" }, "stop")}data: [DONE]\n\n`;
  test.each([
    ["CRLF", whole.replaceAll("\n", "\r\n")],
    ["CR", whole.replaceAll("\n", "\r")],
    ["no blank lines", whole.replaceAll("\n\n", "\n")],
    ["an event over two lines", whole.replace('"choices":', '"choices":\ndata: ')],
    ["no end to its last line", whole.replace("\n\ndata: [DONE]\n\n", "")],
  ])("reads the same with %s", async (_name, text) => {
    expect(await replyTo(text)).toMatchObject({ text: "ab", stop: "stop" });
  });

  test("that ends in a router's 402 is a set-up error", async () => {
    await expect(replyTo('data: {"error":{"code":402,"message":"No credit"}}\n\n')).rejects.toThrow(/Add credit/);
  });
});

test("OLLAMA_API_KEY is for Ollama's own service, and for no other host", () => {
  vi.stubEnv("OLLAMA_API_KEY", "hunter2");
  const hosts = ["ollama.com", "http://ollama.com", "https://ollama.com.example", "127.0.0.1"].map(ollamaHost);
  expect(hosts.map(({ authorization }) => authorization)).toEqual(["Bearer hunter2", undefined, undefined, undefined]);
});
