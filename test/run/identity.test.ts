import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { defineChain, expenseChain, mock, ollama, run, z } from "../../src/index.js";
import { graded } from "../helpers/agents.js";
import { project } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";
import { echoChain } from "../helpers/given-results.js";

describe("a run's identity", () => {
  const changes = [
    [{ seed: 7 }, /seed: the log has 42, this run has 7/],
    [{ hard: true }, /traps/],
    [{ items: 3 }, /items/],
    [{ temperature: 0.5 }, /temperature/],
    [{ maxTokens: 100 }, /max-tokens/],
    [{ mitigation: "retry" }, /mitigation/],
    [{ tools: "native" }, /tools/],
    [{ model: mock({ inject: ["categorize=wrong_value"] }) }, /injections/],
    [{ chain: expenseChain({ limits: { meals: 10 } }) }, /prompts/],
    [{ chain: expenseChain({ rates: { EUR: 2 } }) }, /prompts|not the one in the log/],
  ];
  test.each(changes)("refuses %j, and says what differs", async (change, message) => {
    const { out } = await graded(mock());
    const before = readFileSync(out, "utf8");
    await expect(run({ model: mock(), out, ...change })).rejects.toThrow(message);
    expect(readFileSync(out, "utf8")).toBe(before);
  });

  test("covers the grader's code, which no hash can see", async () => {
    const chainWith = (part) =>
      defineChain(echoChain.definition).step({
        name: "echo",
        input: Number,
        instructions: "Say it.",
        schema: z.object({ id: z.number() }),
        compute: (id) => ({ id }),
        ...part,
      });
    const model = { name: "twos", chat: async () => ({ text: '{"id": 2}' }) };
    const { out } = await graded(model, { chain: chainWith({}), docs: 2 });
    const resume = (part) => run({ model, chain: chainWith(part), docs: 2, out });
    await expect(resume({ compute: (id) => ({ id: id === 2 ? 3 : id }) })).rejects.toThrow(
      /right answer to echo on document 2 has changed/,
    );
    await expect(resume({ compare: () => [] })).rejects.toThrow(/echo on document 1 is now graded differently/);
  });

  test("includes the digest, but not the host or the size", async () => {
    const [first, second] = [await fakeServer(), await fakeServer()];
    const { out } = await graded(ollama({ model: "fake", host: first.host }));
    const model = ollama({ model: "FAKE:latest", host: second.host });
    expect((await graded(model, { out, docs: 2, concurrency: 2 })).summary.endToEnd.passed).toBe(2);
    expect(second.calls).toHaveLength(8);
    second.digest = "other";
    await expect(run({ model, out })).rejects.toThrow(/model: the log has "abc1230", this run has "other0"/);
  });

  test("shapes the default name", async () => {
    const { cli, path } = project();
    const { host } = await fakeServer();
    for (const flags of ["", " --concurrency 2", " --hard --mitigation retry", " --temperature 0.7"]) {
      await cli(`run --model hf.co/a/b:Q4 --host ${host} --docs 1${flags}`);
    }
    const logs = readdirSync(path("runs")).filter((name) => name.endsWith(".jsonl"));
    expect(logs).toEqual([
      "hf.co-a-b-q4_none.jsonl",
      expect.stringMatching(/^hf.co-a-b-q4_none_[\da-f]{6}\.jsonl$/),
      "hf.co-a-b-q4_retry_hard.jsonl",
    ]);
  });
});
