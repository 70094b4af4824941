import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import contextDrop from "../../examples/context-drop.js";
import helpdesk from "../../examples/helpdesk.js";
import ledger from "../../examples/ledger.js";
import starter from "../../examples/starter.js";
import { documentSettings } from "../../src/documents/settings.js";
import { defineChain, expenseChain, z } from "../../src/index.js";
import { checkChain } from "../helpers/agents.js";
import { project, ROOT } from "../helpers/cli.js";
import { notQuick } from "../helpers/quick.js";

const STARTER = readFileSync(join(ROOT, "examples/starter.ts"), "utf8");

describe("check", () => {
  test("finds candidates that rule the right value out, and pieces that do not merge into the right answer", async () => {
    expect(await findings(doubling({ candidates: (n) => ({ n: [n + 1] }) }), "faults")).toMatch(
      /read: .* not among its candidates on 12 of 12/,
    );
    const split = { pieces: (n) => [n], schema: z.object({ n: z.number() }), parts: (answer) => [answer] };
    expect(await findings(doubling({ split: { ...split, merge: ([only]) => only } }), "faults")).toBe("");
    expect(await findings(doubling({ split: { ...split, merge: () => ({ n: 0 }) } }), "faults")).toMatch(
      /do not merge/,
    );
  });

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
  ])("passes %s", async (name, chain, options) => {
    if (name === "expense") notQuick();
    // Only the expense chain declares candidates or pieces, which have a check of their own.
    const checks = name === "expense" ? 6 : 5;
    expect((await check(chain, options)).checks.map(({ faults }) => faults)).toEqual(Array(checks).fill([]));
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
    expect(await findings(chain, "faults")).toBe("");
    expect(await findings(chain, "warnings")).toMatch(/read: .* hardly varies/);
  });

  test("warns of candidates that no field can take", async () => {
    const chain = doubling({ candidates: (n) => ({ m: [n], n: [String(n)] }) });
    expect(await findings(chain, "warnings")).toMatch(/read: ground cannot use .* "m".*\n.*ground cannot use .* "n"/);
  });

  const parities = (numbers) => numbers.map((n) => (n % 2 ? "odd" : "even"));
  test.each([
    ["a list", { input: (text) => text.split("\n") }, true],
    ["a list in an object", { input: (text) => ({ numbers: text.split("\n") }) }, true],
    ["lines", {}, true],
    ["lines, with the order graded", { compare: { ordered: true } }, false],
    ["lines, with any order chosen", { compare: { ordered: false } }, false],
    ["lines of another count", { input: (text) => `${text}\n1` }, false],
  ])("warns of an ungraded order only where it is in doubt: the input is %s", async (_name, own, isWarned) => {
    const generate = ({ id }) => {
      const numbers = [id, id + 1, 7].slice(0, 2 + (id % 2));
      return { text: numbers.join("\n"), truth: numbers };
    };
    const chain = defineChain({ name: "parity", generate }).step({
      name: "sort",
      input: (text) => text,
      instructions: "Go.",
      schema: z.object({ kinds: z.array(z.enum(["odd", "even"])) }),
      expect: (_input, numbers) => ({ kinds: parities(numbers) }),
      ...own,
    });
    expect((await findings(chain, "warnings")).includes("sort: kinds is as long as the step's input")).toBe(isWarned);
  });

  test("exits 1 on a fault", async () => {
    const { cli, write } = project();
    write("chain.ts", STARTER.replace("compare: { money: true }", "compare: () => []"));
    expect(await cli("check --chain chain.ts")).toMatchObject({ code: 1, stdout: expect.stringContaining("FAULT") });
  });
});
