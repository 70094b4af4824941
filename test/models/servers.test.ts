import { readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { mock, ollama, openai, run, SetupError } from "../../src/index.js";
import { parseHost } from "../../src/models/host.js";
import { measured } from "../../src/models/measured.js";
import { InfraError } from "../../src/models/model.js";
import { classify } from "../../src/models/server-faults.js";
import { withRetries } from "../../src/models/with-retries.js";
import { graded, play } from "../helpers/agents.js";
import { until } from "../helpers/cli.js";
import { fakeServer, json, line, streaming } from "../helpers/fake-server.js";
import { ask, request } from "../helpers/requests.js";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

describe("whose fault an error is", () => {
  const model = (stop) => ({ party: "model", stop });
  const infra = (reason) => ({ party: "infra", reason });
  const [setup, load] = [{ party: "setup" }, { party: "load" }];
  const PARSER_ERRORS = [
    "error parsing tool call: raw='model runner has unexpectedly stopped', err=invalid character",
    "error parsing tool call: raw='the input length exceeds the context length', err=EOF",
    "failed to parse JSON: invalid character 'o'",
    "empty function name",
    "XML syntax error on line 1: unexpected EOF",
    "EOF",
    "invalid character 'o' looking for beginning of object key string",
    "unexpected end of JSON input",
    "json: cannot unmarshal string into Go value",
    "mismatched arg_key and arg_value counts: 1 keys, 0 values",
    "failed to parse XML: EOF",
    "tool 'mul' not found",
    "failed to parse Laguna JSON tool call: x",
    "empty Laguna tool call name",
    "incomplete GLM tool call: x",
    "malformed Glimmer call",
    "parse ATEM block: x",
  ];

  test.each([
    ...PARSER_ERRORS.flatMap((message) => [500, 200].map((status) => [status, message, model("unparsed_call")])),
    [500, "prediction aborted, token repeat limit reached", model("loop")],
    [400, "the input length exceeds the context length", model("context")],
    [
      400,
      "request (5000 tokens) exceeds the available context size (2048 tokens), try increasing it",
      model("context"),
    ],
    [500, "an error was encountered while running the model: unexpected EOF", infra("runner_crashed")],
    [200, "an error was encountered while running the model: unexpected EOF", infra("runner_crashed")],
    [500, "model runner has unexpectedly stopped, this may be due to resource limitations", infra("runner_crashed")],
    [500, "error unmarshalling llm prediction response: unexpected end of JSON input", infra("runner_crashed")],
    [503, "server busy, please try again.  maximum pending requests exceeded", infra("busy")],
    [429, "slow down", infra("busy")],
    [502, "EOF", infra("proxy")],
    [499, "context canceled", infra("cancelled")],
    [500, "unexpected EOF", infra("unknown")],
    [500, "failed to load ATEM model", infra("unknown")],
    [500, "something new", infra("unknown")],
    [400, "invalid character 'x'", infra("rejected")],
    [404, "model 'nope' not found", setup],
    [400, "model is required", setup],
    [400, "invalid model name", setup],
    [403, "ollama cloud is disabled: remote model is unavailable", setup],
    [400, "registry.ollama.ai/library/plain:latest does not support tools", setup],
    [400, '"plain" does not support thinking', setup],
    [400, "invalid think value: x", setup],
    [500, "invalid JSON schema in format", setup],
    [500, "invalid format: x", setup],
    [500, 'option "temperature" must be of type float32', setup],
    [400, "Value looks like object, but can't find closing '}' symbol", setup],
    [500, "model requires more system memory (9 GiB) than is available", load],
    [500, "llama runner process has terminated: exit status 2", load],
    [500, "timed out waiting for llama runner to start", load],
    [500, "model failed to load, this may be due to resource limitations", load],
    [500, "memory layout cannot be allocated", load],
  ])("%d %s", (status, message, fault) => {
    expect(classify(status, message)).toMatchObject(fault);
  });
});

describe("a host", () => {
  test.each([
    ["", "http://127.0.0.1:11434"],
    ["box", "http://box:11434"],
    ["box:80", "http://box:80"],
    [":1234", "http://127.0.0.1:1234"],
    ["0.0.0.0", "http://127.0.0.1:11434"],
    ["[::]:99", "http://[::1]:99"],
    ["::1", "http://[::1]:11434"],
    ["[::1]", "http://[::1]:11434"],
    [` " box.example " `, "http://box.example:11434"],
    ["'box:1'", "http://box:1"],
    ["http://box", "http://box:80"],
    ["HTTPS://Box/ollama/", "https://box:443/ollama"],
    ["box:1/a/b", "http://box:1/a/b"],
    ["https://me:p@ss@box:1", "https://box:1"],
  ])("%j is %s", (spelling, url) => {
    expect(parseHost(spelling).url).toBe(url);
  });

  test.each([
    "11501",
    "ftp://box",
    "box:99999",
    "box:",
    "http:/box:1",
    "http://box/@team",
    "box?key=hunter2",
    "me:hunter2 box",
    "http://me:hunter2",
  ])("%j is refused, without being quoted", (spelling) => {
    expect(() => parseHost(spelling)).toThrow(SetupError);
    expect(() => parseHost(spelling)).not.toThrow(/hunter2/);
  });
});

describe.each([
  ["ollama", (host, timeout) => ollama({ model: "fake", host, timeout })],
  ["openai", (host, timeout) => openai({ model: "fake", host, timeout })],
])("the %s back end", (api, connect) => {
  const against = async (onChat, timeout = 30) => {
    const server = await fakeServer({ onChat, docs: 1 });
    return { server, model: connect(server.host, timeout) };
  };
  const replyTo = async (onChat, options) => ask((await against(onChat)).model, options);
  const cut = ({ dialect }, response, text) => dialect.start(response).end(text);

  test.each(["text", "native"])("takes a perfect agent through the chain with %s tools", async (tools) => {
    const { model, server } = await against();
    const { summary } = await graded(model, { tools });
    expect(summary).toMatchObject({
      endToEnd: { passed: 1 },
      cost: { calls: 8, promptTokens: 800, outputTokens: 160 },
    });
    expect(summary.cost).toMatchObject(api === "ollama" ? { seconds: 4, wallTimed: 0 } : { wallTimed: 8 });
    const { body } = server.calls[0];
    expect(body.messages[0].role).toBe("system");
    expect(body.options ?? body).toMatchObject({
      temperature: 0.2,
      top_k: 40,
      top_p: 0.9,
      min_p: 0,
      repeat_penalty: 1,
      presence_penalty: 0,
      frequency_penalty: 0,
    });
    expect(body).toMatchObject(
      api === "ollama"
        ? { think: false, truncate: false, shift: false, options: { num_predict: 700, num_ctx: 2048 } }
        : { max_tokens: 700 },
    );
  });

  test("keeps a character that is split across packets", async () => {
    const reply = await replyTo(async ({ dialect }, response) => {
      const bytes = Buffer.from(dialect.text("฿") + dialect.end({ thinking: "hmm" }));
      const split = bytes.indexOf(Buffer.from("฿")) + 1;
      dialect.start(response).write(bytes.subarray(0, split));
      await sleep(20);
      return response.end(bytes.subarray(split));
    });
    expect(reply).toMatchObject({ text: "฿", thinking: "hmm", stop: "stop" });
  });

  test.each([
    ["length", ({ say }) => say("x", { stop: "length", tokens: [10, 50] })],
    ["context", ({ say }) => say("x", { stop: "length", tokens: [2040, 8] })],
    ["dropped_call", ({ say }) => say("", { tokens: [10, 9] })],
    ["stop", ({ say }) => say("", { tokens: [10, 1] })],
    ["unparsed_call", ({ dialect }, response) => json(response, 500, dialect.error("failed to parse JSON: x"))],
    [
      "unparsed_call",
      ({ dialect }, response) => dialect.start(response).end(dialect.text("x") + dialect.frame(dialect.error("EOF"))),
    ],
    [
      "context",
      ({ dialect }, response) =>
        json(
          response,
          400,
          dialect.error(JSON.stringify({ error: { message: "request exceeds the available context size" } })),
        ),
    ],
    ["loop", (call, response) => cut(call, response, call.dialect.text("ha ").repeat(31))],
    ["oversized", ({ say }) => say("x".repeat(1_000_001))],
    ["oversized", ({ say }) => say("x".repeat(40_000_000))],
    [
      "oversized",
      ({ say }) =>
        say("", { calls: [{ name: "a", arguments: JSON.parse(`${'{"a":'.repeat(100)}1${"}".repeat(100)}`) }] }),
    ],
  ])("returns the model's own %s as a reply", async (stop, onChat) => {
    expect((await replyTo(onChat, { tools: [{ name: "a", description: "", parameters: {} }] })).stop).toBe(stop);
  });

  test.each([
    ["reset", (_call, response) => response.destroy()],
    [
      "reset",
      ({ dialect }, response) => dialect.start(response).write(dialect.text("x"), () => response.destroy()) || true,
    ],
    ["busy", ({ dialect }, response) => json(response, 429, dialect.error("later"))],
    ["proxy", (_call, response) => response.writeHead(502).end("<html>EOF</html>")],
    ["proxy", (_call, response) => response.writeHead(200, { "content-type": "text/html" }).end("<html>Log in</html>")],
    ["unknown", (_call, response) => response.writeHead(500).end("EOF")],
    ["unknown", ({ dialect }, response) => json(response, 200, dialect.error("something new"))],
    ["unknown", (_call, response) => response.writeHead(307, { location: "/elsewhere" }).end()],
    ["corrupt_stream", (_call, response) => response.end()],
    [
      "corrupt_stream",
      ({ dialect }, response) => dialect.start(response).end(`${dialect.text("a")}{"mess\n${dialect.end()}`),
    ],
    ["cut_stream", ({ dialect }, response) => dialect.start(response).end(dialect.text('{"start": '))],
  ])("throws %s as an infrastructure error, and prints nothing", async (reason, onChat) => {
    const printed = [vi.spyOn(console, "log"), vi.spyOn(console, "warn")];
    await expect(replyTo(onChat)).rejects.toMatchObject({ name: "InfraError", reason });
    for (const spy of printed) expect(spy).not.toHaveBeenCalled();
  });

  test("takes a stream that ends early for a loop only when the same request does it twice", async () => {
    const { model } = await against((call, response) => cut(call, response, ""));
    await expect(ask(model)).rejects.toMatchObject({ reason: "cut_stream" });
    expect(await ask(model)).toMatchObject({ stop: "loop", promptTokens: null });
  });

  test("gives up on silence and aborts the request, but lets a slow reply run past the timeout", async () => {
    const silent = await against(() => true, 0.2);
    await expect(ask(silent.model)).rejects.toMatchObject({ reason: "timeout" });
    await until(() => silent.server.open === 0);

    const slow = await against(async ({ dialect }, response) => {
      dialect.start(response);
      for (const letter of "abcdefghijklmnopqrstuvwxy") await sleep(100, response.write(dialect.text(letter)));
      return response.end(dialect.end());
    }, 2);
    expect((await ask(slow.model)).text).toHaveLength(25);
  });

  test("a model that cannot load is a set-up error before its first answer, and an infrastructure error after", async () => {
    const { model } = await against(({ dialect, say }, response, n) =>
      n === 2 ? say("ok") : json(response, 500, dialect.error("model failed to load")),
    );
    await expect(ask(model)).rejects.toThrow(SetupError);
    await ask(model);
    await expect(ask(model)).rejects.toMatchObject({ name: "InfraError", reason: "load_failed" });
  });

  test("names the fix when the server or the model is not there", async () => {
    const { server } = await against();
    const missing =
      api === "ollama" ? ollama({ model: "nope", host: server.host }) : openai({ model: "nope", host: server.host });
    await expect(run({ model: missing })).rejects.toThrow(
      api === "ollama" ? /ollama pull nope\nInstalled: fake:latest/ : /one of its names: fake/,
    );
    await server.close();
    await expect(run({ model: connect(server.host) })).rejects.toThrow(api === "ollama" ? /ollama serve/ : /Start it/);
  });
});

describe("transport retries", () => {
  test("are not spent on a server that, like llama.cpp's, takes one stream on a connection", async () => {
    const used = new Set();
    const onChat = (_call, { socket }) => (used.has(socket) ? socket.destroy() : void used.add(socket));
    const { host } = await fakeServer({ onChat, docs: 1 });
    const { summary } = await graded(openai({ model: "fake", host }));
    expect(summary.cost).toMatchObject({ calls: 8, transportRetries: 0 });
  });

  const failing = (times, retryable = true) => {
    let calls = 0;
    const chat = async () =>
      ++calls > times ? { text: "ok" } : Promise.reject(new InfraError("busy", "later", retryable));
    return withRetries(measured({ name: "flaky", chat }));
  };

  test("back off, and give up on a lasting fault within ten seconds", async () => {
    const waits = [];
    const lasting = withRetries(
      measured({ name: "down", chat: () => Promise.reject(new Error("down")) }),
      async (ms) => void waits.push(ms),
    );
    await expect(lasting.chat(request(), new AbortController().signal)).rejects.toMatchObject({
      reason: "unknown",
      transportRetries: 5,
    });
    expect(waits).toEqual([250, 500, 1000, 2000, 4000]);
  });

  test("are not made where they cannot help", async () => {
    await expect(failing(1, false).chat(request(), new AbortController().signal)).rejects.toMatchObject({
      transportRetries: 0,
    });
  });

  test("repeat the same request, and are counted apart from calls", async () => {
    const server = await fakeServer({
      onChat: (_call, response, n) => n <= 2 && json(response, 503, { error: "server busy" }),
      docs: 1,
    });
    const { summary } = await graded(ollama({ model: "fake", host: server.host }), { mitigation: "retry" });
    expect(summary).toMatchObject({
      endToEnd: { passed: 1 },
      cost: { calls: 8, transportRetries: 2 },
      effects: [{ fired: 0 }],
    });
    expect(server.calls[2].body).toEqual(server.calls[0].body);
  });
});

describe("Ollama's checks", () => {
  const show = (capabilities, length = 8192) => ({
    routes: { "/api/show": { capabilities, model_info: { "llama.context_length": length } } },
  });
  test.each([
    [show(["embedding"]), {}, /cannot chat/],
    [show(["completion"]), { tools: "native" }, /`tools: "text"`/],
    [show(["completion"]), { think: true }, /Leave out `think`/],
    [show(["completion"], 256), {}, /too small.*larger context/],
    [{}, { context: 200 }, /too small.*`context: 2048`/],
    [{}, { context: 9000 }, /at most 8192/],
    [
      { routes: { "/api/ps": { models: [{ name: "fake:latest", context_length: 1024 }] } } },
      {},
      /context of 1024 tokens, not 2048/,
    ],
    [
      { onWarmUp: (response) => json(response, 500, { error: "model requires more system memory" }) },
      {},
      /could not be loaded/,
    ],
    [
      { onWarmUp: (response) => json(response, 400, { error: "System role not supported" }) },
      {},
      /rejects even.*System role/,
    ],
  ])("refuse %j with %j before the first document", async (behaviour, options, message) => {
    const server = await fakeServer({ ...behaviour, docs: 0 });
    const { out } = await graded(mock());
    const earlier = readFileSync(out, "utf8");
    await expect(
      run({ model: ollama({ model: "Library/FAKE", host: server.host }), ...options, out, overwrite: true }),
    ).rejects.toThrow(message);
    expect(server.calls).toEqual([]);
    expect(readFileSync(out, "utf8")).toBe(earlier);
  });

  test("a parser error is the model's, is not retried, and has the model unloaded", async () => {
    const onChat = ({ step }, response) =>
      step === "request_rates" && streaming(response).end(`${line("")}{"error":"EOF"}\n`);
    const server = await fakeServer({ onChat, docs: 1 });
    const { failures, summary } = await graded(ollama({ model: "fake", host: server.host }), { tools: "native" });
    expect(failures).toEqual(["request_rates:tool_error"]);
    expect(summary.cost.transportRetries).toBe(0);
    expect(server.calls).toHaveLength(8);
    expect(server.requests.filter(({ body }) => body?.keep_alive === 0)).toHaveLength(1);
  });
});

describe("a full context", () => {
  const overflow = () => ({ reply: { text: "", stop: "context", promptTokens: null } });

  test("is the model's fault where its own answer filled it", async () => {
    const bloated = ({ right }) => ({
      items: right.items.map((item) => ({ ...item, description: "word ".repeat(900) })),
    });
    const { record } = await play({ extract_items: bloated, categorize: overflow });
    expect(record("categorize").attempts[0]).toMatchObject({ outcome: "format_error", reason: "context_full" });
  });

  test("is a set-up error where a perfect agent's prompt did not fit", async () => {
    await expect(play({ categorize: overflow })).rejects.toThrow(/too small.*categorize on document 1/);
  });
});
