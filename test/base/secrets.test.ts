import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { messageOf } from "../../src/base/errors.js";
import { redactData } from "../../src/base/secrets.js";
import { defineAgent, defineChain, mock, openai, run, z } from "../../src/index.js";
import { graded } from "../helpers/agents.js";
import { fakeServer, json } from "../helpers/fake-server.js";
import { ask } from "../helpers/requests.js";

const TOKEN = "crm/4f9a-77c1-e2d0";
beforeEach(() => void vi.stubEnv("CRM_TOKEN", TOKEN));

describe("an error's message", () => {
  test.each([
    ["PGPASSWORD", "sesame", "login with sesame failed", "login with [redacted] failed"],
    ["stripeApiKey", "live-4242", "live-4242 has expired", "[redacted] has expired"],
    ["DATABASE_URL", "postgres://me:p%40ss12@db/shop", "wrong password p@ss12", "wrong password [redacted]"],
    ["CRM", "9f8e7d6c5b4a39281706", "sent 9f8e7d6c5b4a39281706", "sent [redacted]"],
    ["SIGNING_KEY", "first-line-of-the-key\nsecond-line-of-the-key", "at second-line-of-the-key", "at [redacted]"],
    ["CRM_TOKEN", TOKEN, `GET /?t=${encodeURIComponent(TOKEN)}`, "GET /?t=[redacted]"],
    [
      "UNRELATED",
      "",
      "sent Bearer abc123.def456 to https://me:pw@crm",
      "sent Bearer [redacted] to https://me:[redacted]@crm",
    ],
  ])("loses the secret in %s", (name, value, message, safe) => {
    vi.stubEnv(name, value);
    expect(messageOf(new Error(message))).toBe(safe);
  });

  test.each([
    ["MAX_TOKENS", "100000"],
    ["TOKENIZERS_PARALLELISM", "false"],
    ["GIT_AUTHOR_NAME", "Marguerite"],
    ["KEY_FILE", "/etc/shop/key.pem"],
    ["OPENAI_API_KEY", "ollama"],
    ["MODEL", "Qwen2.5-Coder-7B-Instruct"],
  ])("keeps the value of %s", (name, value) => {
    vi.stubEnv(name, value);
    expect(messageOf(new Error(`bad ${value}`))).toBe(`bad ${value}`);
  });
});

test("data loses a secret that was set or renewed after the last redaction", () => {
  expect(redactData("renewed-token-2 late-token-3")).toBe("renewed-token-2 late-token-3");
  vi.stubEnv("CRM_TOKEN", "renewed-token-2");
  expect(redactData("renewed-token-2")).toBe("[redacted]");
  vi.stubEnv("LATE_TOKEN", "late-token-3");
  expect(redactData("late-token-3")).toBe("[redacted]");
});

/** An agent that makes one call with `prompt`, and then does `then()`. Its right answer is `right`. */
async function agentRun(then, { prompt = "Hello", right = "refund" } = {}) {
  const agent = defineAgent({
    name: "leaky",
    cases: [{ text: "a ticket", truth: {} }],
    expect: () => right,
    async run(_text, { baseURL }) {
      const body = JSON.stringify({ model: "any", messages: [{ role: "user", content: prompt }] });
      await fetch(`${baseURL}/chat/completions`, { method: "POST", body });
      return then();
    },
  });
  const { out, summary } = await graded({ name: "plain", chat: async () => ({ text: "Hi" }) }, { agent });
  return { logged: readFileSync(out, "utf8"), passed: summary.endToEnd.passed };
}

describe("the log holds no part of a secret", () => {
  test("that an agent throws, even where the message is cut", async () => {
    const { logged } = await agentRun(() => Promise.reject(new Error(`${TOKEN} ${"x".repeat(468)} ${TOKEN}`)));
    expect(logged).toContain("[redacted]");
    expect(logged).not.toContain("crm/");
  });

  test("that an agent puts in a prompt, or gives as its answer", async () => {
    const { logged } = await agentRun(() => `401 for ${TOKEN}`, { prompt: `${"x".repeat(70)} ${TOKEN}` });
    expect(logged).toContain("401 for [redacted]");
    expect(logged).not.toContain("crm/");
  });
});

test("an answer is graded before it loses a secret", async () => {
  expect((await agentRun(() => TOKEN, { right: TOKEN })).passed).toBe(1);
});

test("a chain's error holds no secret, nor does its cause", async () => {
  const chain = defineChain({ name: "leaky", cases: [{ text: "a ticket", truth: null }] }).step({
    name: "look_up",
    input: () => Promise.reject(new Error(`401 for ${TOKEN}`)),
    instructions: "Count.",
    schema: z.object({ n: z.number() }),
    compute: () => ({ n: 1 }),
  });
  const printed = inspect(await run({ chain, model: mock() }).catch((error) => error));
  expect(printed).toContain("401 for [redacted]");
  expect(printed).not.toContain(TOKEN);
});

test("a server's error holds no secret, in a chat or in a request that is passed on", async () => {
  const { host } = await fakeServer({
    docs: 1,
    onChat: (_call, response) => json(response, 500, { error: `upstream refused ${TOKEN}` }),
  });
  // The fake server's page for an unknown route says "not found", which stands in for an echoed key.
  const model = openai({ model: "fake", host, apiKey: "found" });
  await expect(ask(model)).rejects.toThrow("upstream refused [redacted]");
  expect((await model.relay("/v1/embeddings", "{}", new AbortController().signal)).body).toBe(
    "404 page not [redacted]",
  );
});
