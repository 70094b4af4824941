import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import ledger from "../../../examples/ledger.js";
import { documentSettings } from "../../../src/documents/settings.js";
import { defineChain, defineTool, mock, z } from "../../../src/index.js";
import { checkChain, graded } from "../../helpers/agents.js";
import { project, until } from "../../helpers/cli.js";
import { attemptAt, oneStep, saying } from "../../helpers/one-step.js";
import { notQuick } from "../../helpers/quick.js";

const plain = { schema: z.object({ n: z.int() }), expect: () => ({ n: 1 }) };

describe("what a check returns", () => {
  test.each([
    [{ validate: () => true }, /validate\(\) of step only returned true. It must return a message/],
    [{ validate: () => ({ reason: "bad" }) }, /validate\(\) of step only returned/],
    [{ validate: () => [] }, /validate\(\) of step only returned \[\]/],
    [{ guard: () => true }, /guard\(\) of step only returned true/],
    [{ compare: () => true }, /compare\(\) of step only returned true. It must return a list/],
    [{ compare: () => ["n is off"] }, /compare\(\) of step only returned/],
    [{ compare: () => [{ field: "n", unit: "euro" }] }, /"money" or "days"/],
  ])("is refused where it is neither of its two answers (%#)", async (part, message) => {
    const mitigation = part.guard ? "guard" : "none";
    await expect(attemptAt({ ...plain, ...part }, { n: 1 }, { mitigation })).rejects.toThrow(message);
  });

  test("may be false for all is well", async () => {
    expect((await attemptAt({ ...plain, validate: ({ n }) => n < 0 && "Too low." }, { n: 1 })).outcome).toBe("success");
  });
});

test("code that sorts in place changes neither the truth nor an earlier answer, and the log resumes", async () => {
  const schema = z.object({ list: z.array(z.int()) });
  const chain = oneStep(
    { schema, expect: (_text, truth) => ({ list: truth.sort() }) },
    { cases: [{ text: "", truth: [3, 1, 2] }] },
  ).step({
    name: "largest",
    input: (_text, { only }) => only.list.reverse(),
    instructions: "Find it.",
    schema: z.object({ n: z.int() }),
    compute: (list) => ({ n: list.sort().pop() }),
  });
  const model = saying({ list: [2, 3, 1], n: 3 });
  const { out, records, record } = await graded(model, { chain });
  expect(records.find(({ type }) => type === "document").truth).toEqual([3, 1, 2]);
  expect(record("only").attempts[0].answer).toEqual({ list: [2, 3, 1] });
  expect(model.requests[1].messages[1].content).toBe("[1,3,2]");
  expect((await graded(model, { chain, out })).summary.endToEnd.passed).toBe(1);
});

describe("a tool whose result varies", () => {
  const chainWith = (run) =>
    defineChain({ name: "rates", generate: ({ id }) => ({ text: String(id), truth: id }) })
      .step({
        name: "ask",
        input: Number,
        instructions: "Ask.",
        tools: [defineTool({ name: "rate", description: "", parameters: z.object({ id: z.int() }), run })],
        compute: (id) => ({ tool_calls: [{ name: "rate", arguments: { id } }] }),
      })
      .step({
        ...plain,
        expect: undefined,
        name: "copy",
        instructions: "Copy.",
        input: (_text, { ask }) => ask.tool_calls[0].result,
        compute: (n) => ({ n }),
      });
  let calls = 0;

  test("is named before the run, which goes on, and fails check", async () => {
    const chain = chainWith(() => calls++);
    const { summary } = await graded(mock(), { chain, docs: 3 });
    expect(summary.documents.graded).toBe(3);
    expect(summary.warnings[0]).toMatch(/^ask: the result of tool rate varies/);
    expect((await checkChain(chain, documentSettings.parse({}))).passed).toBe(false);
  });

  test("only on later documents is noticed in the results", async () => {
    const { summary } = await graded(mock(), { chain: chainWith(({ id }) => (id > 9 ? calls++ : id)), docs: 11 });
    expect(summary.warnings).toEqual([
      expect.stringMatching(/^2 documents failed with every step right.*tool's result varies/),
    ]);
  });
});

test("a run warns of what check would fail, and goes on", async () => {
  const chain = oneStep({ ...plain, data: (text) => `${text.typo}`, validate: () => "Never." });
  const { summary } = await graded(saying({ n: 1 }), { chain });
  expect(summary.warnings).toEqual([
    expect.stringContaining('holds "undefined"'),
    expect.stringContaining("its own right answer fails"),
  ]);
});

describe("a tool that misbehaves", () => {
  /** From document `from` on. The first eight are met before the run starts. */
  const start = (misdeed, from, flags = "") => {
    const folder = project();
    folder.write(
      "chain.js",
      `import { writeFileSync } from "node:fs";
      import { defineChain, defineTool, z } from "chaingrade";
      const run = ({ id }) => { if (id < ${from}) return 1; writeFileSync("reached", ""); ${misdeed} };
      export default defineChain({ name: "t", generate: ({ id }) => ({ text: String(id), truth: id }) }).step({
        name: "ask", input: Number, instructions: "Ask.",
        tools: [defineTool({ name: "look_up", description: "", parameters: z.object({ id: z.int() }), run })],
        compute: (id) => ({ tool_calls: [{ name: "look_up", arguments: { id } }] }),
      });`,
    );
    return { ...folder, ...folder.start(`run --mock --chain chain.js --docs 10 --out a.jsonl ${flags}`.trim()) };
  };
  const HANGS = "return new Promise(() => setInterval(() => {}, 1000));";
  const named = (code, words) => ({
    code,
    stderr: expect.stringMatching(new RegExp(`tool look_up of step ask.* ${words}`)),
  });

  test.each([
    ["hangs", HANGS, 1, "--timeout 0.2", named(2, "did not return within 0.2 s")],
    ["hangs", HANGS, 1, "--max-time 0.2", named(3, "had not returned")],
    ["hangs", HANGS, 9, "--max-time 3", named(3, "had not returned")],
    ["blocks the thread", "for (;;);", 1, "--max-time 0.2", named(3, "had not returned")],
    ["never settles", "return new Promise(() => {});", 9, "", named(2, "never settles")],
    [
      "throws from a timer",
      'return new Promise(() => setTimeout(() => { throw new Error("late"); }));',
      9,
      "",
      named(2, 'threw "late"'),
    ],
    ["leaves a rejection behind", 'Promise.reject(new Error("late")); return 1;', 1, "", named(2, 'threw "late"')],
  ])("and %s is named (%#)", async (_name, misdeed, from, flags, ending) => {
    const result = await start(misdeed, from, flags).done;
    expect(result).toMatchObject(ending);
    expect(result.stderr).not.toMatch(/^\s+at /m);
  });

  test("and hangs does not keep SIGTERM from ending the run, with its report", async () => {
    const { child, done, path, read } = start(HANGS, 9);
    await until(() => existsSync(path("reached")));
    child.kill("SIGTERM");
    expect(await done).toMatchObject(named(130, "had not returned"));
    expect(read("a.md")).toContain("8 of 10 documents graded");
  });
});

test("the work of check grows with a chain's length, and not with its square", async () => {
  notQuick();
  const turnsAt = async (length) => {
    const chain = ledger({ length });
    let turns = 0;
    const steps = chain.steps.map((step) => ({ ...step, expect: (...args) => ++turns && step.expect(...args) }));
    expect((await checkChain({ ...chain, steps }, documentSettings.parse({}))).passed).toBe(true);
    return turns;
  };
  expect(await turnsAt("64")).toBeLessThan(4 * (await turnsAt("16")));
});

describe("an example", () => {
  const cases = ["one", "two", "three"].map((text, n) => ({ text, truth: n }));
  const counting = { schema: z.object({ n: z.int() }), expect: (_text, n) => ({ n }) };
  const copycat = { name: "copycat", chat: async ({ messages }) => ({ text: messages[2].content }) };

  test("is left out of a folder that holds it too", async () => {
    const { write, path } = project();
    for (const { text, truth } of cases) {
      write(`d/${text}.txt`, `${text} \r\n`);
      write(`d/${text}.truth.json`, String(truth));
    }
    const options = { chain: oneStep(counting, { cases }), documents: path("d"), docs: undefined };
    const { summary } = await graded(copycat, { ...options, mitigation: "example" });
    expect(summary).toMatchObject({
      endToEnd: { passed: 0, total: 2 },
      warnings: [expect.stringContaining("text of three")],
    });
  });

  test("is left out of the cases, with its twins", async () => {
    const chain = oneStep(counting, { cases: [cases[2], ...cases] });
    const { summary } = await graded(copycat, { chain, docs: undefined, mitigation: "example" });
    expect(summary.endToEnd).toMatchObject({ passed: 0, total: 2 });
  });

  test("is another for a generated document that has its very text", async () => {
    const chain = oneStep(counting, { cases: undefined, generate: ({ random }) => random.pick(cases) });
    const { summary } = await graded(copycat, { chain, docs: 30, mitigation: "example" });
    expect(summary.endToEnd).toMatchObject({ passed: 0, total: 30 });
  });
});
