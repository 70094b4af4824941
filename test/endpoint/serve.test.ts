import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { nginxPath } from "../helpers/announce-skips.js";
import { chatServer } from "../helpers/chat-server.js";
import { project, until } from "../helpers/cli.js";
import { handleAtDesk, situationIn } from "../helpers/desk.js";
import { APIS, PAIRS, requestIn, send } from "../helpers/endpoint.js";
import { served } from "../helpers/served.js";

const HELLO = { model: "small", messages: [{ role: "user", content: "A private matter" }] };
const chat = (baseURL, body = HELLO, init = {}) => send(`${baseURL}/chat/completions`, body, init);
const sloppyClerk = ({ messages }) => ({
  text: `<tool_call>${JSON.stringify(situationIn(messages).right)}</tool_call>`,
});

/** The built command, once it has printed its address. */
async function started(own, flags, env) {
  const { child, done } = own.start(`serve --json --port 0 ${flags}`.split(" "), env);
  const [line] = await Promise.race([
    once(child.stdout, "data"),
    done.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  return { child, done, ...JSON.parse(line) };
}

function gate() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test.each(PAIRS)(
  "with no set-up it repairs a call from $to for $from, and keeps the agent's model",
  async ({ from, to }) => {
    const { host, requests } = await chatServer(() => ({
      text: '<tool_call>{"name":"lookup","arguments":{"n":"8"}}</tool_call>',
    }));
    const address = await served({ host, api: to });
    for (const stream of [false, true]) {
      const { calls, text } = await APIS[from].ask(address, requestIn(from), stream);
      expect([text, calls]).toEqual(["", [[expect.any(String), "lookup", { n: 8 }]]]);
    }
    expect(requests.map(({ body }) => body.model)).toEqual(["large", "large"]);
  },
);

test("it never answers from a cache, and writes no prompt or reply to disk unless asked to", async () => {
  const { host, requests } = await chatServer(() => ({ text: "A private reply" }));
  const onDisk = async (flags) => {
    const own = project();
    const { baseURL, child, done } = await started(own, `--host ${host} --model small${flags}`, {
      TMPDIR: own.dir,
      HOME: own.dir,
    });
    const broken = { ...HELLO, response_format: { type: "json_object" } };
    for (const body of [HELLO, HELLO, broken, { ...HELLO, tools: "private" }]) await chat(baseURL, body);
    child.kill();
    const { stdout, stderr } = await done;
    const files = readdirSync(own.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.map(({ name }) => name)).toEqual(["serve.jsonl"]);
    return own.read("runs/serve.jsonl") + stdout + stderr;
  };
  expect(await onDisk("")).not.toMatch(/private/);
  expect(requests).toHaveLength(5);
  expect(requests[0].body.options.seed).not.toBe(requests[1].body.options.seed);
  expect(await onDisk(" --keep-text")).toMatch(/A private matter.*A private reply/);
});

describe("access", () => {
  const statusOf = (baseURL, headers, path = "/v1/chat/completions") =>
    new Promise((resolve) =>
      request(new URL(path, baseURL), { method: "POST", headers }, (response) =>
        resolve(response.resume().statusCode),
      ).end(JSON.stringify(HELLO)),
    );
  const model = { name: "m", chat: async () => ({ text: "Hi" }) };

  test.each([
    [{}, 200],
    [{ host: "localhost:8600", origin: "http://localhost:3000" }, 200],
    [{ host: "[::1]:8600" }, 200],
    [{ origin: "https://example.com" }, 403],
    [{ origin: "null" }, 403],
    [{ host: "example.com:8600" }, 403],
    [{ host: "127.0.0.1.example.com" }, 403],
  ])("on loopback, the headers %j get %i", async (headers, status) => {
    expect(await statusOf((await served({ model })).baseURL, headers)).toBe(status);
  });

  test("any other address needs a key, which every route but the health check then asks for", async () => {
    await expect(served({ model, listen: "0.0.0.0" })).rejects.toThrow(/needs a key/);
    const { baseURL } = await served({ model, key: "s3cret" });
    const asked = [
      [{}],
      [{ authorization: "Bearer wrong" }],
      [{ authorization: "Bearer s3cret", host: "agents" }],
      [{ "x-api-key": "s3cret" }],
      [{}, "/metrics"],
      [{}, "/health"],
    ];
    expect(await Promise.all(asked.map((args) => statusOf(baseURL, ...args)))).toEqual([401, 401, 200, 200, 401, 200]);
  });
});

test("a full queue gives 429, and those that wait are answered", async () => {
  const { open, opened } = gate();
  const { host, requests } = await chatServer(() => opened.then(() => ({ text: "Hi" })));
  const { baseURL, ollamaHost } = await served({ host, concurrency: 2, queue: 1 });
  const metrics = async () => (await fetch(`${ollamaHost}/metrics`)).text();
  const calls = [chat(baseURL), chat(baseURL), chat(baseURL)];
  await until(async () => requests.length === 2 && (await metrics()).includes("chaingrade_requests_waiting 1"));
  expect(await chat(baseURL)).toMatchObject({ status: 429, json: { error: { type: "rate_limit_error" } } });
  open();
  expect((await Promise.all(calls)).map(({ status }) => status)).toEqual([200, 200, 200]);
  const text = await metrics();
  expect(text).toContain(
    'gen_ai_client_token_usage_sum{gen_ai_operation_name="chat",gen_ai_request_model="small",gen_ai_token_type="input"} 150',
  );
  expect(text).toContain('chaingrade_requests_total{step="other",outcome="refused",repaired=""} 1');
});

test("it holds 256 streams at once", async () => {
  const { open, opened } = gate();
  const { host, requests } = await chatServer(({ messages }) => ({
    text: `The reply to ${messages[0].content}`,
    pause: opened,
  }));
  const { baseURL } = await served({ host, api: "openai" });
  const streams = await Promise.all(
    Array.from({ length: 256 }, (_, n) =>
      fetch(`${baseURL}/chat/completions`, {
        method: "POST",
        body: JSON.stringify({ model: "small", stream: true, messages: [{ role: "user", content: `no. ${n}` }] }),
      }),
    ),
  );
  await until(() => requests.length === 256);
  open();
  const texts = await Promise.all(
    streams.map(async (stream) =>
      [...(await stream.text()).matchAll(/"content":"([^"]*)"/g)].map(([, piece]) => piece).join(""),
    ),
  );
  expect(texts).toEqual(texts.map((_text, n) => `The reply to no. ${n}`));
});

test("with calls under way it survives a server that dies and returns, clients that hang up, and SIGTERM", async () => {
  const own = project();
  const closedAtServer = [];
  let held = gate();
  const say = ({ messages }, response) => {
    response.on("close", () => response.writableEnded || closedAtServer.push(messages[0].content));
    return { text: "A reply in several pieces", pause: messages[0].content === "quick" ? undefined : held.opened };
  };
  const asking = (content, fields) => ({ model: "small", messages: [{ role: "user", content }], ...fields });
  let server = await chatServer(say);
  const { baseURL, child, done } = await started(own, `--host ${server.host}`);
  const root = baseURL.slice(0, -3);
  expect((await chat(baseURL, asking("quick"))).status).toBe(200);

  const leaving = new AbortController();
  const left = [false, true].map((stream) =>
    chat(baseURL, asking("leaves", { stream }), { signal: leaving.signal }).catch(() => {}),
  );
  await until(() => server.requests.length === 3);
  leaving.abort();
  await Promise.all(left);
  await until(() => closedAtServer.length === 2);

  const cut = [chat(baseURL, asking("cut")), chat(baseURL, asking("cut", { stream: true }))];
  await until(() => server.requests.length === 5);
  await server.close();
  const [whole, streamed] = await Promise.all(cut);
  expect(whole).toMatchObject({ status: 502, json: { error: { type: "server_error" } } });
  expect(streamed.text).toMatch(/"error":\{"message":"The model server failed/);
  expect((await send(`${root}/v1/messages`, asking("dead", { max_tokens: 5 }))).json).toMatchObject({
    type: "error",
    error: { type: "api_error" },
  });
  expect((await send(`${root}/api/chat`, asking("dead", { stream: false }))).json.error).toMatch(
    /refused the connection/,
  );

  server = await chatServer(say, server.port);
  held = gate();
  const slow = [false, true].map((stream) => chat(baseURL, asking("slow", { stream })));
  await until(() => server.requests.length === 2);
  child.kill("SIGTERM");
  await until(() =>
    fetch(`${root}/health`).then(
      ({ ok }) => !ok,
      () => true,
    ),
  );
  held.open();
  const [first, second] = await Promise.all(slow);
  expect([first.json.choices[0].message.content, second.text.endsWith("data: [DONE]\n\n")]).toEqual([
    "A reply in several pieces",
    true,
  ]);
  expect((await done).code).toBe(0);
  const outcomes = own
    .records("runs/serve.jsonl")
    .slice(1)
    .map(({ outcome }) => outcome);
  expect(outcomes).toEqual(["valid", "hung_up", "hung_up", ...Array(4).fill("infra_error"), "valid", "valid"]);
});

test("the server's own refusal keeps its status", async () => {
  const { host } = await chatServer(
    (_body, response) => void response.writeHead(404).end('{"error":"model \'small\' not found"}'),
  );
  expect(await chat((await served({ host })).baseURL)).toMatchObject({
    status: 404,
    json: { error: { message: expect.stringContaining("not found") } },
  });
});

test("report shows its calls by step beside the measured ones, after a restart and a torn line too", async () => {
  const own = project();
  const { host } = await chatServer(sloppyClerk);
  own.write(
    "desk.yaml",
    `mitigation: repair
steps:
  start: { when: { opening: You handle refunds., tools: "final_result,lookup,policy" } }
  other: { mitigation: none }
measured: { chain: desk, prompts: x, figures: { start: { calls: 10, repaired: 1, errors: 0, seconds: 5 } } }`,
  );
  for (const order of [1, 2]) {
    const { baseURL, close } = await served({ host, setup: own.path("desk.yaml"), out: own.path("served.jsonl") });
    await expect(handleAtDesk(`Please refund order ${order}.`, baseURL)).rejects.toThrow("Too many bad replies");
    await close();
    if (order === 1) appendFileSync(own.path("served.jsonl"), '{"type":"served","ti');
  }
  const { json } = await own.cli("report served.jsonl --json");
  expect(json).toMatchObject({
    unreadableLines: 1,
    setups: [
      {
        name: "desk.yaml",
        steps: [
          { name: "start", calls: 2, repaired: 2, errors: 0, measured: { calls: 10 } },
          { name: "other", calls: 4, errors: 4 },
        ],
      },
    ],
  });
  expect((await own.cli("report served.jsonl")).stdout).toMatch(
    /start +2 +100% +0%.*\n +when measured +10 +10\.0% +0% +0\.50.*4 calls fitted no step/s,
  );
});

test.each([
  ["--setup chain.yaml", /does not say how the calls of extract_dates are known.*--agent.*apply/],
  ["--out mine.jsonl", /not a log of chaingrade serve/],
  ["--api openai", /needs --host/],
])("serve %s is refused", async (flags, message) => {
  const own = project();
  own.write("chain.yaml", "steps: { extract_dates: { mitigation: retry } }");
  own.write("mine.jsonl", '{"mine":1}\n');
  expect(await own.start(`serve --port 0 ${flags}`).done).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
  expect(own.read("mine.jsonl")).toBe('{"mine":1}\n');
});

test.skipIf(!nginxPath)(
  "two copies behind nginx, as the manual sets it up, serve a tool loop, also while one shuts down",
  async () => {
    const own = project();
    const { host } = await chatServer(sloppyClerk);
    const copies = [
      await started(own, `--host ${host} --out a.jsonl`),
      await started(own, `--host ${host} --out b.jsonl`),
    ];
    const free = createServer().listen(0, "127.0.0.1");
    await once(free, "listening");
    const { port } = free.address();
    await once(free.close(), "close");
    const [, manual] = /```nginx\n(.*?)```/s.exec(
      readFileSync(new URL("../../docs/own-agent.md", import.meta.url), "utf8"),
    );
    const ports = { 8600: port, 8601: new URL(copies[0].baseURL).port, 8602: new URL(copies[1].baseURL).port };
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
      .map((name) => `${name}_temp_path ${own.dir};`)
      .join("");
    own.write(
      "nginx.conf",
      `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${temporary} ${manual.replace(/860\d/g, (given) => ports[given])} }`,
    );
    const nginx = spawn(nginxPath, ["-p", own.dir, "-c", "nginx.conf", "-e", "error.log"]);
    onTestFinished(() => void nginx.kill());
    await until(() => nginx.exitCode !== null || fetch(`http://127.0.0.1:${port}/health`).catch(() => false));
    const handle = (order) => handleAtDesk(`Please refund order ${order}.`, `http://127.0.0.1:${port}/v1`);
    const orders = [1, 2, 3, 4, 5, 6];
    expect(await Promise.all(orders.map(handle))).toEqual(orders.map((order) => ({ refund: 30 + 10 * order })));
    const calls = () => ["a.jsonl", "b.jsonl"].map((log) => own.records(log).length - 1);
    expect([Math.min(...calls()) > 0, calls()[0] + calls()[1]]).toEqual([true, 12]);
    copies[0].child.kill();
    expect(await Promise.all(orders.map(handle))).toHaveLength(6);
  },
);
