import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { defineAgent, run, summarize, z } from "../../../src/index.js";
import { project } from "../../helpers/cli.js";
import { post } from "../../helpers/shop.js";

/** An agent whose behaviour lies outside its code, as it does in a file of prompts, and a model that obeys it. */
function bench({ keepsOwnModel = false } = {}) {
  const { path } = project();
  const state = { prompt: () => "Say YES.", body: {}, finish: (said) => said, digest: "first", calls: 0 };
  const agent = defineAgent({
    name: "reader",
    cases: ["One.", "Two.", "Three."].map((text) => ({ text, truth: null })),
    async run(text, { baseURL }) {
      const messages = [{ role: "user", content: `${state.prompt()} ${text}` }];
      const response = await post(`${baseURL}/chat/completions`, { model: "theirs", messages, ...state.body });
      return { said: state.finish((await response.json()).choices[0].message.content) };
    },
    expect: () => ({ said: "YES" }),
    steps: { only: { match: "Say", schema: z.enum(["YES", "NO"]), expect: () => "YES" } },
  });
  const model = {
    name: "theirs",
    describe: async () => ({ digest: state.digest }),
    async chat({ messages }) {
      state.calls++;
      return { text: messages[0].content.includes("YES") && state.digest !== "spoilt" ? "YES" : "NO" };
    },
  };
  const out = path("run.jsonl");
  /** Returns how many documents passed, and how many calls the model got for that. */
  async function measure(options = {}) {
    state.calls = 0;
    const models = keepsOwnModel ? { setup: {}, models: [model] } : { model };
    const { endToEnd } = summarize(await run({ agent, ...models, out, ...options }));
    return { passed: endToEnd.passed, calls: state.calls };
  }
  return { state, measure, out, earlier: path("run.earlier.jsonl") };
}

describe("a finished log of an agent", () => {
  test("stands, at no call of the model, while the agent does the same", async () => {
    const { state, measure, earlier } = bench();
    state.prompt = () => "Say NO.";
    await measure();
    expect(await measure()).toEqual({ passed: 0, calls: 0 });
    expect(existsSync(earlier)).toBe(false);
  });

  test.each([
    ["its prompt", { prompt: () => "Say NO." }, 0],
    ["what it makes of a reply", { finish: () => "NO" }, 0],
    ["its temperature", { body: { temperature: 2 } }, 3],
    ["its tools", { body: { tools: [{ type: "function", function: { name: "look_up" } }] } }, 3],
  ])("is kept aside and measured again after a change of %s", async (_what, change, passed) => {
    const { state, measure, out, earlier } = bench();
    expect(await measure()).toEqual({ passed: 3, calls: 3 });
    const before = readFileSync(out, "utf8");
    Object.assign(state, change);
    expect(await measure()).toEqual({ passed, calls: 3 });
    expect(readFileSync(earlier, "utf8")).toBe(before);
  });

  test("is measured again if the model that the agent names has new weights", async () => {
    const { state, measure } = bench({ keepsOwnModel: true });
    await measure();
    expect(await measure()).toEqual({ passed: 3, calls: 0 });
    state.digest = "spoilt";
    expect(await measure()).toEqual({ passed: 0, calls: 3 });
  });

  test("gives no figure, and is left as it is, if the run is stopped during the check", async () => {
    const { state, measure, out } = bench();
    await measure();
    const [before, stop] = [readFileSync(out, "utf8"), new AbortController()];
    state.prompt = () => stop.abort() ?? "Say YES.";
    expect(await measure({ signal: stop.signal })).toEqual({ passed: 0, calls: 0 });
    expect(readFileSync(out, "utf8")).toBe(before);
  });
});

describe("an unfinished log of an agent", () => {
  test.each(["Say NO.", "Say YES. Rule 2."])("never mixes an old prompt with %j", async (edited) => {
    const { state, measure } = bench();
    state.prompt = () => "Say YES. Rule 1.";
    await measure({ maxCalls: 2 });
    state.prompt = () => edited;
    expect((await measure()).calls).toBe(3);
  });

  test("goes on although each prompt holds a new id", async () => {
    const { state, measure } = bench();
    let id = 0;
    state.prompt = () => `Request ${++id}: Say YES.`;
    await measure({ maxCalls: 2 });
    expect(await measure()).toEqual({ passed: 3, calls: 1 });
  });
});
