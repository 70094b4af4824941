import { describe, expect, test } from "vitest";
import { randomFor } from "../../../src/base/random.js";
import { ollama } from "../../../src/index.js";
import { plain } from "../../../src/report/page/page.js";
import { advice } from "../../../src/report/run/advice.js";
import { graded } from "../../helpers/agents.js";
import { cachedIn } from "../../helpers/cache.js";
import { project } from "../../helpers/cli.js";
import { CLIENTS, handleTicket, STEPS, shopAgent, shopModel, shopServer, tickets } from "../../helpers/shop.js";

const DOCS = 12;
const measure = (say, definition, options) =>
  graded(shopModel(say), { agent: shopAgent({ docs: DOCS, ...definition }), docs: DOCS, ...options });
const blames = ({ log }) => [
  ...new Set(log.results.flatMap(({ result, blamed }) => (result === "passed" ? [] : [blamed]))),
];
const wrongAt =
  (...steps) =>
  ({ step, wrong }) =>
    steps.includes(step) ? wrong : undefined;

describe.each(["triage", "eligible", "look_up", "fee"])("with a seeded fault at %s", (faulty) => {
  test("blame names that step, and the passes and calls are those of the agent without chaingrade", async () => {
    const { host, requests } = await shopServer(({ step, wrong, body }) =>
      step === faulty && randomFor(faulty, body.messages[1].content).next() < 0.5 ? wrong : undefined,
    );
    let passed = 0;
    for (const { text, truth } of tickets(DOCS)) {
      passed += Number(
        (await handleTicket(text, CLIENTS.openai({ baseURL: `${host}/v1` }, false))).refund === truth.refund,
      );
    }
    const calls = requests.length;
    const run = await graded(ollama({ model: "shop", host }), {
      agent: shopAgent({ docs: DOCS }),
      docs: DOCS,
      concurrency: 4,
    });
    expect(passed).toBeLessThan(DOCS);
    expect(run.summary.endToEnd.passed).toEqual(passed);
    expect(run.summary.cost.calls).toEqual(calls);
    expect(blames(run)).toEqual([faulty]);
    expect(run.summary.steps.filter(({ rate }) => (rate ?? 1) < 1).map(({ name }) => name)).toEqual([faulty]);
    expect(run.summary.agent.replays.cost.calls).toBe(requests.length - 2 * calls);
  });
});

test("a harmless mistake does not take the blame for a later one", async () => {
  const weekLater = ({ right }) => ({
    toolCalls: [{ name: "fee", arguments: { order: right.toolCalls[0].arguments.order + 7 } }],
  });
  const run = await measure((call) => (call.step === "look_up" ? weekLater(call) : wrongAt("fee")(call)));
  expect(run.step("look_up").wrong_value).toBe(9);
  expect(blames(run)).toEqual(["fee"]);
  expect(run.records.find(({ type }) => type === "blame").replays.map(({ keeps }) => keeps)).toEqual([
    null,
    "look_up",
    "fee",
  ]);
});

test("of two fatal mistakes the earlier is blamed", async () => {
  expect(blames(await measure(wrongAt("look_up", "fee")))).toEqual(["look_up"]);
});

test("a right reply that the agent cannot read is blamed on its step", async () => {
  const run = await measure(({ step, right }) => (step === "triage" ? `\`\`\`json\n${right}\n\`\`\`` : undefined));
  expect(run.step("triage").rate).toBe(1);
  expect(run.summary.endToEnd.visible).toEqual(DOCS);
  expect(blames(run)).toEqual(["triage"]);
  expect(plain(advice(run.summary))).toBe(
    `Fix triage first. On ${DOCS} documents its reply had text around the answer. If that breaks the agent's parser, test constrain.`,
  );
});

test("a right reply with a line break after it is blamed, and not a harmless mistake further on", async () => {
  const steps = { ...STEPS, reply: { match: "note", expect: () => "Another note." } };
  expect(
    blames(await measure(({ step, right }) => (step === "eligible" ? `${right}\n` : undefined), { steps })),
  ).toEqual(["eligible"]);
});

test("a planted reply keeps the keys that the schema leaves out", async () => {
  const run = (text, context) =>
    handleTicket(text, async (system, ...rest) => {
      const reply = await CLIENTS.openai(context, false)(system, ...rest);
      return system.includes("Sort") ? JSON.parse(reply).why.length && reply : reply;
    });
  const say = (call) =>
    call.step === "triage" ? call.right.replace("}", ',"why":"it says so"}') : wrongAt("fee")(call);
  expect(blames(await measure(say, { run }))).toEqual(["fee"]);
});

test("a step with no labels, or the agent's own code, is `unlabelled`", async () => {
  const run = await measure(wrongAt("fee"), { steps: { ...STEPS, fee: { match: "Look up the fee" } } });
  expect(blames(run)).toEqual(["unlabelled"]);
  expect(run.summary.blame.unlabelled).toBe(9);
  expect(run.step("fee").rate).toBe(null);
  expect(blames(await measure(undefined, { expect: () => ({ refund: -1000 }) }))).toEqual(["unlabelled"]);
});

test("replays come after every graded try, and their planted replies reach neither the cache nor a rate", async () => {
  const cache = project().path("cache");
  const model = { ...shopModel(wrongAt("triage")), describe: async () => ({ digest: "d" }) };
  const { records, summary } = await graded(model, { agent: shopAgent(), docs: 4, cache });
  expect(records.findIndex(({ replay, type }) => replay || type === "blame")).toBeGreaterThan(
    records.findLastIndex(({ type }) => type === "try"),
  );
  expect(cachedIn(cache)).toHaveLength(model.requests.length);
  expect(new Set(records.filter(({ replay }) => replay).map(({ step }) => step))).toEqual(new Set(["reply"]));
  expect(summary.steps[0].success).toBe(0);
});

test("--no-replay blames nothing, and the same log can be replayed later", async () => {
  const first = await measure(wrongAt("fee"), {}, { replay: false });
  expect(blames(first)).toEqual([null]);
  expect(first.summary.blame.unreplayed).toBe(9);
  expect(first.summary.agent.replays.count).toBe(0);
  const later = await measure(wrongAt("fee"), {}, { out: first.out });
  expect(blames(later)).toEqual(["fee"]);
  expect(later.summary.cost).toEqual(first.summary.cost);
});

test("an agent whose requests vary is told so, and gets no blame by guess", async () => {
  let clock = 0;
  const run = (text, context) =>
    handleTicket(text, (system, ...rest) => CLIENTS.openai(context, false)(`${system} It is ${clock++}.`, ...rest));
  const result = await measure(wrongAt("fee"), { run });
  expect(blames(result)).toEqual([null]);
  expect(result.summary.warnings).toEqual([expect.stringContaining("A clock or a random id")]);
});
