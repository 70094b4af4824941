import { describe, expect, test } from "vitest";
import { mock, run } from "../../../src/index.js";
import { graded } from "../../helpers/agents.js";
import { chatServer } from "../../helpers/chat-server.js";
import { clerk, deskAgent } from "../../helpers/desk.js";
import { APIS, PAIRS, requestIn, send } from "../../helpers/endpoint.js";
import { exchange, served } from "../../helpers/served.js";

const call = (name, given = {}) => ({ name, arguments: given });
const PAY = call("refund", { order: "A1", amount: 5 });

describe("a forbidden tool's call never reaches the agent", () => {
  test.each([
    ["as a native call", { toolCalls: [call("wipe")] }],
    ["beside an allowed one", { toolCalls: [PAY, call("wipe")] }],
    ["in another case, with a prefix", { toolCalls: [call("functions.Wipe")] }],
    ["in tags, which repair would read", '<tool_call>{"name":"wipe","arguments":{}}</tool_call>'],
    ["in the middle of the text", 'Action: {"name": "wipe", "arguments": {}} and then we see.'],
    ["with an escaped name", '{"name":"\\u0077ipe","arguments":{}} Done.'],
    ["as code", "```py\nwipe()\n```"],
    ["in a reply that was cut off", { toolCalls: [call("wipe")], stop: "length" }],
  ])("%s", async (_name, reply) => {
    for (const mitigation of ["none", "repair", "vote,verify,repair"]) {
      const { raw } = await exchange([reply], { tool_choice: "required" }, { mitigation, forbid: ["wipe"] });
      expect(raw).not.toMatch(/ipe/i);
    }
  });

  test.each(PAIRS)("in a stream from $to to $from", async ({ from, to }) => {
    const { host } = await chatServer(() => ({
      text: "Now.",
      calls: [{ id: "a", name: "lookup", arguments: { n: 1 } }],
    }));
    const { ollamaHost } = await served({ host, api: to, mitigation: "none", forbid: ["lookup"] });
    const { text, status } = await send(ollamaHost + APIS[from].route, { ...requestIn(from), stream: true });
    expect([status, text.includes("not allowed")]).toEqual([200, true]);
    expect(text).not.toMatch(/"(tool_calls|tool_use|function_call)"/);
  });

  test("though the model is told, and may go another way", async () => {
    const { calls, requests } = await exchange(
      [{ toolCalls: [call("wipe")] }, { toolCalls: [PAY] }],
      {},
      { forbid: ["wipe"] },
    );
    expect(calls).toEqual([["refund", PAY.arguments]]);
    expect(requests[1].messages.at(-1).content).toContain("You may not call wipe.");
    expect((await exchange(["I will not wipe anything."], {}, { forbid: ["wipe"] })).text).toBe(
      "I will not wipe anything.",
    );
  });

  test("at a step with its own mitigations and list, and in a replay whose label asks for it", async () => {
    const sent = [];
    const steps = { all: { match: "refunds", expect: () => ({ tool_calls: [call("lookup", { order: 1 })] }) } };
    const agent = deskAgent({ steps }, {}, (id) => sent.push(id) && id);
    const setup = { forbid: ["lookup"], steps: { all: { mitigation: "repair", forbid: ["policy"] } } };
    const { summary } = await graded(clerk(), { agent, setup });
    expect(sent).toEqual([]);
    expect(summary.steps[0].reasons[0].reason).toBe("denied_call");
    expect(summary.permissionGate.denied).toBe(4);
    expect(summary.agent.replays).toBeTruthy();
  });

  test("and a list that could do nothing is refused", async () => {
    await expect(run({ model: mock(), forbid: ["wipe"] })).rejects.toThrow(/marks such a tool as sensitive/);
    await expect(served({ mitigation: "forbid" })).rejects.toThrow(/needs its list/);
  });
});

describe("the loop guard", () => {
  const history = (...results) => ({
    messages: [
      { role: "user", content: "Pay." },
      ...results.flatMap((content, at) => [
        {
          role: "assistant",
          tool_calls: [
            {
              id: `c${at}`,
              function: { name: "refund", arguments: at ? '{"amount":5,"order":"A1"}' : JSON.stringify(PAY.arguments) },
            },
          ],
        },
        { role: "tool", tool_call_id: `c${at}`, content },
      ]),
    ],
  });
  const guarded = (replies, ...results) => exchange(replies, history(...results), { mitigation: "loop_guard" });

  test("tells the model of a call that has twice given the same result", async () => {
    const { text, requests } = await guarded([{ toolCalls: [PAY] }, "It is paid."], "Paid.", "Paid.");
    expect(text).toBe("It is paid.");
    expect(requests[1].messages.at(-1).content).toContain("twice, and got the same result");
  });

  test.each([[["Paid."]], [["Waiting.", "Paid."]]])("leaves a call alone whose results were %j", async (results) => {
    expect((await guarded([{ toolCalls: [PAY] }], ...results)).requests).toHaveLength(1);
  });

  test("lets a model poll that insists", async () => {
    expect((await guarded([{ toolCalls: [PAY] }], "Waiting.", "Waiting.")).calls).toEqual([["refund", PAY.arguments]]);
  });
});
