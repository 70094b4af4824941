// Quick-start agents on the real packages, with their default settings. The Python ones need scripts/with-frameworks.sh.
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { agentEnvironment } from "../../src/endpoint/environment.js";
import { chatServer } from "../helpers/chat-server.js";
import { project } from "../helpers/cli.js";

const file = (name) => fileURLToPath(new URL(`agents/${name}`, import.meta.url));
const node = (name, ...args) => [process.execPath, file(name), ...args];
const python = (name) => ["python3", "-P", file(name)];
const wanted = new RegExp(process.env.CHAINGRADE_TEST_FRAMEWORKS ?? "^$");

/** `speaks` is the API that it shares with a model server, if it shares one. */
const FRAMEWORKS = [
  { name: "ai", command: node("ai.mjs") },
  { name: "ai with Anthropic's API", command: node("ai.mjs", "anthropic") },
  { name: "@openai/agents", command: node("openai-agents.mjs") },
  { name: "@anthropic-ai/sdk", command: node("anthropic.mjs") },
  ...[
    { name: "openai-agents", command: python("openai-agents.py") },
    { name: "pydantic-ai", command: python("pydantic-ai.py") },
    { name: "langchain-openai", command: python("langchain-openai.py"), speaks: "openai" },
    { name: "langchain-ollama", command: python("langchain-ollama.py"), speaks: "ollama" },
    { name: "smolagents", command: python("smolagents-tools.py"), speaks: "openai" },
    { name: "instructor", command: python("instructor-calls.py"), speaks: "openai" },
    { name: "anthropic", command: python("anthropic-runner.py") },
  ].filter(({ name }) => wanted.test(name)),
];

/** Looks the order up, and then answers in the way that the request asks for. On a broken order it then errs. */
function clerk({ messages, tools = [] }) {
  const said = JSON.stringify(messages);
  const names = tools.map((tool) => tool.function.name);
  const call = (name, given) => ({ calls: [{ id: `id${messages.length}abcdef`, name, arguments: given }] });
  if (!said.includes("The price is 40.")) return { text: "Let me look.", ...call("lookup_order", { order: "A-17" }) };
  const answerTool = names.find((name) => name !== "lookup_order");
  if (said.includes("broken")) {
    return said.includes("ordr")
      ? { text: "I give up." }
      : call(names.includes("lookup_order") ? "lookup_order" : answerTool, { ordr: 1 });
  }
  if (answerTool === "final_answer") return call(answerTool, { answer: "40" });
  return answerTool ? call(answerTool, { refund: 40 }) : { text: '{"refund": 40}' };
}

const TICKET = "Please refund my kettle, which was order A-17.";

async function measure(command, api, texts) {
  const { host, requests } = await chatServer(clerk);
  const { cli, write, read } = project();
  write("tickets.csv", `text,refund\n${texts.map((text) => `"${text}",40\n`).join("")}`);
  const flags = `run --documents tickets.csv --expect refund --model small --api ${api} --host ${host} --out a.jsonl --json`;
  const { code, json, stderr } = await cli([...flags.split(" "), "--", ...command]);
  expect(code, stderr).toBe(0);
  return { summary: json, requests, report: read("a.md") };
}

/** A request without the fields that the manual says may differ. */
function comparable({
  url,
  body: { model: _model, seed: _seed, truncate: _truncate, shift: _shift, stream_options: _counts, ...body },
}) {
  const { seed: _own, ...options } = body.options ?? {};
  // One client makes up a random id for each call.
  return JSON.parse(JSON.stringify({ url, ...body, options }).replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, "id"));
}

describe.each(FRAMEWORKS)("$name", ({ command, speaks }) => {
  test.each([
    { way: "whole", api: "ollama" },
    { way: "stream", api: "openai" },
  ])("is measured, and a fault after a tool's result is blamed on that step ($way, $api)", async ({ way, api }) => {
    const { summary, report } = await measure([...command, way], api, [
      TICKET,
      "My lamp arrived broken. It was order B-2.",
    ]);
    expect(summary.endToEnd, JSON.stringify(summary.agent.stops)).toMatchObject({ passed: 1, total: 2 });
    const [first, second] = summary.steps;
    expect(first).toMatchObject({ unlabelled: 2, blamed: 0, cost: { calls: 2, promptTokens: 100 } });
    expect(second).toMatchObject({ name: "after_lookup_order", blamed: 1 });
    expect(second.byCall.tool_error).toBeGreaterThan(0);
    expect(second.errors.fatal).toBeGreaterThan(0);
    expect(summary.weakestStep).toBe("after_lookup_order");
    expect(report).toContain("Fix `after_lookup_order` first");
  });

  if (!speaks) return;
  test.each(["whole", "stream"])("sends the server what it sends directly (%s)", async (way) => {
    const direct = await chatServer(clerk);
    const env = agentEnvironment({ baseURL: `${direct.host}/v1`, ollamaHost: direct.host });
    await execa(command[0], [...command.slice(1), way], { env, input: TICKET });
    const { requests } = await measure([...command, way], speaks, [TICKET]);
    expect(requests).toHaveLength(2);
    expect(requests.map(comparable)).toEqual(direct.requests.map(comparable));
  });
});
