import { describe, expect, test } from "vitest";
import { safeSchema } from "../src/agent/safe-schema.js";
import { oneTo } from "../src/base/lists.js";
import { jsonSchemaOf } from "../src/chain/json-schema.js";
import { compare, defineChain, defineTool, mock, run, summarize, z } from "../src/index.js";
import { graded, perfectOn, play, STEPS, scripted, sourceOf } from "./helpers/agents.js";

const onMock = async (mitigation, inject, { recall, falseFlags, ...options } = {}) =>
  summarize(await run({ model: mock({ inject, recall, falseFlags }), mitigation, docs: 200, ...options }));
/** A script entry that gives these replies in turn. `undefined` is the right answer. */
const inTurn =
  (...replies) =>
  ({ n }) =>
    replies[n - 1];
const date = (day) => ({ start: "2026-01-01", end: `2026-01-${day}` });
const FAIL = { reason: "The end is off.", verdict: "fail" };
const effectOf = ({ effects }, name) => effects.find(({ mitigation }) => mitigation === name);
const textOf = ({ messages }) => messages.map(({ content }) => content).join("\n");

describe("retry", () => {
  test("mends errors that code can see, and never fires on a wrong value", async () => {
    const seen = await onMock("retry", ["categorize=format_error@0.3"]);
    expect(seen.endToEnd.rate).toBeCloseTo(0.91, 1);
    expect(effectOf(seen, "retry")).toMatchObject({
      fired: seen.cost.calls - 1600,
      broke: 0,
      cost: { calls: seen.cost.calls - 1600 },
    });
    const silent = await onMock("retry", ["sum_categories=wrong_value"], { docs: 10 });
    expect([silent.endToEnd.silent, silent.cost.calls]).toEqual([10, 80]);
  });

  test("can turn a visible failure into a silent one", async () => {
    const { summary } = await play({ extract_dates: inTurn("oops", date(20)) }, { mitigation: "retry" });
    expect(summary.endToEnd.silent).toBe(1);
    expect(effectOf(summary, "retry")).toMatchObject({ fired: 1, fixed: 0, hid: 1 });
  });

  test("says what was wrong, and quotes at most 500 characters", async () => {
    const model = scripted({ extract_dates: inTurn(JSON.stringify({ start: 5, padding: "x".repeat(5000) })) });
    await graded(model, { mitigation: "retry" });
    const [first, second] = model.requests;
    expect(second.messages.slice(0, 2)).toEqual(first.messages);
    expect(second.messages[2].content).toHaveLength(500);
    expect(second.messages[3].content).toContain('"start" is 5, but must be');
    expect(second.seed).not.toBe(first.seed);
  });
});

describe("verify", () => {
  test("has the recall and false flags that the mock is given", async () => {
    const { verifier, endToEnd } = await onMock("verify", ["sum_categories=wrong_value@0.5"], {
      recall: 0.7,
      falseFlags: 0.1,
      docs: 400,
    });
    expect(verifier.recall.rate).toBeCloseTo(0.7, 1);
    expect(verifier.falseFlags.rate).toBeCloseTo(0.1, 1.5);
    expect(verifier.wentThrough.passed + verifier.wentThrough.unchecked).toBe(endToEnd.silent);
    expect(verifier.turnedWrong).toBeGreaterThan(0);
  });

  test("a false flag can turn a right answer wrong, and the last attempt is not verified", async () => {
    const script = {
      extract_dates: inTurn(undefined, date(20)),
      verifier: ({ request }) => (request.tag.step === "extract_dates" ? FAIL : undefined),
    };
    const model = scripted(script);
    const { summary } = await graded(model, { mitigation: "verify" });
    expect(summary.verifier).toMatchObject({
      verdicts: 8,
      turnedWrong: 1,
      wentThrough: { passed: 0, unchecked: 1 },
      falseFlags: { count: 1, total: 8 },
    });
    expect(textOf(model.requests[2])).toContain(FAIL.reason);
  });

  test("an unreadable verdict keeps the answer, and is no pass", async () => {
    const { summary } = await play(
      { extract_dates: () => date(20), verifier: () => "Looks right: pass" },
      { mitigation: "verify" },
    );
    expect(summary.verifier).toMatchObject({
      unreadable: 8,
      wentThrough: { passed: 0, unreadable: 1 },
      recall: { count: 0, total: 1 },
    });
    expect(summary.warnings.join()).toContain("could not be read");
  });

  test("code checks come first, and another model can be the verifier", async () => {
    const [model, verifier] = [scripted({ extract_dates: inTurn("oops") }), { ...scripted(), name: "judge" }];
    const { summary } = await graded(model, { mitigation: "verify", verifier });
    expect(verifier.requests.map(({ tag }) => `${tag.role} ${tag.step}`)).toEqual(
      STEPS.slice(1).map((step) => `verifier ${step}`),
    );
    expect(model.requests).toHaveLength(9);
    expect(summary.run.verifierModel).toBe("judge");
  });
});

test("no mitigation shows the truth to a model", async () => {
  const chain = defineChain({
    name: "secret",
    generate: ({ id }) => ({ text: "Guess.", truth: { word: `secret-${id}` } }),
  }).step({
    name: "guess",
    input: (document) => document,
    instructions: "Guess the word.",
    schema: z.object({ word: z.string() }),
    expect: (_input, truth) => truth,
    guard: ({ word }) => (word === "guess 1" ? "Not that one." : undefined),
  });
  const model = scripted({ guess: ({ n }) => ({ word: `guess ${n}` }), verifier: () => FAIL }, { chain });
  await graded(model, { chain, mitigation: "example,constrain,vote,guard,verify", attempts: 4 });
  expect(model.requests.length).toBeGreaterThan(10);
  expect(JSON.stringify(model.requests)).not.toContain("secret-1");
});

describe("constrain and json", () => {
  test("remove the mock's format errors: all under a schema, most in JSON mode", async () => {
    const inject = ["categorize=format_error"];
    expect((await onMock("constrain", inject, { docs: 20 })).endToEnd.passed).toBe(20);
    const { steps, warnings } = await onMock("json", inject, { docs: 40 });
    expect(steps[2].reasons.map(({ reason }) => reason)).toEqual(["missing_field"]);
    expect(warnings).toEqual([]);
  });

  test("can trade format errors for wrong values, which compare shows", async () => {
    const confused = () =>
      scripted({ extract_dates: ({ request }) => (request.format ? date(20) : "Some time in March") });
    const [free, held] = [
      await run({ model: confused(), docs: 6 }),
      await run({ model: confused(), docs: 6, mitigation: "constrain" }),
    ];
    expect(compare(free, held).pairs[0].shifts).toMatchObject({
      fixed: 0,
      hid: 6,
      outcomes: { format_error: { baseline: 6, candidate: 0 }, wrong_value: { baseline: 0, candidate: 6 } },
    });
  });

  test("leave the prompt as it is, hold the verifier too, and leave a native call free", async () => {
    const [plain, text, native] = [scripted(), scripted(), scripted()];
    await graded(plain, { mitigation: "verify" });
    await graded(text, { mitigation: "verify,constrain" });
    await graded(native, { mitigation: "constrain", tools: "native" });
    expect(text.requests.map(({ messages }) => messages)).toEqual(plain.requests.map(({ messages }) => messages));
    expect(text.requests.every(({ format }) => format.type === "object")).toBe(true);
    expect(text.requests[1].format.required).toEqual(["reason", "verdict"]);
    expect(text.requests[4].format.properties.items.items.required).toEqual(["id", "description", "category"]);
    expect(native.requests.filter(({ format }) => !format).map(({ tag }) => tag.step)).toEqual(["request_rates"]);
  });

  test.each([({ right }) => `Here: ${JSON.stringify(right)}`, () => ({ start: 1 })])(
    "warn when the server ignored the constraint",
    async (reply) => {
      const { summary } = await play({ extract_dates: reply }, { mitigation: "constrain" });
      expect(summary.warnings).toEqual([expect.stringContaining("ignored the constraint on 1 reply")]);
    },
  );

  test("warn of that for a verifier too", async () => {
    const { summary } = await play({ verifier: () => "Looks fine." }, { mitigation: "constrain,verify" });
    expect(summary.warnings[0]).toContain("ignored the constraint on 8 replies");
  });

  test("send nothing that crashes the server", () => {
    const risky = z.object({
      date: z.iso.date(),
      email: z.email(),
      pattern: z.array(
        z
          .string()
          .regex(/(?:\d+)/)
          .max(5000),
      ),
      pair: z.tuple([z.string().startsWith("a"), z.int().min(1).max(5)]),
      maybe: z.iso.datetime().nullable(),
      counts: z.record(z.enum(["a", "b"]), z.number()),
    });
    expect(safeSchema(jsonSchemaOf(risky)).properties).toEqual({
      date: { type: "string", format: "date" },
      email: { type: "string" },
      pattern: { type: "array", items: { type: "string" } },
      pair: expect.objectContaining({ prefixItems: [{ type: "string" }, { type: "integer", minimum: 1, maximum: 5 }] }),
      maybe: { anyOf: [{ type: "string", format: "date-time" }, { type: "null" }] },
      counts: {
        type: "object",
        properties: { a: { type: "number" }, b: { type: "number" } },
        required: ["a", "b"],
        additionalProperties: false,
      },
    });
    expect(JSON.stringify(safeSchema(jsonSchemaOf(risky)))).not.toContain('"items":false');
  });
});

describe("example", () => {
  test("is one earlier turn, the same for every document, from a document that no run grades", async () => {
    const model = scripted({
      extract_dates: ({ request }) => (request.messages.length === 2 ? "What form?" : undefined),
    });
    const { summary } = await graded(model, { mitigation: "example", docs: 3 });
    expect(summary.endToEnd.passed).toBe(3);
    for (const step of STEPS) {
      const prompts = model.requests.filter(({ tag }) => tag.step === step).map(({ messages }) => messages);
      expect(prompts[0].map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
      expect(new Set(prompts.map((messages) => JSON.stringify(messages.slice(0, 3)))).size).toBe(1);
    }
    expect(oneTo(200).map((id) => sourceOf({ seed: 0 }).get(id).text)).not.toContain(
      model.requests[0].messages[1].content,
    );
  });

  test("makes a model that copies it fail silently", async () => {
    const { summary } = await play(
      { extract_dates: ({ request }) => request.messages[2].content },
      { mitigation: "example:extract_dates" },
    );
    expect(summary.endToEnd.silent).toBe(1);
  });

  test("sets a listed chain's last case aside", async () => {
    const cases = ["1", "2", "3"].map((text) => ({ text, truth: null }));
    const chain = defineChain({ name: "list", cases }).step({
      name: "say",
      input: Number,
      instructions: "Say it.",
      schema: z.object({ n: z.number() }),
      compute: (n) => ({ n }),
    });
    const { summary, records } = await graded(mock(), { chain, docs: undefined, mitigation: "example" });
    expect(summary.documents.planned).toBe(2);
    expect(
      records
        .find(({ type }) => type === "call")
        .messages.map(({ content }) => content)
        .slice(1),
    ).toEqual(["3", '{"n":3}', "1"]);
  });
});

describe("vote", () => {
  test("outvotes scattered mistakes", async () => {
    const [bare, voted] = [
      await onMock("none", ["convert_amounts=wrong_value@0.3"]),
      await onMock("vote:convert_amounts", ["convert_amounts=wrong_value@0.3"]),
    ];
    const { fixed, broke, cost } = effectOf(voted, "vote");
    expect(fixed).toBeGreaterThan(15);
    expect(voted.endToEnd.passed).toBe(bare.endToEnd.passed + fixed - broke);
    expect(cost.calls).toBe(voted.cost.calls - bare.cost.calls);
  });

  test.each([
    ["stops when two agree", [undefined, undefined], 2, "success", null],
    ["compares parsed answers", [date(20), ' {"end": "2026-01-20", "start": "2026-01-01"}'], 2, "wrong_value", 1],
    ["is broken by wrong votes that agree", [undefined, date(20), date(20)], 3, "wrong_value", null],
    ["keeps the first well-formed one once no rival can win", ["oops", undefined, date(20)], 2, "success", null],
    ["keeps the first of three that differ", [date(20), date(21), undefined], 3, "wrong_value", 0],
    ["stops the step if none is well formed", ["oops", "oops", "oops"], 3, "format_error", null],
  ])("%s", async (_name, replies, calls, outcome, agreement) => {
    const { step, summary, log } = await play(
      { extract_dates: inTurn(...replies) },
      { mitigation: "vote:extract_dates" },
    );
    expect([
      step("extract_dates").cost.calls,
      log.results[0].outcomes.extract_dates,
      summary.wrongVotesAgree.rate,
    ]).toEqual([calls, outcome, agreement]);
  });
});

describe("guard", () => {
  const miscopied = ({ right }) => ({
    items: right.items.map((item) => ({ ...item, amount: Math.floor(item.amount) })),
  });

  test("catches a miscopied amount, and says why", async () => {
    const model = scripted({ extract_items: (turn) => (turn.n === 1 ? miscopied(turn) : undefined) });
    const { summary } = await graded(model, { mitigation: "guard" });
    expect(textOf(model.requests[2])).toContain("The amount 126 for");
    expect(summary).toMatchObject({
      endToEnd: { passed: 1 },
      guard: { recall: { count: 1, total: 1 }, falseFlags: { count: 0 } },
    });
  });

  test("makes a lasting mistake visible, and misses one that keeps the invariants", async () => {
    const stubborn = await play({ extract_items: miscopied }, { mitigation: "guard" });
    expect(stubborn.step("extract_items")).toMatchObject({ wrong_value: 1, stopped: 1, blamed: 1 });
    expect(stubborn.summary.endToEnd.visible).toBe(1);
    const dropped = await play(
      { extract_items: ({ right }) => ({ items: right.items.slice(1) }) },
      { mitigation: "guard" },
    );
    expect(dropped.summary).toMatchObject({ endToEnd: { silent: 1 }, guard: { recall: { count: 0, total: 1 } } });
  });

  test("refuses no right answer of the expense chain, and buys no attempt for a format error", async () => {
    expect((await onMock("guard", [], { hard: true })).guard.falseFlags).toMatchObject({ count: 0, total: 600 });
    expect((await onMock("guard", ["sum_categories=format_error"], { docs: 5 })).cost.calls).toBe(40);
    expect((await onMock("guard", ["sum_categories=wrong_value"], { docs: 5 })).guard.recall.rate).toBe(1);
  });

  test("a false refusal stops a right answer, and is reported", async () => {
    const chain = defineChain({ name: "strict", cases: [{ text: "1", truth: null }] }).step({
      name: "say",
      input: Number,
      instructions: "Say it.",
      schema: z.object({ n: z.number() }),
      compute: (n) => ({ n }),
      guard: () => "Never good enough.",
    });
    const { summary } = await graded(mock(), { chain, mitigation: "guard" });
    expect(summary).toMatchObject({
      endToEnd: { visible: 1 },
      guard: { falseFlags: { count: 2 } },
      compounding: { leaked: 1 },
    });
    expect(effectOf(summary, "guard").broke).toBe(1);
  });
});

test("code removes a step's faults for no calls, is left out of pooled rates, and carries earlier mistakes on", async () => {
  const mended = await onMock("code", ["sum_categories=wrong_value"], { docs: 10 });
  expect([mended.endToEnd.passed, mended.cost.calls, mended.stepsRight.total]).toEqual([10, 30, 30]);
  expect(mended.steps.filter(({ byCode }) => byCode).map(({ name }) => name)).toEqual(STEPS.slice(3));
  expect((await onMock("code", ["extract_items=wrong_value"], { docs: 10 })).endToEnd.silent).toBe(10);
});

describe("fuse", () => {
  const faultsOf = ({ steps }) => steps.filter(({ rate }) => rate < 1).map(({ name }) => name);

  test("halves the calls", async () => {
    expect(await onMock("fuse", [], { docs: 10, hard: true })).toMatchObject({
      endToEnd: { passed: 10 },
      cost: { calls: 40 },
      stepsRight: { total: 80 },
    });
    expect((await onMock("fuse:sum_categories,code:policy_check", [], { docs: 1 })).cost.calls).toBe(6);
  });

  test.each([
    ["convert_amounts=wrong_value", ["convert_amounts"]],
    ["sum_categories=wrong_value", ["sum_categories"]],
    ["request_rates=tool_error", ["request_rates"]],
    ["convert_amounts=format_error", ["convert_amounts", "sum_categories"]],
    ["final_summary=format_error", ["policy_check", "final_summary"]],
  ])("under %s fails %j", async (injection, failing) => {
    expect(faultsOf(await onMock("fuse", [injection], { docs: 10 }))).toEqual(failing);
  });

  test("a retry of a pair counts once, and can break the part that was right", async () => {
    const summary = await onMock("fuse,retry", ["request_rates=tool_error@0.5", "categorize=wrong_value@0.4"], {
      docs: 40,
    });
    const { fired, broke, cost } = effectOf(summary, "retry");
    expect([fired, cost.calls]).toEqual([summary.cost.calls - 160, summary.cost.calls - 160]);
    expect(broke).toBeGreaterThan(0);
  });

  test("a part that is off its schema fails both, and a retry is told which", async () => {
    const { turns } = await perfectOn(1);
    const fused = { extract_dates: turns[0].expected.answer, extract_items: turns[1].expected.answer };
    const replies = [{ ...fused, extract_items: { items: "none" } }, fused];
    const model = { name: "fused", chat: async ({ tag }) => ({ text: JSON.stringify(replies[tag.n - 1]) }) };
    const { record } = await graded(model, { mitigation: "fuse,retry" });
    for (const step of STEPS.slice(0, 2)) {
      expect(record(step).attempts.map(({ outcome }) => outcome)).toEqual(["format_error", "success"]);
    }
    expect(record("extract_dates").attempts[0].message).toContain(
      '"extract_items.items" is "none", but must be a list',
    );
  });
});

describe("the loop guard", () => {
  test("escalates at the same failing answer twice, and counts the calls saved", async () => {
    const { summary, record } = await play({ extract_dates: () => "oops" }, { mitigation: "retry", attempts: 5 });
    expect(record("extract_dates").attempts.map(({ next }) => next)).toEqual(["continue", "escalate"]);
    expect(summary.loopGuard).toEqual({ escalations: 1, callsSaved: 3 });
  });

  test("exits when the attempts are spent", async () => {
    const { summary, record } = await play(
      { extract_dates: ({ n }) => `oops ${n}` },
      { mitigation: "retry", attempts: 3 },
    );
    expect(record("extract_dates").attempts.map(({ next }) => next)).toEqual(["continue", "continue", "exit"]);
    expect(summary.loopGuard.escalations).toBe(0);
  });

  test("stops a step whose answer the verifier fails twice", async () => {
    const { summary } = await play({ verifier: () => FAIL }, { mitigation: "verify:categorize", attempts: 4 });
    expect(summary).toMatchObject({ endToEnd: { visible: 1 }, loopGuard: { escalations: 1 }, stepsRight: { rate: 1 } });
  });
});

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

test("mitigations nest in one order, however they are listed", async () => {
  const script = { sum_categories: ({ right, n }) => (n <= 2 ? { ...right, grand_total: 1 } : undefined) };
  const callsUnder = async (mitigation) => {
    const model = scripted(script);
    const { summary } = await graded(model, { mitigation, attempts: 3 });
    return [
      summary.run.mitigation,
      model.requests.filter(({ tag }) => tag.step === "sum_categories").map(({ tag }) => tag.role),
    ];
  };
  const expected = ["vote,guard,verify", ["worker", "worker", "worker", "worker", "verifier"]];
  expect(await callsUnder("verify,guard,vote")).toEqual(expected);
  expect(await callsUnder("guard, vote, verify")).toEqual(expected);
});

test.each([
  [{ mitigation: "pray" }, /not a mitigation/],
  [{ mitigation: "none,retry" }, /none alone/],
  [{ mitigation: "retry:nowhere" }, /no step "nowhere"/],
  [{ mitigation: "code:extract_items" }, /cannot apply to extract_items/],
  [{ mitigation: "guard:policy_check" }, /declares no guard/],
  [{ mitigation: "fuse", tools: "native" }, /--tools text/],
  [{ mitigation: "fuse,vote" }, /cannot share a step with fuse/],
  [{ mitigation: "lessons" }, /--lessons FILE/],
  [{ mitigation: "vote", temperature: 0 }, /temperature 0/],
  [{ epochs: 2, temperature: 0 }, /temperature 0/],
  [{ mitigation: "retry", attempts: 1 }, /can never act/],
  [{ verifier: scripted() }, /--mitigation verify/],
])("refuses %j", async (options, message) => {
  await expect(run({ model: mock(), ...options })).rejects.toThrow(message);
});
