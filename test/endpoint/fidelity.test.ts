// Whatever API the agent and the server speak, each gets what the other sent.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { APIS, asAgent, LOOKUP, PAIRS, requestIn, send } from "../helpers/endpoint.js";

const words = fc.string({ unit: "grapheme", minLength: 1, maxLength: 12 }).filter((text) => text.trim() !== "");
const id = fc.stringMatching(/^[a-z][A-Za-z\d]{8}$/);
const given = fc.dictionary(fc.stringMatching(/^[a-z]{1,5}$/), fc.oneof(words, fc.integer(), fc.boolean()), {
  maxKeys: 3,
  noNullPrototype: true,
});
const calls = fc.uniqueArray(
  fc.record({ id, name: fc.constant("lookup"), json: given.map((value) => JSON.stringify(value)), result: words }),
  {
    minLength: 1,
    maxLength: 3,
    selector: (call) => call.id,
  },
);
const part = fc.oneof(fc.record({ text: words }), fc.record({ image: fc.stringMatching(/^[A-Z]{8}$/) }));
const turn = fc.record({ parts: fc.array(part, { minLength: 1, maxLength: 4 }), thinking: words, calls });
const conversation = fc.record({
  system: words,
  tools: fc.constant([LOOKUP]),
  turns: fc.array(turn, { minLength: 1, maxLength: 3 }),
});

/** All that a conversation says, in order. Texts that follow each other count as one, joined by a line break. */
function joined(entries) {
  const all = [];
  for (const entry of entries) {
    const isMoreText = entry[0] === "user" && all.at(-1)?.[0] === "user";
    all.push(isMoreText ? ["user", `${all.pop()[1]}\n${entry[1]}`] : entry);
  }
  return all;
}

const meant = ({ system, turns }) =>
  joined([
    ["system", system],
    ...turns.flatMap(({ parts, thinking, calls }) => [
      ...parts.map(({ text, image }) => (image ? ["image", image] : ["user", text])),
      ["thinking", thinking],
      ...calls.map(({ id, name, json }) => ["call", id, name, json]),
      ...calls.map(({ id, result }) => ["result", id, result]),
    ]),
  ]);

const received = ({ messages }) =>
  joined(
    messages.flatMap(({ role, content, images = [], tool_calls, tool_call_id, thinking, reasoning_content }) => {
      if (role === "tool") return [["result", tool_call_id, content]];
      const json = (given) => (typeof given === "string" ? given : JSON.stringify(given));
      if (tool_calls)
        return [
          ["thinking", thinking ?? reasoning_content],
          ...tool_calls.map(({ id, function: call }) => ["call", id, call.name, json(call.arguments)]),
        ];
      if (Array.isArray(content))
        return content.map(({ text, image_url }) =>
          image_url ? ["image", image_url.url.split(",")[1]] : [role, text],
        );
      return [...images.map((image) => ["image", image]), ...(content ? [[role, content]] : [])];
    }),
  );

describe.each(PAIRS)("from $from to $to", ({ from, to }) => {
  test("generated conversations and replies arrive whole, streamed or not", async () => {
    const cases = fc.sample(
      fc.record({ conversation, text: words, calls: fc.option(calls, { nil: undefined }), stream: fc.boolean() }),
      { seed: 1, numRuns: 25 },
    );
    let reply = {};
    const { summary } = await asAgent(
      to,
      () => reply,
      async (address) => {
        for (const { conversation, text, calls, stream } of cases) {
          reply = {
            text,
            thinking: "Let me see.",
            calls: calls?.map(({ id, name, json }) => ({ id, name, arguments: json })),
          };
          const got = await APIS[from].ask(address, requestIn(from, conversation), stream);
          expect(got).toEqual({ text, calls: calls?.map(({ id, name, json }) => [id, name, JSON.parse(json)]) });
          const { body } = address.server.requests.at(-1);
          expect(received(body)).toEqual(meant(conversation));
          expect(body.tools).toEqual([{ type: "function", function: LOOKUP }]);
        }
      },
    );
    expect(summary.cost).toMatchObject({ calls: 25, promptTokens: 25 * 50 });
    expect(summary.warnings).toEqual([]);
  });

  test("integers beyond 2^53 keep their digits, both ways", async () => {
    const say = () => ({ calls: [{ name: "lookup", arguments: '{"n":98765432109876543211}' }] });
    const request = JSON.stringify(requestIn(from)).replace("777", "12345678901234567891");
    const { value, requests } = await asAgent(to, say, ({ ollamaHost }) =>
      send(ollamaHost + APIS[from].route, request),
    );
    expect(requests[0].text).toContain("12345678901234567891");
    expect(value.text).toContain("98765432109876543211");
  });

  test("a field that the server has no place for is named in the report", async () => {
    const request = { ...requestIn(from), novelty: 1 };
    const { summary, requests } = await asAgent(
      to,
      () => ({ text: "Hi" }),
      ({ ollamaHost }) => send(ollamaHost + APIS[from].route, request),
    );
    const isSameApi = to === { chat: "openai", ollama: "ollama" }[from];
    expect(requests[0].body.novelty).toBe(isSameApi ? 1 : undefined);
    expect(summary.warnings.join().includes("novelty")).toBe(!isSameApi);
  });

  test("a full context is an error of the agent's own API, with its code where that has one", async () => {
    const error = { message: "the input length exceeds the context length", code: "context_length_exceeded" };
    const say = (_body, response) =>
      void response.writeHead(400).end(JSON.stringify({ error: to === "ollama" ? error.message : error }));
    const { value } = await asAgent(to, say, ({ ollamaHost }) => send(ollamaHost + APIS[from].route, requestIn(from)));
    expect(value.status).toBe(400);
    expect(value.json).toMatchObject(
      { ollama: { error: error.message }, anthropic: { type: "error", error: { message: error.message } } }[from] ?? {
        error,
      },
    );
  });
});

test.each([
  [
    "chat",
    "openai",
    { user: "ann", tool_choice: "required", reasoning: { effort: "low" }, n: 1 },
    { logprobs: { content: [{ token: "Hi", logprob: -1 }] }, stop_reason: 5 },
  ],
  [
    "ollama",
    "ollama",
    { keep_alive: "5m", think: "max", options: { mirostat: 1 } },
    { load_duration: 3, logprobs: [{ token: "Hi", logprob: -1 }] },
  ],
])("%s to %s: the request and the reply are those of a direct call", async (from, to, fields, extra) => {
  const request = { ...requestIn(from), ...fields };
  const say = () => ({ thinking: "Hm.", calls: [{ id: "x1", name: "lookup", arguments: '{"n": 1}' }], extra });
  const { value, requests } = await asAgent(to, say, async ({ ollamaHost, server }) => [
    await send(server.host + APIS[from].route, request),
    await send(ollamaHost + APIS[from].route, request),
  ]);
  const seed = expect.any(Number);
  const added = to === "ollama" ? { truncate: false, shift: false, options: { mirostat: 1, seed } } : { seed };
  expect(requests[1].body).toEqual({ ...requests[0].body, model: "small", ...added });
  expect(value[1].json).toEqual(value[0].json);
});

test.each([
  ["responses", "ollama", { reasoning: { effort: "minimal" } }, { think: false }],
  ["responses", "ollama", { reasoning: { effort: "low" } }, { think: "low" }],
  [
    "chat",
    "ollama",
    { reasoning_effort: "minimal", keep_alive: "1h", logprobs: true },
    { think: false, keep_alive: "1h", logprobs: true },
  ],
  ["chat", "ollama", { reasoning: { effort: "high" } }, { think: "high" }],
  ["ollama", "openai", { think: "max" }, { reasoning_effort: "high" }],
  [
    "anthropic",
    "openai",
    { tool_choice: { type: "tool", name: "lookup" }, stop_sequences: ["X"] },
    { tool_choice: { function: { name: "lookup" } }, stop: ["X"], max_tokens: 100 },
  ],
  [
    "responses",
    "openai",
    {
      tool_choice: "required",
      tools: [{ type: "function", ...LOOKUP, strict: true }],
      text: { format: { type: "json_schema", name: "out", strict: true, schema: { type: "object" } } },
    },
    {
      tool_choice: "required",
      tools: [{ function: { strict: true } }],
      response_format: { json_schema: { name: "out", strict: true } },
    },
  ],
])("%s to %s: %j becomes %j", async (from, to, fields, sent) => {
  const { requests } = await asAgent(
    to,
    () => ({ text: "{}" }),
    ({ ollamaHost }) => send(ollamaHost + APIS[from].route, { ...requestIn(from), ...fields }),
  );
  expect(requests[0].body).toMatchObject(sent);
});

test("Ollama is told of no tool choice, strictness or speaker, and the report says so", async () => {
  const request = {
    messages: [{ role: "user", name: "Ann", content: "Hi" }],
    tool_choice: "required",
    tools: [{ function: { ...LOOKUP, strict: true } }],
  };
  const { summary } = await asAgent(
    "ollama",
    () => ({ text: "Hi" }),
    ({ baseURL }) => send(`${baseURL}/chat/completions`, request),
  );
  expect(summary.warnings).toEqual([expect.stringContaining("a message's name, strict and tool_choice")]);
});

test("an image in a tool's result reaches either server, and a call without an id gets one that Mistral takes", async () => {
  const messages = [
    { role: "assistant", tool_calls: [{ function: { name: "lookup", arguments: {} } }] },
    { role: "tool", content: "A photo.", images: ["QUJD"] },
  ];
  const { requests } = await asAgent(
    "openai",
    () => ({ text: "Hi" }),
    ({ ollamaHost }) => send(`${ollamaHost}/api/chat`, { messages }),
  );
  const [asked, result, shown] = requests[0].body.messages;
  expect(asked.tool_calls[0].id).toMatch(/^[a-z\d]{9}$/);
  expect(result).toEqual({ role: "tool", tool_call_id: asked.tool_calls[0].id, content: "A photo." });
  expect(shown.content[0].image_url.url).toBe("data:image/png;base64,QUJD");
});

test("a Responses request can name earlier items and responses, unless they were not stored", async () => {
  const { value, requests } = await asAgent(
    "ollama",
    () => ({ text: "Paris." }),
    async ({ baseURL }) => {
      const ask = (body) => send(`${baseURL}/responses`, body);
      const { json: first } = await ask({ instructions: "Be brief.", input: "Capital?" });
      await ask({ previous_response_id: first.id, input: "Sure?" });
      await ask({
        input: [
          { role: "user", content: "Capital?" },
          { type: "item_reference", id: first.output[0].id },
          { role: "user", content: "Sure?" },
        ],
      });
      return ask({ previous_response_id: (await ask({ input: "Hi", store: false })).json.id, input: "Sure?" });
    },
  );
  for (const { body } of requests.slice(1, 3))
    expect(body.messages.map(({ content }) => content)).toEqual(["Capital?", "Paris.", "Sure?"]);
  expect(value).toMatchObject({
    status: 404,
    json: { error: { code: "previous_response_not_found", message: expect.stringContaining("is not known") } },
  });
});

test("side calls work, and ask no model", async () => {
  const { value, summary, requests } = await asAgent(
    "ollama",
    () => ({ text: "Hi" }),
    async ({ ollamaHost }) => ({
      preload: (await send(`${ollamaHost}/api/chat`, { model: "large", messages: [] })).json,
      show: (await send(`${ollamaHost}/api/show`, { model: "large" })).json,
      count: (await send(`${ollamaHost}/v1/messages/count_tokens`, requestIn("anthropic"))).json,
      probe: (await fetch(`${ollamaHost}/health`)).status,
      generated: (
        await send(`${ollamaHost}/api/generate`, {
          model: "large",
          prompt: "Hello",
          system: "Be brief.",
          stream: false,
        })
      ).json,
    }),
    { setup: { lessons: ["Be kind."] } },
  );
  expect(value).toMatchObject({
    preload: { done_reason: "load" },
    show: { capabilities: expect.arrayContaining(["tools"]) },
    probe: 404,
    generated: { response: "Hi", done: true },
  });
  expect(value.count.input_tokens).toBeGreaterThan(20);
  expect(requests).toHaveLength(1);
  expect(summary.cost.calls).toBe(1);
});
