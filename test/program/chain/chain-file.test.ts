import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import contextDrop from "../../../examples/context-drop.js";
import { compare, defineChain, defineTool, run, z } from "../../../src/index.js";
import { graded, scripted } from "../../helpers/agents.js";
import { project, ROOT } from "../../helpers/cli.js";

const STARTER = readFileSync(join(ROOT, "examples/starter.ts"), "utf8");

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
      "input: async () => { throw new Error('no index') }",
      /input\(\) of step read_order threw "no index" .*chain.ts:\d+/,
    ],
    ["compare: { money: true }", "compar: { money: true }", /unknown key "compar"/],
    ["expect: (_input, truth) => truth,", "", /read_order has neither compute\(\) nor expect\(\)/],
    ['name: "confirm"', 'name: "read_order"', /two steps named read_order/],
    ["export default", "export const chain =", /must end in "export default/],
    ["const PRODUCTS =", "const PRODUCTS = (", /could not be loaded/],
  ])("%s as %s", async (before, after, message) => {
    const { cli, write } = project();
    write("chain.ts", STARTER.replace(before, after));
    const { code, stderr } = await cli("run --mock --chain chain.ts");
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(message) });
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test("and what it prints does not spoil --json", async () => {
    const { start, write } = project();
    write(
      "chain.js",
      `console.log("debug");\nimport { expenseChain } from "chaingrade";\nexport default expenseChain();`,
    );
    expect(await start("show-doc --chain chain.js --json").done).toMatchObject({ json: { id: 1 }, stderr: "debug\n" });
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
