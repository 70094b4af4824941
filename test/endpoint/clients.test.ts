import { Ollama } from "ollama";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { ollama, openai } from "../../src/index.js";
import { graded } from "../helpers/agents.js";
import { CLIENTS, oneCall, post, shopAgent, shopServer } from "../helpers/shop.js";

const APIS = { ollama, openai };
const SORT = [
  { role: "system", content: "Sort the ticket." },
  { role: "user", content: "a refund" },
];

/** Runs some code as an agent, and gives what it returned with the bodies that reached the server. */
async function through(api, run, options = {}) {
  const { host, requests } = await shopServer();
  const { records } = await graded(APIS[api]({ model: "shop", host }), {
    agent: oneCall({}, { run: (_text, context) => run(context) }),
    replay: false,
    ...options,
  });
  return { records, tried: records.find(({ type }) => type === "try"), bodies: requests.map(({ body }) => body) };
}

describe.each(Object.keys(APIS))("in front of a server of the %s API", (api) => {
  const ways = Object.keys(CLIENTS).flatMap((client) => [false, true].map((stream) => ({ client, stream })));
  test.each(ways)(
    "the $client client (streamed: $stream) branches, calls in parallel and loops over tools",
    async (way) => {
      const { host, requests } = await shopServer();
      const { summary, records } = await graded(APIS[api]({ model: "shop", host }), {
        agent: shopAgent(way),
        docs: 4,
        concurrency: 3,
      });
      expect(summary.endToEnd.passed).toBe(4);
      expect(summary.stepsRight.rate).toBe(1);
      expect(summary.cost.calls).toEqual(requests.length);
      expect(summary.steps.map(({ name, skipped, unlabelled }) => [name, skipped, unlabelled])).toEqual([
        ["triage", 0, 0],
        ["eligible", 1, 0],
        ["look_up", 1, 0],
        ["fee", 1, 0],
        ["reply", 1, 3],
      ]);
      const [, , asked, result] = requests.find(({ body }) => body.messages.length === 4).body.messages;
      // A request in the server's own API is passed on as it is, and this client of Ollama names no tool.
      const named = way.client === "ollama" ? {} : { tool_name: "fee" };
      expect(result).toMatchObject({
        role: "tool",
        ...(api === "ollama" ? named : { tool_call_id: asked.tool_calls[0].id }),
      });
      expect(new Set(requests.map(({ body }) => body.model))).toEqual(new Set(["shop"]));
      expect(JSON.stringify([requests, records])).not.toContain("sk-secret");
    },
  );

  test("an image and a schema arrive in the server's own form, and the log holds only a hash of the image", async () => {
    const schema = { type: "object", properties: { intent: { type: "string" } } };
    const content = [
      { type: "text", text: "a refund" },
      { type: "image_url", image_url: { url: "data:image/png;base64,QUJD" } },
    ];
    const { bodies, records } = await through(api, async ({ baseURL, ollamaHost }) => {
      await post(`${baseURL}/chat/completions`, {
        messages: [SORT[0], { role: "user", content }],
        response_format: { type: "json_schema", json_schema: { schema } },
      });
      await new Ollama({ host: ollamaHost }).chat({
        messages: [SORT[0], { ...SORT[1], images: ["QUJD"] }],
        format: schema,
      });
    });
    const sent =
      api === "ollama"
        ? { format: schema, messages: [SORT[0], { content: "a refund", images: ["QUJD"] }] }
        : { response_format: { json_schema: { schema } }, messages: [SORT[0], { content }] };
    const inOrder = { format: schema, messages: [SORT[0], { content: "a refund" }, { content: "", images: ["QUJD"] }] };
    expect(bodies).toMatchObject([api === "ollama" ? inOrder : sent, sent]);
    expect(JSON.stringify(records)).not.toContain("QUJD");
  });

  test("embeddings and the list of models pass through", async () => {
    const { tried } = await through(api, async ({ baseURL }) => {
      const client = new OpenAI({ baseURL, apiKey: "x" });
      await client.chat.completions.create({ model: "a", messages: SORT });
      const { data } = await client.embeddings.create({ model: "e", input: "a", encoding_format: "float" });
      return [data[0].embedding, (await client.models.list()).data[0].id];
    });
    expect(tried.answer).toEqual([[0.5], "shop"]);
    expect(tried.calls).toHaveLength(1);
  });
});

test("the agent's sampling options stand unless a flag is given, and no others are added", async () => {
  const run = ({ ollamaHost }) =>
    post(`${ollamaHost}/api/chat`, {
      messages: SORT,
      options: { temperature: 0.7, num_predict: 9, seed: 3, mirostat: 1 },
    });
  expect((await through("ollama", run)).bodies[0].options).toEqual({
    temperature: 0.7,
    num_predict: 9,
    seed: 3,
    mirostat: 1,
  });
  expect((await through("ollama", run, { temperature: 0, context: 512 })).bodies[0].options).toMatchObject({
    temperature: 0,
    num_ctx: 512,
    num_predict: 9,
  });
  const { messages: _, ...fields } = (await through("openai", run)).bodies[0];
  expect(Object.keys(fields).sort()).toEqual([
    "max_tokens",
    "model",
    "seed",
    "stream",
    "stream_options",
    "temperature",
  ]);
});

test.each([
  ["/responses", {}, /\/v1\/responses.*input: /],
  ["/audio/speech", {}, /does not serve/],
  ["/chat/completions", { messages: SORT, n: 3 }, /n: is not supported/],
])("a call of %s %j stops the run with the fix, even if the agent goes on", async (path, body, message) => {
  await expect(through("ollama", ({ baseURL }) => post(baseURL + path, body).then(() => "YES"))).rejects.toThrow(
    message,
  );
});

test("each try has an address of its own, which closes when the try ends", async () => {
  const addresses = [];
  const run = async ({ baseURL }) => {
    addresses.push(baseURL);
    const statuses = [];
    for (const address of addresses)
      statuses.push((await post(`${address}/chat/completions`, { messages: SORT })).status);
    return statuses;
  };
  const { records } = await through("ollama", run, { epochs: 2 });
  expect(records.filter(({ type }) => type === "try").map(({ answer }) => answer)).toEqual([[200], [410, 200]]);
  expect(addresses[0]).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\da-f]{32}\/v1$/);
});
