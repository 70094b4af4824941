import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compare, defineAgent, mock, z } from "../../../src/index.js";
import { InfraError } from "../../../src/models/model.js";
import { graded } from "../../helpers/agents.js";
import { project } from "../../helpers/cli.js";
import { saying } from "../../helpers/one-step.js";
import { CLIENTS, handleTicket, oneCall, post, STEPS, shopAgent, shopModel } from "../../helpers/shop.js";

const shop = (model, options = {}, definition = {}) =>
  graded(model, { agent: shopAgent(definition), docs: 4, ...options });
const YES_NO = { schema: z.enum(["YES", "NO"]), expect: () => "YES" };
const TOOLS = {
  tools: [
    { type: "function", function: { name: "a" } },
    { type: "function", function: { name: "b" } },
  ],
};
const calling = (name, n = 1) => ({ reply: { text: "", toolCalls: [{ name, arguments: { n } }] } });
const CALLS_A = { expect: () => ({ tool_calls: [{ name: "a", arguments: { n: 1 } }] }) };

test.each([
  [YES_NO, "YES", "success"],
  [YES_NO, "<think>NO</think> Yes.", "success"],
  [YES_NO, { reply: { text: "YES", stop: "length" } }, "success"],
  [YES_NO, "NO", "wrong_value"],
  [YES_NO, "Not YES, I think", "format_error"],
  [{ schema: z.number(), expect: () => 18 }, "18.", "success"],
  [{ schema: z.number(), expect: () => 18 }, "-18", "wrong_value"],
  [{ schema: z.number(), expect: () => 18 }, { reply: { text: "18", stop: "length" } }, "success"],
  [{ expect: () => "Paris" }, { reply: { text: "Let me think about which", stop: "length" } }, "format_error"],
  [{ schema: z.boolean(), expect: () => false }, "False", "success"],
  [{ schema: z.array(z.number()), expect: () => [1, 2] }, "```json\n[2, 1]\n```", "success"],
  [{ expect: async () => ({ a: 1 }) }, 'Here: {"a": 2}', "wrong_value"],
  [{ expect: () => "Paris" }, "paris", "success"],
  [{ schema: z.number() }, "5", "unlabelled"],
  [{ schema: z.number(), expect: () => undefined }, "five", "format_error"],
  [CALLS_A, calling("a"), "success"],
  [CALLS_A, calling("a", 2), "wrong_value"],
  [CALLS_A, calling("b"), "tool_error"],
  [CALLS_A, "I would call a.", "tool_error"],
  [{ expect: () => ({ tool_calls: [] }) }, "Done.", "success"],
  [YES_NO, calling("a"), "tool_error"],
  [{}, calling("c"), "tool_error"],
])("a call is graded by its step's schema and label (case %#)", async (step, said, outcome) => {
  const run = await graded(saying(said), { agent: oneCall(step, {}, TOOLS), replay: false });
  const isLabelled = (await step.expect?.()) !== undefined;
  expect(run.step("only")).toMatchObject({ [outcome]: 1, rate: isLabelled ? Number(outcome === "success") : null });
  expect(run.records.at(-1).answer.said).toBe(said.reply?.text ?? said);
});

test("a call of the wrong tool counts both as a missing call and as an unneeded one", async () => {
  const run = await graded(saying(calling("b")), { agent: oneCall(CALLS_A, {}, TOOLS), replay: false });
  expect(run.step("only").reasons.map(({ reason }) => reason)).toEqual(["missing_call", "unneeded_call"]);
});

test("a step's outcome is that of its worst call, and calls are counted too", async () => {
  const { step } = await shop(
    shopModel(({ step, wrong, request }) =>
      step === "eligible" && request.messages[1].content.includes("opened") ? wrong : undefined,
    ),
    { docs: 12 },
    { docs: 12 },
  );
  const { byCall, wrong_value, success, skipped, cost } = step("eligible");
  expect(wrong_value + success).toBe(9);
  expect(skipped).toBe(3);
  expect(byCall.success + byCall.wrong_value).toEqual(cost.calls);
  expect(byCall.success).toBeGreaterThan(success);
});

test("with no steps, they are found, and the summary shows openings that match those very calls", async () => {
  const { summary } = await shop(shopModel(), {}, { steps: undefined });
  const steps = Object.fromEntries(summary.agent.openings.map(({ text }, index) => [`step${index}`, { match: text }]));
  expect(summary.steps.map(({ name }) => name)).toEqual(summary.agent.found.map(({ step }) => step));
  expect(summary.steps).toHaveLength(5);
  expect(summary.agent.openings).toHaveLength(4);
  const again = await shop(shopModel(), {}, { steps });
  expect(again.summary.steps.map(({ cost }) => cost.calls)).toEqual(summary.agent.openings.map(({ calls }) => calls));
});

test("naming the steps loses no cached reply", async () => {
  const [cache, model] = [project().path("cache"), { ...shopModel(), describe: async () => ({ digest: "d" }) }];
  const { calls } = (await shop(model, { cache }, { steps: undefined })).summary.cost;
  const { cost } = (await shop(model, { cache })).summary;
  expect(cost.calls).toEqual(calls);
  expect(cost.reused).toEqual(calls);
  expect(model.requests.length).toEqual(calls);
});

test.each([
  [undefined, 1],
  [true, 0],
])(
  "an agent whose limit cuts off the model's thinking is told so, unless thinking was chosen (%s)",
  async (think, warned) => {
    const model = saying({ reply: { text: "", thinking: "Let me see", stop: "length" } });
    const { summary } = await graded(model, { agent: oneCall(YES_NO), think, replay: false });
    expect(summary.warnings.filter((warning) => warning.endsWith("add --think off."))).toHaveLength(warned);
  },
);

test("an infrastructure error takes the document out of every rate, even if the agent caught it", async () => {
  const run = (_text, { baseURL }) =>
    post(`${baseURL}/chat/completions`, { messages: [{ role: "user", content: "A document." }] }).then(() => ({
      said: "YES",
    }));
  const down = { name: "fixed", chat: () => Promise.reject(new InfraError("reset", "gone", false)) };
  const { summary, out } = await graded(down, { agent: oneCall(YES_NO, { run }) });
  expect(summary.documents.infra).toBe(1);
  expect(summary.endToEnd.total).toBe(0);
  expect(summary.steps[0].infra_error).toBe(1);
  expect((await graded(saying("YES"), { agent: oneCall(YES_NO, { run }), out })).summary.endToEnd.passed).toBe(1);
});

test("a run that is cut after any record resumes to the same figures, and repeats no call", async () => {
  const say = ({ step, wrong, request }) => (step === "eligible" && request.seed % 3 === 0 ? wrong : undefined);
  const whole = await shop(shopModel(say));
  const lines = readFileSync(whole.out, "utf8").split(/(?<=\n)/);
  const callsIn = (part) => part.filter((line) => line.startsWith('{"type":"call"')).length;
  expect(whole.summary.agent.replays.count).toBeGreaterThan(0);
  for (let cut = 2; cut < lines.length; cut += 2) {
    const model = shopModel(say);
    const out = project().write("cut.jsonl", lines.slice(0, cut).join("") + lines[cut].slice(0, 30));
    expect((await shop(model, { out, concurrency: 2 })).summary).toEqual(whole.summary);
    expect(model.requests).toHaveLength(callsIn(lines.slice(cut)));
  }
});

test("an agent that keeps its client for the next document is refused, and not scored", async () => {
  let kept = null;
  const run = (text, context) => {
    kept ??= CLIENTS.openai(context, false);
    return handleTicket(text, kept).catch(() => ({ refund: 0 }));
  };
  await expect(shop(shopModel(), {}, { run })).rejects.toThrow(/make the client inside run/);
});

test("a client that gives up and asks again makes one call, and the report says so", async () => {
  const [impatience, messages] = [new AbortController(), [{ role: "user", content: "A document." }]];
  let release = null;
  const chat = () =>
    new Promise((resolve) => {
      release = () => resolve({ text: "YES" });
      impatience.abort();
    });
  const run = async (_text, { baseURL, ollamaHost }) => {
    const ask = (signal) =>
      fetch(`${baseURL}/chat/completions`, { method: "POST", body: JSON.stringify({ messages }), signal });
    await ask(impatience.signal).catch(() => {});
    // A round trip, so that the endpoint has seen the first connection close.
    await fetch(ollamaHost);
    release();
    return { said: (await (await ask()).json()).choices[0].message.content };
  };
  const { summary } = await graded({ name: "slow", chat }, { agent: oneCall(YES_NO, { run }) });
  expect(summary.endToEnd.passed).toBe(1);
  expect(summary.cost.calls).toBe(1);
  expect(summary.warnings).toEqual([expect.stringContaining("stopped waiting")]);
});

test.each([
  [{ items: [{ sku: "a" }] }, { items: [{ sku: "a", note: "n" }], more: 1 }, 1],
  [{ items: [{ sku: "a" }] }, { items: [{ sku: "a" }, { sku: "b" }] }, 0],
  [{ order: null }, { order: null }, 1],
  [{ order: null }, { error: "failed" }, 0],
  [18, "Loading\n18", 1],
])("the label %j and the answer %j pass %i documents", async (label, answer, passed) => {
  const run = async (...args) => (await oneCall({}).definition.run(...args)) && answer;
  const { summary } = await graded(saying("YES"), { agent: oneCall({}, { run, expect: () => label }) });
  expect(summary.endToEnd.passed).toBe(passed);
});

test("--max-calls stops a run, which then goes on", async () => {
  const { summary, out } = await shop(shopModel(), { maxCalls: 7 });
  expect(summary.cost.calls).toBe(7);
  expect(summary.documents.graded).toBeLessThan(4);
  expect((await shop(shopModel(), { out })).summary.endToEnd.passed).toBe(4);
});

describe("at a step with a schema", () => {
  const first = (said) =>
    shopModel(({ step, request, wrong }) => (step === "eligible" && request.tag.n === 1 ? (said ?? wrong) : undefined));
  const effectOf = ({ summary }, name) => summary.effects.find(({ mitigation }) => mitigation === name);

  test.each([
    ["retry", "Maybe"],
    ["vote", undefined],
  ])("%s mends each call before the agent sees it", async (mitigation, said) => {
    const [bare, mended] = [await shop(first(said)), await shop(first(said), { mitigation })];
    expect(mended.summary.endToEnd.passed).toBe(4);
    expect(effectOf(mended, mitigation).fixed).toEqual(bare.step("eligible").cost.calls);
    expect(compare(bare.log, mended.log).pairs[0]).toMatchObject({
      losses: 0,
      disputed: null,
      wins: 4 - bare.summary.endToEnd.passed,
    });
  });

  test("constrain holds a plain reply to its schema, and the agent gets it without quotes", async () => {
    const model = saying('"YES"');
    const { summary } = await graded(model, { agent: oneCall(YES_NO), mitigation: "constrain" });
    expect(model.requests[0].format).toEqual({ type: "string", enum: ["YES", "NO"] });
    expect(summary.endToEnd.passed).toBe(1);
    expect(summary.warnings).toEqual([]);
  });

  test("verify asks again on the mock's verdict", async () => {
    const steps = { ...STEPS, reply: { match: "note", expect: () => "Thanks." } };
    const run = await shop(
      mock({ inject: ["eligible=wrong_value@0.5"] }),
      { mitigation: "verify:eligible" },
      { steps },
    );
    const { fired, fixed, broke } = effectOf(run, "verify");
    expect(fixed).toBeGreaterThan(0);
    expect(fired - fixed).toEqual(run.step("eligible").byCall.wrong_value);
    expect(broke).toBe(0);
    expect(run.summary.run.simulated).toBe(true);
  });
});

test("a set-up gives one step another model", async () => {
  const [small, large] = [shopModel(undefined, "small"), shopModel(undefined, "large")];
  const { step } = await shop(small, {
    setup: { steps: { triage: { model: "large", temperature: 0 } } },
    models: [large],
  });
  expect(step("triage").model).toBe("large");
  expect(step("fee").model).toBe("small");
  expect(large.requests.map(({ tag, options }) => [tag.step, options.temperature])).toEqual(
    Array(4).fill(["triage", 0]),
  );
});

test.each([
  [{ mitigation: "example" }, {}, /example needs a worked example at triage/],
  [{ mitigation: "json:reply" }, {}, /reply: its answer is not known to be JSON/],
  [{ model: mock() }, {}, /a call at reply on document 1 has none/],
  [
    {},
    { expect: (truth) => ({ refund: truth.refnud }) },
    /agent's definition failed on document 1.*undefined for refund.*truth has intent, order, refund/,
  ],
  [
    {},
    { steps: { a: { ...STEPS.triage, expect: () => ({ intent: "other" }) } } },
    /expect\(\) of step a returned what the step's schema refuses/,
  ],
])("%j %j is refused", async ({ model = shopModel(), ...options }, definition, message) => {
  await expect(shop(model, options, definition)).rejects.toThrow(message);
});

test.each([
  [{ command: ["a"] }, /exactly one of run/],
  [{ run: undefined, command: "python a.py" }, /list of words/],
  [{ expect: undefined }, /needs expect\(truth\)/],
  [{ steps: { a: { match: "" } } }, /needs a match/],
  [{ steps: { other: { match: "a" } } }, /another name/],
  [{ steps: { a: { match: "a", expects: 1 } } }, /unknown key "expects"/],
  [{ limits: { calls: 0 } }, /calls must be a whole number/],
])("defineAgent refuses %j", (definition, message) => {
  expect(() => defineAgent({ name: "a", run() {}, expect() {}, ...definition })).toThrow(message);
});
