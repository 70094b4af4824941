import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { readSetup } from "../../../src/answer/setup/setup-file.js";
import { defineAgent, ollama, openai, optimize, run, summarize } from "../../../src/index.js";
import { chatServer } from "../../helpers/chat-server.js";
import { project, ROOT } from "../../helpers/cli.js";
import { clerk, deskAgent, handleAtDesk, situationIn } from "../../helpers/desk.js";
import { served } from "../../helpers/served.js";

const DESK = deskAgent({ version: "2" });
const asText = (call) => ({ text: `<tool_call>${JSON.stringify(call)}</tool_call>` });
const offByOne = ({ right }) =>
  right.name === "final_result" && { toolCalls: [{ ...right, arguments: { refund: right.arguments.refund + 1 } }] };

async function search(models, options = {}) {
  const { path, dir } = project();
  const result = await optimize({
    agent: DESK,
    models,
    tune: 6,
    docs: 8,
    baselineDocs: 8,
    out: path("desk.yaml"),
    ...options,
  });
  const mixes = Object.fromEntries(result.steps.map(({ name, mitigation }) => [name, mitigation]));
  return { ...result, mixes, dir, written: readSetup(result.setup) };
}

test("an agent that needs nothing keeps repair, which costs nothing, after one run on each tuning document", async () => {
  const { mixes, search: cost, confirmed } = await search([clerk()]);
  expect(mixes).toEqual({ handle_refunds: "repair", after_lookup: "repair", other: "repair" });
  expect([cost.calls, confirmed.cost.calls]).toEqual([12, 16]);
});

test("two broken steps that need different fixes are mended, with a label only at the end", async () => {
  const model = clerk((now) => {
    const { right, request, turns, results } = now;
    if (request.toolChoice === "none") return { text: "Working it out." };
    if (right.name === "lookup") return turns > 0 ? { toolCalls: [{ name: "policy" }] } : asText(right);
    return (
      !request.messages.some(({ content }) => content === "Working it out.") && results.length > 0 && offByOne(now)
    );
  });
  const { mixes, baseline, confirmed, written } = await search([model], {
    agent: deskAgent({ version: "2", limits: { calls: 4 } }),
  });
  expect([baseline.endToEnd.passed, confirmed.endToEnd.passed]).toEqual([0, 8]);
  expect(mixes).toMatchObject({ handle_refunds: "repair", after_lookup: "reason,repair" });
  expect(written.steps.after_lookup.when).toMatchObject({ after: "lookup" });
});

test("a large model teaches a small one, with whole conversations from documents that confirm nothing", async () => {
  const small = clerk((now) => !now.hasExamples && offByOne(now), "small");
  const { steps, confirmed, written } = await search([small, clerk(undefined, "large")]);
  expect(steps.find(({ name }) => name === "after_lookup")).toMatchObject({
    model: "small",
    mitigation: "example,repair",
  });
  expect(confirmed.endToEnd.passed).toBe(8);
  const [example] = written.steps.after_lookup.example;
  expect(example.turns.map(({ role, toolCalls, resultOf }) => [role, toolCalls?.[0].name ?? resultOf.name])).toEqual([
    ["assistant", "lookup"],
    ["user", "lookup"],
  ]);
  expect(example.answer.tool_calls[0].name).toBe("final_result");
  const shown = written.steps.after_lookup.example.map(({ data }) => data);
  const asked = small.requests
    .filter(({ messages }) => situationIn(messages).hasExamples)
    .map(({ messages }) => messages.findLast(({ content }) => content.startsWith("Please")).content);
  expect(asked.filter((text) => shown.includes(text))).toEqual([]);
});

test("where no document passes bare, the examples come from the best mix so far", async () => {
  // Bare, it writes every call as text. Mended, it is right on even orders, and with examples on all.
  const model = clerk((now) =>
    asText((!now.hasExamples && now.order % 2 === 1 && offByOne(now)?.toolCalls?.[0]) || now.right),
  );
  const { mixes, baseline, confirmed } = await search([model]);
  expect([baseline.endToEnd.passed, confirmed.endToEnd.passed, mixes.after_lookup]).toEqual([0, 8, "example,repair"]);
});

test("near wins where only a similar example helps, and its pool is a file beside the set-up", async () => {
  const kinds = ["kettle", "lamp", "boots", "scarf", "radio"];
  const agent = deskAgent({
    generate: ({ id, random }) => {
      const order = random.int(1, 1e6);
      return { text: `Please refund order ${order}, a ${kinds[id % 5]}.`, truth: { refund: 30 + 10 * order } };
    },
  });
  const small = clerk((now) => {
    const named = now.request.messages.flatMap(({ content }) => /, a (\w+)\.$/.exec(content)?.[1] ?? []);
    return !named.slice(0, -1).includes(named.at(-1)) && offByOne(now);
  }, "small");
  const { mixes, confirmed, dir, setup } = await search([small, clerk(undefined, "large")], { agent });
  expect([mixes.after_lookup, confirmed.endToEnd.passed]).toEqual(["near,repair", 8]);
  expect(readdirSync(dir).filter((name) => /^desk\.pool-\w+\.jsonl$/.test(name))).toHaveLength(1);
  expect(summarize(await run({ agent, setup, models: [small], docs: 5 })).endToEnd.passed).toBe(5);
});

test("a lucky guess does not hide the step that can be mended", async () => {
  // Only a grammar makes it look the order up, and it then gets the refund right only if it is free of that grammar.
  const model = clerk((now) => {
    const { right, request, order } = now;
    const guess = { name: "final_result", arguments: { refund: order % 2 === 0 ? 30 + 10 * order : 0 } };
    if (right.name === "lookup") return request.format ? { text: JSON.stringify(right) } : { toolCalls: [guess] };
    return request.format && { text: JSON.stringify(offByOne(now).toolCalls[0]) };
  });
  const { mixes, confirmed } = await search([model], { without: ["example", "near", "reason", "vote", "verify"] });
  expect(mixes).toMatchObject({ handle_refunds: "constrain,repair", after_lookup: "repair" });
  expect(confirmed.endToEnd.passed).toBe(8);
});

test("a fix that only turns visible errors into silent ones is not taken", async () => {
  const model = clerk(({ request }) =>
    request.format ? { text: '{"name":"final_result","arguments":{"refund":1}}' } : { text: "Hm." },
  );
  const { mixes, confirmed } = await search([model]);
  expect(new Set(Object.values(mixes))).toEqual(new Set(["none"]));
  expect(confirmed.endToEnd).toMatchObject({ silent: 0, visible: 8 });
});

test("instructions are added to the agent's own, and one for an unknown step is refused", async () => {
  const model = clerk(
    (now) => now.request.messages[0].content !== "You handle refunds.\nAdd nothing." && offByOne(now),
  );
  const { written, confirmed } = await search([model], { instructions: ["after_lookup=Add nothing."] });
  expect([
    written.steps.after_lookup.instructions,
    written.steps.handle_refunds.instructions,
    confirmed.endToEnd.passed,
  ]).toEqual(["Add nothing.", undefined, 8]);
  await expect(search([model], { instructions: ["later=Hm."] })).rejects.toThrow(/no step "later".*after_lookup/);
});

test("the same mix is picked with any number of slots", async () => {
  const model = () => clerk((now) => !now.hasExamples && now.order % 3 === 0 && offByOne(now));
  const [one, many] = [await search([model()]), await search([model()], { concurrency: 6 })];
  expect(many.written.steps).toEqual(one.written.steps);
});

test("an agent that calls another server stops the search", async () => {
  const agent = defineAgent({ ...DESK.definition, run: () => ({ refund: 1 }) });
  await expect(search([clerk()], { agent })).rejects.toThrow(/made no call to chaingrade's endpoint/);
});

test.each(Object.entries({ ollama, openai }))(
  "serve sends a server of the %s API the very requests of the confirmation, and gives the same replies",
  async (api, modelOn) => {
    const { host, requests } = await chatServer(({ messages, format, response_format }) => {
      const { right, hasExamples, order } = situationIn(messages);
      if (right.name === "lookup") return order % 2 ? asText(right) : { calls: [{ id: "abcdefghi", ...right }] };
      if (!format && !response_format) return { text: "Let me think." };
      return { text: JSON.stringify(hasExamples || order % 3 === 0 ? right : offByOne({ right }).toolCalls[0]) };
    });
    const replies = [];
    const original = globalThis.fetch;
    const texts = [];
    const agent = deskAgent({
      version: "2",
      run: (text, { baseURL }) => texts.push([text, requests.length, replies.length]) && handleAtDesk(text, baseURL),
    });
    globalThis.fetch = async (...args) => {
      const response = await original(...args);
      replies.push(await response.clone().text());
      return response;
    };
    try {
      const { setup, mixes, confirmed } = await search([modelOn({ model: "small", host })], { agent, baselineDocs: 1 });
      expect([mixes.after_lookup, confirmed.endToEnd.passed]).toEqual(["example,repair", 8]);
      const [[, firstRequest, firstReply], [, endOfRequests, endOfReplies]] = [texts.at(-9), texts.at(-1)];
      const measured = {
        requests: requests.slice(firstRequest, endOfRequests),
        replies: replies.slice(firstReply, endOfReplies),
      };
      const { baseURL, warnings } = await served({ setup, host, api });
      requests.length = replies.length = 0;
      for (const [text] of texts.slice(-9, -1)) await handleAtDesk(text, baseURL);

      const withoutSeeds = ({ url, text }) => url + text.replace(/"seed":\d+/, "");
      expect(requests.map(withoutSeeds)).toEqual(measured.requests.map(withoutSeeds));
      expect(replies).toEqual(measured.replies);
      expect([requests.length, replies.length, warnings]).toEqual([32, 16, []]);
    } finally {
      globalThis.fetch = original;
    }
  },
);

test("--dry-run says how often the agent will run, and runs it never", async () => {
  const { cli } = project();
  const words = `optimize --models m --dry-run --documents ${ROOT}examples/agents/tickets.csv --expect refund`;
  expect((await cli(`${words} -- false`)).stdout).toMatch(/runs the agent, and so its tools, \d+ to \d+ times/);
  const { fewestRuns, mostRuns, tune } = (await cli(`${words} --json -- false`)).json;
  expect([fewestRuns, mostRuns > 5 * tune]).toEqual([tune, true]);
});
