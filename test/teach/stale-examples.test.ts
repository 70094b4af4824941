import { expect, test } from "vitest";
import { apply, defineTool, run, z } from "../../src/index.js";
import { oneStep, saying } from "../helpers/one-step.js";

const kind = z.enum(["food", "travel"]);
const sorting = { schema: z.object({ kind, remark: z.string().optional() }), expect: () => ({ kind: "food" }) };
const look = defineTool({ name: "look", description: "Looks", parameters: z.object({}), run: () => 1 });
const calling = { tools: [look], compute: () => ({ tool_calls: [{ name: "look", arguments: {} }] }) };
const inPieces = {
  schema: z.object({ kinds: z.array(kind) }),
  expect: () => ({ kinds: ["food"] }),
  split: {
    pieces: (text) => [text],
    schema: z.object({ kind }),
    merge: (all) => ({ kinds: all.map((one) => one.kind) }),
  },
};

test.each([
  ["an enum's value", sorting, "example", { kind: "meals" }, /"kind" is "meals"/],
  ["a key", sorting, "example", { category: "food" }, /"kind" is missing/],
  ["an optional key", sorting, "example", { kind: "food", note: "hot" }, /no key "note"/],
  ["a tool", calling, "example", { tool_calls: [{ name: "find", arguments: {} }] }, /tool_calls/],
  ["a piece's value", inPieces, "example,split", { kind: "meals" }, /"kind" is "meals"/],
])("an example from before %s was renamed is refused by name", async (_what, step, mitigation, answer, flaw) => {
  const model = saying({ kind: "food" });
  const options = { chain: oneStep(step), model, setup: { mitigation, example: { data: "A hot soup", answer } } };
  for (const start of [() => apply({ ...options, text: "Bread" }), () => run(options)]) {
    const { message } = await start().catch((error) => error);
    expect(message).toMatch(/example 1 of step only \("A hot soup"\)/);
    expect(message).toMatch(flaw);
  }
  expect(model.requests).toEqual([]);
});
