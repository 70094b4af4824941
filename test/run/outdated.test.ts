import { describe, expect, test } from "vitest";
import { defineChain, defineTool, openai, run, summarize, z } from "../../src/index.js";
import { project } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";
import { counter, notesChain } from "../helpers/notes-chain.js";
import { oneStep, saying } from "../helpers/one-step.js";

const passedIn = async (options) => summarize(await run(options)).endToEnd.passed;

describe("new weights under an old name", () => {
  const good = (info = {}) => ({ ...counter(), describe: async () => info });
  const spoilt = (info = {}) => ({ ...counter("counter", () => ({ n: -1 })), describe: async () => info });
  const options = () => ({ chain: notesChain(), docs: 2, out: project().path("run.jsonl") });

  test("are measured where nothing is known of the weights", async () => {
    const same = options();
    expect(await passedIn({ ...same, model: good() })).toBe(2);
    expect(await passedIn({ ...same, model: spoilt() })).toBe(0);
  });

  test("are not mixed into an unfinished log if the server shows the change", async () => {
    const same = options();
    await run({ ...same, model: good({ traits: "size 1" }), maxCalls: 3 });
    expect(await passedIn({ ...same, model: spoilt({ traits: "size 2" }) })).toBe(0);
  });

  test("are not assumed of an unfinished log, or of a label that is the same", async () => {
    const [same, model] = [options(), good()];
    await run({ ...same, model, maxCalls: 3 });
    await run({ ...same, model });
    expect(model.requests).toHaveLength(4);
    const labelled = { ...options(), model, weights: "v1" };
    await run(labelled);
    await run(labelled);
    expect(model.requests).toHaveLength(8);
  });

  test("are told by the digest that Ollama has beside its /v1", async () => {
    const server = await fakeServer({ docs: 1, routes: { "/v1/models": { data: [{ id: "fake:latest" }] } } });
    const model = openai({ model: "fake:latest", host: server.host });
    const same = { model, docs: 1, out: project().path("run.jsonl") };
    await run(same);
    await run(same);
    expect(server.calls).toHaveLength(8);
    server.digest = "other";
    await expect(run(same)).rejects.toThrow(/the log has "abc1230", this run has "other0"/);
  });

  test("are measured by a study that was finished, while one that was cut short goes on", async () => {
    const [{ cli }, server] = [project(), await fakeServer({ docs: 1 })];
    const command = `study --models fake --api openai --host ${server.host} --docs 1 --mitigation none --mitigation retry`;
    await cli(`${command} --no-cache --max-calls 10`);
    await cli(`${command} --no-cache`);
    expect(server.calls).toHaveLength(16);
    // The second cell shares the new replies of the first, and none of the old ones.
    const { stderr } = await cli(command);
    expect(server.calls).toHaveLength(24);
    expect(stderr.match(/is measured again/g)?.length).toBe(2);
  });
});

// A run's identity holds the prompts of the last case alone, so these edits change only the first.
describe("a finished log of a chain", () => {
  const known = (model) => ({ ...model, describe: async () => ({ digest: "d" }) });
  const cases = ["1", "2"].map((text) => ({ text, truth: null }));

  test("is measured again after a tool gives another result", async () => {
    const fees = { 1: 3, 2: 3 };
    const parameters = z.object({ order: z.string() });
    const tool = defineTool({ name: "fee", description: "The fee", parameters, run: ({ order }) => fees[order] });
    const callsFor = (order) => ({ tool_calls: [{ name: "fee", arguments: { order } }] });
    const chain = defineChain({ name: "fees", cases })
      .step({ name: "look_up", input: String, instructions: "Look it up.", tools: [tool], compute: callsFor })
      .step({
        name: "charge",
        input: (_text, { look_up }) => look_up.tool_calls[0].result,
        instructions: "Say it.",
        schema: z.object({ fee: z.number() }),
        compute: (fee) => ({ fee }),
      });
    const chat = async ({ tag }) => ({
      text: JSON.stringify(tag.step === "charge" ? { fee: 3 } : callsFor(String(tag.document))),
    });
    const same = { chain, model: known({ name: "threes", chat }), out: project().path("run.jsonl") };
    expect(await passedIn(same)).toBe(2);
    fees[1] = 5;
    expect(await passedIn(same)).toBe(1);
  });

  test("is refused after the schema that constrained a reply has changed", async () => {
    const step = { schema: z.object({ n: z.number() }), expect: () => ({ n: 1 }) };
    const chainOf = (n) => oneStep({ ...step, candidates: () => ({ n }) }, { cases });
    const same = { model: known(saying({ n: 1 })), mitigation: "ground", out: project().path("run.jsonl") };
    await run({ ...same, chain: chainOf([1]) });
    await expect(run({ ...same, chain: chainOf([1, 7]) })).rejects.toThrow(/schema or tools of only on document 1/);
  });

  test("is audited again only after a right answer has changed", async () => {
    const { cli, write } = project();
    const audit = (n) => {
      write(
        "chain.mjs",
        `import { defineChain, z } from "chaingrade";
export default defineChain({ name: "one", cases: ${JSON.stringify(cases)} }).step({
  name: "only", input: String, instructions: "Read it.", schema: z.object({ n: z.number() }),
  expect: (text) => ({ n: text === "1" ? ${n} : 1 }),
});`,
      );
      return cli("audit --mock --chain chain.mjs --out a.jsonl");
    };
    await audit(3);
    expect(await audit(3)).toMatchObject({ code: 0, stderr: expect.not.stringContaining("measured again") });
    expect((await audit(5)).stderr).toContain("a.jsonl is measured again, because the verifier would be shown another");
  });
});
