import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import contextDrop from "../examples/context-drop.js";
import helpdesk from "../examples/helpdesk.js";
import ledger from "../examples/ledger.js";
import starter from "../examples/starter.js";
import { checkChain } from "../src/experiment/check-chain.js";
import { documentSettings } from "../src/experiment/settings.js";
import * as library from "../src/index.js";
import { graded, scripted } from "./helpers/agents.js";
import { project, ROOT } from "./helpers/cli.js";

const { compare, defineChain, defineTool, expenseChain, mock, run, z } = library;
const STARTER = readFileSync(join(ROOT, "examples/starter.ts"), "utf8");

test("the library exports what docs/library.md lists, and no more", () => {
  const listed = [...readFileSync(join(ROOT, "docs/library.md"), "utf8").matchAll(/^\| `(\w+)/gm)].map(
    ([, name]) => name,
  );
  expect(Object.keys(library).sort()).toEqual(listed.sort());
});

test("init writes a chain that every command takes, with nothing installed beside it", async () => {
  const { cli } = project();
  await cli("init mine");
  const chain = "--chain mine/chain.ts --json";
  expect((await cli(`check ${chain}`)).json.passed).toBe(true);
  expect(Object.keys((await cli(`show-doc ${chain}`)).json.expected)).toEqual(["read_order", "price_order", "confirm"]);
  await cli(`generate --docs 6 --out docs ${chain}`);
  const faulty = await cli(`run --mock --documents docs --inject price_order=wrong_value --out a.jsonl ${chain}`);
  expect(faulty.json.steps.map(({ blamed }) => blamed)).toEqual([0, 6, 0]);
  await cli("learn a.jsonl");
  const mended = await cli(
    `run --mock --seed 5 --mitigation example,constrain,vote,retry,verify --lessons lessons.md ${chain}`,
  );
  expect(mended.json.endToEnd.passed).toBe(8);
  expect((await cli(`audit --mock --docs 3 ${chain}`)).code).toBe(0);
  expect((await cli(`study --mock --docs 2 ${chain}`)).json.rankings).toHaveLength(1);
  expect((await cli("init mine")).code).toBe(2);
});

test("types flow from step to step, and a prompt cannot read the truth", () => {
  const { status, stdout } = spawnSync("npx", ["tsc", "-p", "test/types"], {
    cwd: ROOT,
    encoding: "utf8",
    shell: process.platform === "win32",
  });
  expect(stdout).toBe("");
  expect(status).toBe(0);
});

describe("a mistake in a chain file is the file's, with no stack trace", () => {
  test.each([
    [
      "({ total: quantity * price })",
      "({ total: quantity > 5 ? price.no.such : 1 })",
      /own code failed on document \d+: compute\(\) of step price_order threw .*chain.ts:\d+/,
    ],
    [
      "({ total: quantity * price })",
      "({ sum: quantity * price })",
      /compute\(\) of step price_order returned what the step's schema refuses \(total/,
    ],
    [
      "input: (document) => document",
      "input: async () => { throw new Error() }",
      /input\(\) of step read_order returned a promise/,
    ],
    ["compare: { money: true }", "compar: { money: true }", /unknown key "compar"/],
    ["expect: (_input, truth) => truth,", "", /needs exactly one of compute/],
    ['name: "confirm"', 'name: "read_order"', /two steps named read_order/],
    ["export default", "export const chain =", /must end in "export default/],
    ["const PRODUCTS =", "const PRODUCTS = (", /could not be loaded/],
  ])("%s as %s", async (before, after, message) => {
    const { cli, write } = project();
    write("chain.ts", STARTER.replace(before, after));
    const { code, stderr } = await cli("run --mock --chain chain.ts");
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test("and what it prints does not spoil --json", async () => {
    const { cli, write } = project();
    write(
      "chain.js",
      `console.log("debug");\nimport { expenseChain } from "chaingrade";\nexport default expenseChain();`,
    );
    expect(await cli("show-doc --chain chain.js --json")).toMatchObject({ json: { id: 1 }, stderr: "debug\n" });
  });

  test("as is a parameter that it does not read", async () => {
    const { stderr } = await project().cli([
      "check",
      "--chain",
      join(ROOT, "examples/ledger.ts"),
      "--param",
      "lenght=3",
    ]);
    expect(stderr).toContain('does not use "lenght". It uses length.');
  });
});

test("a tool that throws on a model's call is the chain's fault, not the model's or the server's", async () => {
  const tool = defineTool({
    name: "get",
    description: "",
    parameters: z.object({ id: z.int() }),
    run: async ({ id }) => (id === 1 ? id : Promise.reject(new Error("no such row"))),
  });
  const chain = defineChain({ name: "rows", cases: [{ text: "", truth: null }] }).step({
    name: "fetch",
    input: () => "",
    instructions: "Get row 1.",
    tools: [tool],
    compute: () => ({ tool_calls: [{ name: "get", arguments: { id: 1 } }] }),
  });
  const model = {
    name: "other row",
    chat: async () => ({ text: '{"tool_calls": [{"name": "get", "arguments": {"id": 2}}]}' }),
  };
  await expect(run({ chain, model })).rejects.toThrow(
    /own code failed on document 1: tool get of step fetch threw "no such row"/,
  );
});

describe("check", () => {
  const check = (chain, options = {}) => checkChain(chain, documentSettings.parse({ docs: 12, ...options }));
  const findings = async (chain, kind) => (await check(chain)).checks.flatMap((result) => result[kind]).join("\n");
  const doubling = (first = {}, second = {}, definition = {}) => {
    const step = { instructions: "Go.", schema: z.object({ n: z.number() }) };
    return defineChain({
      name: "double",
      generate: ({ random }) => ({ text: String(random.int(20, 900)), truth: null }),
      ...definition,
    })
      .step({ ...step, name: "read", input: Number, compute: (n) => ({ n }), ...first })
      .step({
        ...step,
        name: "double",
        input: (_document, { read }) => read.n,
        compute: (n) => ({ n: 2 * n }),
        ...second,
      });
  };
  const within = (slack) => (given, expected) =>
    Math.abs(given.n - expected.n) <= slack ? [] : [{ field: "n", given: given.n, expected: expected.n }];

  test.each([
    ["expense", expenseChain(), { hard: true }],
    ["starter", starter],
    ["helpdesk", helpdesk],
    ["ledger", ledger({ length: "4" })],
    ["context-drop, dropping", contextDrop({ context: "drop" })],
    ["context-drop, pinning", contextDrop({ context: "pin" })],
    ["doubling", doubling()],
  ])("passes %s", async (_name, chain, options) => {
    expect((await check(chain, options)).checks.map(({ faults }) => faults)).toEqual([[], [], [], [], []]);
  });

  let count = 0;
  test.each([
    [doubling({}, {}, { generate: () => ({ text: String(count++), truth: null }) }), /differs when made again/],
    [doubling({ validate: () => "Never." }), /read: its own right answer is a format_error/],
    [doubling({ compare: () => [] }), /read: no well-formed answer ever fails/],
    [
      doubling({ compare: within(0.5) }),
      /read: one_cent in n on document 1 is graded right, though it costs the document/,
    ],
    [
      doubling({}, { validate: ({ n }) => (Number.isInteger(n) ? undefined : "Whole numbers.") }),
      /one mistake is charged twice/,
    ],
    [doubling({}, { compute: () => ({ n: 7 }) }), /double: always answering {"n":7} passes on 12 of 12/],
    [doubling({}, { data: (input) => `n: ${input.typo}` }), /double: its prompt for document 1 holds "undefined"/],
    [doubling({ compute: (n) => n.no.such }), /compute\(\) of step read threw/],
  ])("finds fault %#", async (chain, fault) => {
    expect(await findings(chain, "faults")).toMatch(fault);
  });

  test("warns of a step whose answer hardly varies", async () => {
    const chain = doubling({ compute: () => ({ n: 1 }) }, { input: Number });
    expect([await findings(chain, "faults"), await findings(chain, "warnings")]).toEqual([
      "",
      expect.stringMatching(/read: .* hardly varies/),
    ]);
  });

  test("exits 1 on a fault", async () => {
    const { cli, write } = project();
    write("chain.ts", STARTER.replace("compare: { money: true }", "compare: () => []"));
    expect(await cli("check --chain chain.ts")).toMatchObject({ code: 1, stdout: expect.stringContaining("FAULT") });
  });
});

test("the context-drop example loses its rule by dropping, and keeps it by pinning", async () => {
  const reader = (chain) =>
    scripted(
      {
        book: ({ right, request }) => ({
          ...right,
          carrier: /carrier (\w+)\./.exec(request.messages[1].content)?.[1] ?? "Falcon",
        }),
      },
      { chain },
    );
  const [dropped, pinned] = await Promise.all(
    ["drop", "pin"]
      .map((context) => contextDrop({ context }))
      .map((chain) => graded(reader(chain), { chain, docs: 16 })),
  );
  expect(pinned.summary.endToEnd.passed).toBe(16);
  expect(compare(dropped.log, pinned.log).pairs[0]).toMatchObject({ verdict: "better", steps: [{ name: "book" }] });
});

test.each([
  [{ model: "qwen3:8b" }, /needs a model/],
  [{ model: mock(), doc: 5 }, /no option "doc"/],
  [{ model: { name: "mine", chat: async () => "hello" } }, /must return \{ text/],
])("run() refuses %j", async (options, message) => {
  await expect(run(options)).rejects.toThrow(message);
});
