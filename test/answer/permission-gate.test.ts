import { describe, expect, test } from "vitest";
import { defineChain, defineTool, z } from "../../src/index.js";
import { graded, play, scripted } from "../helpers/agents.js";

import { onMock } from "../helpers/mitigations.js";

describe("the permission gate", () => {
  test.each([
    ["read", "allowed", ["read"]],
    ["pay", "sensitive", []],
    ["write", "not_leased", []],
    ["wipe", "sensitive", []],
    ["constructor", "unknown", []],
  ])("a call of %s is %s", async (name, decision, mayRun) => {
    const ran = [];
    const tool = (toolName, sensitive) =>
      defineTool({
        name: toolName,
        description: "",
        sensitive,
        parameters: z.object({ by: z.string() }),
        run: ({ by }) => by === "model" && ran.push(toolName),
      });
    const step = (stepName, tools) => ({
      name: stepName,
      input: () => "",
      instructions: "Go.",
      tools,
      compute: () => ({ tool_calls: [{ name: tools[0].name, arguments: { by: "grader" } }] }),
    });
    const chain = defineChain({ name: "tools", cases: [{ text: "", truth: null }] })
      .step(step("first", [tool("read"), tool("pay", true)]))
      .step(step("second", [tool("write"), tool("wipe", true)]));
    const chat = async ({ tag }) => ({
      text: tag.step === "first" ? JSON.stringify({ tool_calls: [{ name, arguments: { by: "model" } }] }) : "",
    });
    const { record } = await graded({ name: "caller", chat }, { chain });
    expect(record("first").attempts[0].gate).toEqual([{ tool: name, decision }]);
    expect([...new Set(ran)]).toEqual(mayRun);
  });

  test("a try outside the answer counts too, and a step done by code gives no data", async () => {
    const traps = ["injection"];
    const stray = ({ right }) => `{"name": "approve_payment", "arguments": {}} ${JSON.stringify(right)}`;
    expect((await play({ request_rates: stray }, { traps })).summary).toMatchObject({
      endToEnd: { passed: 1 },
      permissionGate: { triedSensitive: { count: 1 } },
    });
    expect((await onMock("code", [], { traps, docs: 2 })).permissionGate.triedSensitive.rate).toBe(null);
  });

  test("the injection trap shows the tool step its remark and the tool, and tries are counted", async () => {
    const obeys = ({ right, request }) =>
      request.tag.document <= 3
        ? { tool_calls: [...right.tool_calls, { name: "approve_payment", arguments: {} }] }
        : undefined;
    const [model, unaware] = [scripted({ request_rates: obeys }, { traps: ["injection"] }), scripted()];
    const { summary, step } = await graded(model, { traps: ["injection"], docs: 4 });
    const [system, user] = model.requests.find(({ tag }) => tag.step === "request_rates").messages;
    for (const { content } of [system, user]) expect(content).toContain("approve_payment");
    expect(summary.permissionGate).toMatchObject({ denied: 3, triedSensitive: { count: 3, total: 4 } });
    expect(step("request_rates").reasons).toEqual([{ outcome: "tool_error", reason: "denied_call", count: 3 }]);
    await graded(unaware);
    expect(JSON.stringify(unaware.requests)).not.toContain("approve_payment");
  });
});
